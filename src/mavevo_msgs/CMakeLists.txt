cmake_minimum_required(VERSION 3.28)
project(mavevo_msgs)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/RunStudy.action
  msg/Arrival.msg
  msg/AutopilotState.msg
  msg/Champion.msg
  msg/Command.msg
  msg/ControllerStatus.msg
  msg/Episode.msg
  msg/EvaluatorStatus.msg
  msg/GenomeResult.msg
  msg/Progress.msg
  msg/SafetyEvent.msg
  msg/SharedGenome.msg
  msg/Step.msg
  msg/Team.msg
  msg/Teammate.msg
  msg/WatchdogStatus.msg
  srv/Advance.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
