<?xml version="1.0"?>
<package format="3">
  <name>mavevo_gazebo</name>
  <version>0.4.0</version>
  <description>Gazebo worlds and vehicles for mavevo.</description>
  <maintainer email="maintainers@mavevo.example">mavevo maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>

  <build_depend>pybind11-dev</build_depend>
  <build_depend>python3-dev</build_depend>
  <depend>gz_sim_vendor</depend>

  <exec_depend>mavevo_core</exec_depend>
  <exec_depend>mavevo_ros</exec_depend>
  <exec_depend>ros_gz_bridge</exec_depend>
  <exec_depend>ros_gz_interfaces</exec_depend>
  <exec_depend>ros_gz_sim</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
