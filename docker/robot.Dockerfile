# What a vehicle's computer needs, with no Gazebo or compiler. It is for amd64 and arm64.
#   docker buildx build --platform linux/arm64 --file docker/robot.Dockerfile --tag mavevo-robot .
# For a TurtleBot 4, add --build-arg DISTRIBUTION=jazzy.
ARG DISTRIBUTION=lyrical
FROM ros:${DISTRIBUTION}-ros-base AS build
WORKDIR /mavevo
COPY . .
# Ubuntu drops the old versions of its packages, so they cannot be pinned.
# hadolint ignore=DL3008,DL3013
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3-pip \
 && rosdep update --rosdistro "$ROS_DISTRO" \
 && rosdep install --from-paths src/mavevo_core src/mavevo_msgs src/mavevo_ros --ignore-src --default-yes \
 && rm -rf /var/lib/apt/lists/* \
 && rosdep install --from-paths src/mavevo_core src/mavevo_msgs src/mavevo_ros --ignore-src \
      --dependency-types exec --simulate --reinstall --default-yes >/run-time-packages.sh \
 && /ros_entrypoint.sh colcon build --merge-install --install-base /opt/mavevo --packages-ignore mavevo_gazebo \
 && pip install --no-cache-dir --target "$(echo /opt/mavevo/lib/python3.*/site-packages)" \
      mcap mcap-ros2-support pymavlink pyserial

FROM ros:${DISTRIBUTION}-ros-core
COPY --from=build /run-time-packages.sh /
RUN apt-get update && sh -e /run-time-packages.sh && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/mavevo /opt/mavevo
USER 1000
WORKDIR /home/ubuntu
ENTRYPOINT ["bash", "-c", "source /opt/mavevo/setup.bash && exec \"$@\"", "--"]
CMD ["mavevo", "doctor"]
