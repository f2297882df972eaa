# TurtleBot 4 Standard. Before Jazzy, it needs `stamped: false`.
# `lag` and `field_of_view` are estimates: this profile has not been run on hardware.
version: 1
kind: robot
speed: 0.3
turn_rate: 100
lag: 0.15
stamped: true
radius: 0.175
scan_x: -0.04
scan_yaw: 90
camera_x: -0.06
field_of_view: 42  # of the square preview, which is cut from a wider image
image_topic: oakd/rgb/preview/image_raw
cube_size: 0.3  # taller than the lidar, which must see the cubes
teleop_nodes: teleop_twist_joy_node  # its bring-up always starts this
separate_odom_clock: true  # the Create 3 base stamps the odometry
dock_stops_lidar: true
