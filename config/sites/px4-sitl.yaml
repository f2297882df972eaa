# Around the home position of PX4's SIH simulator, started with PX4_HOME_ALT=0.
version: 1
origin: {latitude: 47.397742, longitude: 8.545594, altitude: 0}
fence:
  corners:  # metres east and north of the origin; or {latitude: ..., longitude: ...}
    - {x: -900, y: -900}
    - {x: 900, y: -900}
    - {x: 900, y: 900}
    - {x: -900, y: 900}
  floor: 30
  ceiling: 110
goals:
  near: {x: 80, y: 60, height: 60}
  far: {x: -250, y: 300, height: 80}
