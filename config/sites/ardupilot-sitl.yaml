# Around the place where ArduPilot's own simulator starts. It is for that simulator, and for copying.
version: 1
origin: {latitude: -35.363261, longitude: 149.165230, altitude: 584}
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
