# A small fixed wing on PX4, with an airspeed sensor.
# It is fitted to the airplane of PX4's SIH simulator, and has not been run on hardware.
version: 1
kind: aircraft
autopilot: px4-fixed-wing
connection: udpin:127.0.0.1:14540
system_id: 1
speed: 15  # FW_AIRSPD_TRIM, as a true airspeed
min_airspeed: 10
turn_rate: 20  # a bank of 28 degrees
lag: 0.5
delay: 0.2
noise: 1
heading_noise: 2
wind: 4
max_pitch: 10
max_bank: 40
max_climb: 2.3
separation: 15
max_jump: 10
cruise_throttle: 0.7
loiter_radius: 80  # NAV_LOITER_RAD
