# The paper's aircraft in SI units, for simulation: it follows every command at once, in still air.
version: 1
kind: aircraft
speed: 20
turn_rate: 60
lag: 0
wind: 0
max_pitch: 60
separation: 2
