# For a ground robot: 4 m square around the origin of its odometry, which is where it was switched on.
version: 1
fence:
  corners: [{x: -2, y: -2}, {x: 2, y: -2}, {x: 2, y: 2}, {x: -2, y: 2}]
