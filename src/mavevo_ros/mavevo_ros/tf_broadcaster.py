"""Publishes a vehicle's REP 105 frames on `tf` and `tf_static` in the vehicle's namespace."""

import math
from importlib.util import find_spec

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from mavevo.control.transforms import Transform
from mavevo.vehicles.profile import Robot, Vehicle
from mavevo_ros import topics

_ODOM_FRAME = "odom"


class TfBroadcaster:
    """Publishes nothing if tf2_msgs is not installed.

    `frame` is that of the odometry. `namespace` is the vehicle's, relative to the node's.
    """

    def __init__(self, node: Node, vehicle: Vehicle, frame: str, namespace: str = "") -> None:
        self._publisher = None
        if find_spec("tf2_msgs"):
            topic, static_topic = (topic.of(namespace) for topic in topics.get_tf_topics())
            self._publisher, self._message_type = topics.publisher(node, topic), topic.kind
            static_message = topic.kind(transforms=list_static_transforms(vehicle, frame))
            topics.publisher(node, static_topic).publish(static_message)

    def publish_pose(self, odometry: Odometry) -> None:
        if self._publisher and self._publisher.get_subscription_count():
            self._publisher.publish(self._message_type(transforms=[convert_odometry(odometry)]))


def get_scan_frame(vehicle: Vehicle) -> str:
    """Return the frame of a simulated lidar, which is its own only if it is offset or turned."""
    is_offset = isinstance(vehicle, Robot) and (vehicle.scan_x or vehicle.scan_yaw)
    return "base_scan" if is_offset else topics.BASE_FRAME


def list_static_transforms(vehicle: Vehicle, frame: str) -> list[TransformStamped]:
    """The odometry is already in `frame`, so `odom` coincides with that."""
    transforms = [] if frame == _ODOM_FRAME else [_create_message(frame, _ODOM_FRAME)]
    if isinstance(vehicle, Robot) and (scan_frame := get_scan_frame(vehicle)) != topics.BASE_FRAME:
        half_yaw = math.radians(vehicle.scan_yaw) / 2
        rotation = math.cos(half_yaw), 0.0, 0.0, math.sin(half_yaw)
        transforms.append(message := _create_message(topics.BASE_FRAME, scan_frame))
        message.transform = topics.create_transform_message(
            Transform((float(vehicle.scan_x), 0.0, 0.0), rotation)
        )
    return transforms


def convert_odometry(odometry: Odometry) -> TransformStamped:
    message, pose = _create_message(_ODOM_FRAME, odometry.child_frame_id), odometry.pose.pose
    message.header.stamp, message.transform.rotation = odometry.header.stamp, pose.orientation
    topics.fill(message.transform.translation, (pose.position.x, pose.position.y, pose.position.z))
    return message


def _create_message(parent_frame: str, child_frame: str) -> TransformStamped:
    message = TransformStamped(child_frame_id=child_frame)
    message.header.frame_id = parent_frame
    return message
