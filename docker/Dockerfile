# ROS 2 and its Gazebo, with the suite built. By default it runs every test, and none may skip.
#   docker build --file docker/Dockerfile --tag mavevo .
#   docker run --rm --security-opt seccomp=unconfined mavevo  # the network tests create namespaces
# For Jazzy, build with --build-arg DISTRIBUTION=jazzy.
ARG DISTRIBUTION=lyrical
FROM ros:${DISTRIBUTION}-ros-base
WORKDIR /mavevo

COPY src src
# Ubuntu drops the old versions of its packages, so they cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libegl1 libgl1-mesa-dri python3-venv \
 && rosdep update --rosdistro "$ROS_DISTRO" \
 && rosdep install --from-paths src --ignore-src --default-yes \
 && rm -rf /var/lib/apt/lists/*

COPY . .
RUN chown --recursive 1000: /mavevo
USER 1000
RUN ["/ros_entrypoint.sh", "make", "workspace"]
ENV MAVEVO_NO_SKIPS=1
CMD ["make", "test"]
