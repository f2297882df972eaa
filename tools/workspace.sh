#!/usr/bin/env bash
# Usage: workspace.sh COMMAND...
# Builds the colcon workspace under .venvs/, without root, and runs COMMAND in it. It uses the ROS
# that is sourced. With none, it installs the stack MAVEVO_STACK: `newest` (the default) or `jazzy`.
# MAVEVO_SKIP_BUILD=1 uses the last build, so that several commands can run at once.
set -eo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
stack=${ROS_DISTRO:+sourced-$ROS_DISTRO}
stack=${stack:-${MAVEVO_STACK:-newest}}
venv=$root/.venvs/$stack
gazebo=$root/.venvs/conda-${stack/#jazzy/gazebo8}
make_target() { make --silent --no-print-directory --directory "$root" ".venvs/$stack/$1" >&2; }
make_target installed

source "$venv/bin/activate"
if [ -z "$ROS_DISTRO" ]; then
  export PATH=$PATH:$gazebo/bin
  export AMENT_PREFIX_PATH=$venv OGRE2_RESOURCE_PATH=$gazebo/lib/OGRE-Next
  export __EGL_VENDOR_LIBRARY_DIRS=$gazebo/share/glvnd/egl_vendor.d
  make_target condition_wait.so
  export LD_PRELOAD=$venv/condition_wait.so
  cmake_options=(--no-warn-unused-cli "-DCMAKE_PROJECT_mavevo_msgs_INCLUDE=$root/tools/unity_messages.cmake")
fi

build_packages() {
  CMAKE_PREFIX_PATH=$(python -m pybind11 --cmakedir):$1${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH} \
    python -m colcon --log-base "$venv/log" build --base-paths "$root/src" "${@:2}" \
    --metas "$root/colcon.meta" --build-base "$venv/build" --install-base "$venv/install" \
    --symlink-install --cmake-args "-DPython3_EXECUTABLE=$venv/bin/python" "${cmake_options[@]}" >&2
}
if [ -z "$MAVEVO_SKIP_BUILD" ]; then
  # Only the package that needs Gazebo's libraries may find them.
  build_packages "$venv" --packages-up-to mavevo_ros
  build_packages "$venv:$gazebo" --packages-above mavevo_gazebo
fi
source "$venv/install/local_setup.bash"
exec "$@"
