"""The detector node: cubes from a colour camera."""

import time
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import Image

from mavevo.control import readings
from mavevo.control.cube_finder import CubeMemory, find_cubes, red_pixels
from mavevo.errors import InputError
from mavevo.vehicles.profile import Robot
from mavevo_ros import loadout, qos, topics
from mavevo_ros.process import wall_timer
from mavevo_ros.worlds import cubes_message

_QOS_CHECK_SECONDS = 0.5


class Detector:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        robot = loadout.VehicleChoice(node).load()
        if not isinstance(robot, Robot):
            raise InputError(f"{robot.name}: is not a ground robot")
        self._log, self._robot, self._memory = node.get_logger(), robot, CubeMemory(robot)
        self._odometry: readings.Odometry | None = None
        self._scan: readings.Scan | None = None
        self._output = topics.publisher(node, topics.CUBES)
        topics.subscribe(node, topics.ODOM.sensed(), self._locate)
        topics.subscribe(node, topics.SCAN.sensed(), self._range)
        self._node, self._image_topic = node, topics.Topic(robot.image_topic, Image).sensed()
        self._images = topics.subscribe(node, self._image_topic, self._look)
        wall_timer(node, _QOS_CHECK_SECONDS, self._match_camera_reliability)

    def stop(self) -> None:
        self.exit_status = 0

    def _match_camera_reliability(self) -> None:
        """Subscribe reliably if the camera offers it: one lost UDP fragment discards an image."""
        publishers = self._node.get_publishers_info_by_topic(self._images.topic_name)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        profile = qos.RELIABLE_SENSOR if offered == {ReliabilityPolicy.RELIABLE} else qos.SENSOR
        if profile is not self._image_topic.qos:
            self._node.destroy_subscription(self._images)
            self._image_topic = self._image_topic._replace(qos=profile)
            self._images = topics.subscribe(self._node, self._image_topic, self._look)

    def _locate(self, message: Any) -> None:
        with suppress(ValueError):  # the controller reports it
            self._odometry = readings.odometry(message)

    def _range(self, message: Any) -> None:
        self._scan = None  # an earlier scan does not show what is there now
        with suppress(ValueError):
            self._scan = readings.scan(message)

    def _look(self, image: Image) -> None:
        try:
            found = find_cubes(red_pixels(image), self._robot)
        except ValueError as error:
            self._log.error(str(error), throttle_duration_sec=5)
            return
        if self._odometry:
            found = self._memory.update(found, self._odometry, self._scan, time.monotonic())
        cubes = readings.Cubes(0, [(ahead, left, 0.0) for ahead, left in found])
        self._output.publish(cubes_message(cubes, image.header.stamp))
