cmake_minimum_required(VERSION 3.28)
project(mavevo LANGUAGES NONE)

find_package(ament_cmake REQUIRED)

install(DIRECTORY ../../launch ../../config ../../worlds DESTINATION share/${PROJECT_NAME}
        PATTERN __pycache__ EXCLUDE)

ament_package()
