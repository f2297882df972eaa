"""Stops the vehicle from the controller's process when the watchdog is frozen or dead."""

import time

from rclpy.node import Node
from rclpy.publisher import Publisher

from mavevo.vehicles.profile import Vehicle
from mavevo_ros import topics
from mavevo_ros.process import wall_timer
from mavevo_ros.teleop_monitor import TeleopMonitor, mark_twist

_PERIOD_SECONDS = 0.02
_DURATION_SECONDS = 1.0


class BackupStop:
    """Repeats a zero twist on `cmd_vel`, unless an operator is sending commands.

    Its publisher exists only meanwhile, so the watchdog is otherwise the topic's only publisher.
    """

    def __init__(self, node: Node, vehicle: Vehicle) -> None:
        self._node, self._stamped = node, vehicle.stamped
        self._topic = topics.cmd_vel(vehicle.stamped)
        self.teleop_monitor = TeleopMonitor(node, vehicle)
        topics.check_side(node, node.resolve_topic_name(self._topic.name))
        self._publisher: Publisher | None = None
        self._end_time = 0.0
        self._timer = wall_timer(node, _PERIOD_SECONDS, self._publish_zero)
        self._timer.cancel()

    def start(self) -> None:
        self._publisher = self._publisher or topics.publisher(self._node, self._topic)
        self._end_time = time.monotonic() + _DURATION_SECONDS
        self._timer.reset()

    def _publish_zero(self) -> None:
        assert self._publisher
        message = self._topic.kind()
        if self._stamped:
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id = "base_link"
        mark_twist(message.twist if self._stamped else message)
        # If the watchdog relayed a command after the operator's last one, it is still in effect.
        is_overridden = self.teleop_monitor.has_last_command()
        if not is_overridden:
            self._publisher.publish(message)
        if is_overridden or time.monotonic() > self._end_time:
            self._timer.cancel()
            self._node.destroy_publisher(self._publisher)
            self._publisher = None
