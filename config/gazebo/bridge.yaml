# For ros_gz_bridge. The launch repeats each entry for every vehicle that has the topic, with its
# model's name in place of `vehicle_1`. ROS names are relative, so they stay under /sim.
- {gz_topic_name: /vehicle_1/odometry, ros_topic_name: gz/vehicle_1/odometry, direction: GZ_TO_ROS,
   gz_type_name: gz.msgs.Odometry, ros_type_name: nav_msgs/msg/Odometry}
- {gz_topic_name: /vehicle_1/imu, ros_topic_name: gz/vehicle_1/imu, direction: GZ_TO_ROS,
   gz_type_name: gz.msgs.IMU, ros_type_name: sensor_msgs/msg/Imu}
- {gz_topic_name: /vehicle_1/scan, ros_topic_name: gz/vehicle_1/scan, direction: GZ_TO_ROS,
   gz_type_name: gz.msgs.LaserScan, ros_type_name: sensor_msgs/msg/LaserScan}
- {gz_topic_name: /vehicle_1/image, ros_topic_name: gz/vehicle_1/image, direction: GZ_TO_ROS,
   gz_type_name: gz.msgs.Image, ros_type_name: sensor_msgs/msg/Image}
- {gz_topic_name: /vehicle_1/twist, ros_topic_name: gz/vehicle_1/twist, direction: ROS_TO_GZ,
   gz_type_name: gz.msgs.Twist, ros_type_name: geometry_msgs/msg/Twist}
- {gz_topic_name: /vehicle_1/aileron, ros_topic_name: gz/vehicle_1/aileron, direction: ROS_TO_GZ,
   gz_type_name: gz.msgs.Double, ros_type_name: std_msgs/msg/Float64}
- {gz_topic_name: /vehicle_1/elevator, ros_topic_name: gz/vehicle_1/elevator, direction: ROS_TO_GZ,
   gz_type_name: gz.msgs.Double, ros_type_name: std_msgs/msg/Float64}
- {gz_topic_name: /vehicle_1/thrust, ros_topic_name: gz/vehicle_1/thrust, direction: ROS_TO_GZ,
   gz_type_name: gz.msgs.Double, ros_type_name: std_msgs/msg/Float64}
