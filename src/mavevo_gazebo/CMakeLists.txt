cmake_minimum_required(VERSION 3.28)
project(mavevo_gazebo LANGUAGES C CXX)

option(MAVEVO_WERROR "Treat compiler warnings as errors" $ENV{MAVEVO_WERROR})
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(gz_sim_vendor QUIET)  # tells CMake where the ROS distribution's Gazebo is
# Gazebo 10 (Lyrical) has no version in its package's name. Gazebo 8 (Jazzy) has.
find_package(gz-sim 10 QUIET)
if(TARGET gz-sim::gz-sim)
  set(gazebo_library gz-sim::gz-sim)
else()
  find_package(gz-sim8 REQUIRED)
  set(gazebo_library gz-sim8::gz-sim8)
endif()

pybind11_add_module(_gz cpp/world.cpp)
target_link_libraries(_gz PRIVATE ${gazebo_library})
target_compile_options(_gz PRIVATE -Wall -Wextra $<$<BOOL:${MAVEVO_WERROR}>:-Werror>)

ament_python_install_package(${PROJECT_NAME})
install(TARGETS _gz DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})

ament_package()
