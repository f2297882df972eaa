# Built two ways: by pip through scikit-build-core (SKBUILD), and by colcon as an ament package.
cmake_minimum_required(VERSION 3.28)
project(mavevo_core LANGUAGES CXX)

option(MAVEVO_WERROR "Treat compiler warnings as errors" $ENV{MAVEVO_WERROR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Results must not depend on the compiler's choice of where to fuse or reorder arithmetic.
add_compile_options(-Wall -Wextra -fno-fast-math -ffp-contract=off -fno-math-errno
                    -fno-strict-aliasing $<$<BOOL:${MAVEVO_WERROR}>:-Werror>)
include_directories(cpp)

pybind11_add_module(_core cpp/module.cpp cpp/flight/bindings.cpp cpp/flight/single.cpp
                    cpp/forage/bindings.cpp)
target_link_libraries(_core PRIVATE Threads::Threads)
# One translation unit, so that pybind11's templates are compiled once.
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
# Higher levels lengthen the build, and measure no faster: the flight kernels unroll their own loops.
target_compile_options(_core PRIVATE -O1)
set_source_files_properties(cpp/flight/kernels.cpp PROPERTIES COMPILE_OPTIONS -O2)

function(add_kernels instruction_set)
  add_library(kernels_${instruction_set} OBJECT cpp/flight/kernels.cpp cpp/forage/kernels.cpp)
  target_compile_definitions(kernels_${instruction_set} PRIVATE MAVEVO_ISA=${instruction_set})
  target_compile_options(kernels_${instruction_set} PRIVATE ${ARGN}
                         "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
  target_link_libraries(_core PRIVATE kernels_${instruction_set})
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512dq -mfma)
endif()

if(SKBUILD)
  set(package_dir mavevo)
else()
  find_package(ament_cmake REQUIRED)
  find_package(ament_cmake_python REQUIRED)
  ament_python_install_package(mavevo)
  install(PROGRAMS scripts/mavevo DESTINATION bin)
  set(package_dir ${PYTHON_INSTALL_DIR}/mavevo)
endif()

install(TARGETS _core DESTINATION ${package_dir})
install(DIRECTORY ../../config DESTINATION ${package_dir})

if(NOT SKBUILD)
  ament_package()
endif()
