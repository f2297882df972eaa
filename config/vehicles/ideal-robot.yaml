# The paper's robot in SI units, for simulation. A unit is 1/64 m, so no length is rounded on its way.
version: 1
kind: robot
speed: 0.3125
turn_rate: 120
lag: 0
radius: 0.125
clearance: 0.02
cube_size: 0.25
