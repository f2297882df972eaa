# TurtleBot 3 Burger with a Raspberry Pi camera. Before Jazzy, it needs `stamped: false`.
# `lag` is an estimate: this profile has not been run on hardware.
version: 1
kind: robot
speed: 0.22
turn_rate: 160
lag: 0.15
stamped: true
radius: 0.105
scan_x: -0.032
scan_grace_period: 0.35  # its 5 Hz lidar skips a revolution every 16 s or so
scan_omits_empty_rays: true  # as the LDS-02's driver does
camera_x: 0.04
field_of_view: 62
image_topic: camera/image_raw
cube_size: 0.2  # taller than the lidar, which must see the cubes
