# JSBSim's Piper J-3 Cub, for `--sim jsbsim`.
version: 1
kind: aircraft
speed: 30
min_airspeed: 22
turn_rate: 10  # a bank of 28 degrees
lag: 1.5
delay: 0.3
noise: 2
heading_noise: 2
wind: 4.5
max_pitch: 4
max_bank: 35
max_climb: 1.5
separation: 50
max_jump: 15
cruise_throttle: 0.7
