# A small fixed wing on ArduPlane, with an airspeed sensor.
# It is fitted to the default plane of ArduPilot's simulator, and has not been run on hardware.
version: 1
kind: aircraft
autopilot: arduplane
connection: udpin:127.0.0.1:14550
system_id: 1
speed: 22.6  # AIRSPEED_CRUISE, as a true airspeed
min_airspeed: 14
turn_rate: 14  # a bank of 38 degrees, since it sideslips
lag: 0.5
delay: 0.25
noise: 1
heading_noise: 2
wind: 4
max_pitch: 10
max_bank: 45
max_climb: 3.5
separation: 15
max_jump: 10
cruise_throttle: 0.48
loiter_radius: 80  # WP_LOITER_RAD
