# A multicopter on PX4, flown nose first at a steady speed.
# It is fitted to the default quadcopter of PX4's SIH simulator, and has not been run on hardware.
version: 1
kind: aircraft
autopilot: px4-multicopter
connection: udpin:127.0.0.1:14540
system_id: 1
speed: 5
turn_rate: 30
lag: 1
delay: 0.35
noise: 0.3
heading_noise: 2
wind: 0.5  # the autopilot holds ground speed, so this is only the drift that it leaves
max_pitch: 15
separation: 4
