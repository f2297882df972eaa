<?xml version="1.0"?>
<package format="3">
  <name>mavevo</name>
  <version>0.4.0</version>
  <description>Launch files and configuration of mavevo.</description>
  <maintainer email="maintainers@mavevo.example">mavevo maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>mavevo_core</exec_depend>
  <exec_depend>mavevo_gazebo</exec_depend>
  <exec_depend>mavevo_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
