"""The simulator `ros_gz`: a Gazebo that runs by itself, behind ros_gz_bridge."""

import math
import os
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.signals import SignalHandlerOptions

from mavevo.control import readings
from mavevo.errors import RunError
from mavevo.settings import Triple
from mavevo.simulation.physics import Physics, Scene
from mavevo_gazebo import bridge
from mavevo_gazebo.physics import GazeboPhysics
from mavevo_gazebo.port import Quaternion
from mavevo_ros import topics
from mavevo_ros.network import configure_network

_STARTING_SECONDS, _SILENCE_SECONDS = 45.0, 5.0


def _kind(name: str) -> Any:
    module, _, short = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), short)


class Bridged:
    """It cannot give a model a velocity, so a wing begins by gathering speed."""

    def __init__(self, scene: Scene) -> None:
        configure_network(os.environ)
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        self._node = node = rclpy.create_node("gazebo_port", namespace=scene.namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._outputs: dict[str, Any] = {}
        self._heard: dict[str, tuple[float, Any]] = {}
        self._moved: dict[str, Triple] = {}
        self._running = False
        for entry in bridge.entries(scene):
            name, topic = (
                entry["gz_topic_name"],
                topics.Topic(entry["ros_topic_name"], _kind(entry["ros_type_name"])),
            )
            if entry["direction"] == "ROS_TO_GZ":
                self._outputs[name] = topics.publisher(node, topic)
            else:
                topics.subscribe(node, topic.sensed(), self._keeper(name))
        self._clients = {
            name: node.create_client(_kind(kind), name)
            for name, (_, kind) in bridge.SERVICES.items()
        }

    def send_twist(self, topic: str, linear: Triple, angular: Triple) -> None:
        twist = self._outputs[topic].msg_type()
        topics.fill(twist.linear, linear)
        topics.fill(twist.angular, angular)
        self._outputs[topic].publish(twist)

    def send_number(self, topic: str, value: float) -> None:
        self._outputs[topic].publish(self._outputs[topic].msg_type(data=value))

    def step(self, iterations: int) -> None:
        """Gazebo keeps its own time, so this only takes in what has come."""
        if not self._running:
            self._call("gz/control", self._clients["gz/control"].srv_type.Request())  # unpauses
            self._running = True
        try:
            while True:
                self._executor.wait_for_ready_callbacks(timeout_sec=0)[0]()
        except TimeoutException:
            pass

    def place(self, name: str, position: Triple, orientation: Quaternion) -> None:
        request = self._clients["gz/set_pose"].srv_type.Request()
        request.entity.name, request.entity.type = name, request.entity.MODEL
        topics.fill(request.pose.position, position)
        request.pose.orientation.w = orientation[0]
        topics.fill(request.pose.orientation, orientation[1:])
        self._call("gz/set_pose", request)
        self._moved[name] = position

    def launch(self, velocities: dict[str, Triple]) -> None:
        pass

    def state(self, name: str) -> tuple[Triple, Quaternion, Triple, Triple]:
        def odometry() -> readings.Odometry:
            return readings.odometry(self._newest(f"/{name}/odometry"))

        if place := self._moved.pop(name, None):
            # The odometry's velocity is a mean of differences, which a move throws far out.
            self._wait(
                lambda: (
                    math.dist(odometry().position, place) < 10
                    and math.hypot(*odometry().linear) < 100
                ),
                f"{name} did not move",
            )
        seen, turning = odometry(), self._newest(f"/{name}/imu").angular_velocity
        return seen.position, seen.orientation, seen.linear, (turning.x, turning.y, turning.z)

    def watch_scan(self, topic: str) -> None:
        pass

    watch_image = watch_scan

    def frame(self, topic: str, time: float) -> tuple[float, bytes]:
        """The newest."""
        message = self._newest(topic)
        data = np.array(message.ranges, np.float64) if topic.endswith("scan") else message.data
        return readings.nanoseconds(message.header.stamp) * 1e-9, data.tobytes()

    def _keeper(self, topic: str) -> Callable[[Any], None]:
        return lambda message: self._heard.update({topic: (time.monotonic(), message)})

    def _newest(self, topic: str) -> Any:
        self._wait(lambda: topic in self._heard, f"nothing came on {topic}")
        if time.monotonic() - self._heard[topic][0] > _SILENCE_SECONDS:
            raise RunError(f"{topic} has stopped coming")
        return self._heard[topic][1]

    def _call(self, service: str, request: Any) -> None:
        """Again until it succeeds, since the bridge can be up before Gazebo is."""
        client, deadline = self._clients[service], time.monotonic() + _STARTING_SECONDS
        self._wait(client.service_is_ready, f"{service} is not bridged; it needs ros_gz 1.0.11")
        while time.monotonic() < deadline:
            answer = client.call_async(request)
            self._executor.spin_until_future_complete(answer, _SILENCE_SECONDS)
            if answer.done() and answer.result().success:
                return
            time.sleep(0.1)
        raise RunError(f"Gazebo does not answer {service}")

    def _wait(self, condition: Callable[[], object], failure: str) -> None:
        deadline = time.monotonic() + _STARTING_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise RunError(failure)
            self._executor.spin_once(timeout_sec=0.1)


def open_scene(scene: Scene) -> Physics:
    return GazeboPhysics(scene, lambda poses, things: Bridged(scene))
