"""Detects commands on `cmd_vel` that mavevo did not send, such as a joystick's.

Jazzy's rclpy does not report a message's publisher, so mavevo marks its own twists: their unused
`linear.y` and `linear.z` are negative zero, which a vehicle treats as zero.
"""

import math
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist
from rclpy.node import Node

from mavevo.vehicles.profile import Vehicle, list_teleop_nodes
from mavevo_ros import qos, topics

_ACTIVE_SECONDS = 1.0  # for which an operator has control after each of their commands


def mark_twist(twist: Twist) -> None:
    """Mark `twist` as sent by mavevo."""
    twist.linear.y = twist.linear.z = -0.0


def _is_marked(twist: Twist) -> bool:
    return all(v == 0 and math.copysign(1, v) < 0 for v in (twist.linear.y, twist.linear.z))


class TeleopMonitor:
    """Subscribes to `cmd_vel` if `vehicle` has `teleop_nodes`, and is otherwise never active."""

    def __init__(
        self, node: Node, vehicle: Vehicle, on_command: Callable[[], None] = lambda: None
    ) -> None:
        self._names, self._stamped = list_teleop_nodes(vehicle), vehicle.stamped
        self._on_command = on_command
        self._command_time, self._is_superseded = -math.inf, False
        if self._names:
            # Best effort matches publishers of either reliability, and never blocks one.
            topic = topics.cmd_vel(vehicle.stamped)._replace(qos=qos.LOSSY_RECORD)
            topics.subscribe(node, topic, self._handle_command)

    def is_active(self) -> bool:
        """Return whether an operator has sent a command in the last `_ACTIVE_SECONDS`."""
        return time.monotonic() - self._command_time < _ACTIVE_SECONDS

    def has_last_command(self) -> bool:
        """Return whether an operator is active, and mavevo has requested no motion since."""
        return self.is_active() and not self._is_superseded

    def list_objections(self) -> list[str]:
        """Return the reason not to drive while an operator is active."""
        detail = f"an operator is sending commands on cmd_vel ({', '.join(self._names)})"
        return [detail] if self.is_active() else []

    def _handle_command(self, message: Any) -> None:
        twist = message.twist if self._stamped else message
        if not _is_marked(twist):
            self._command_time, self._is_superseded = time.monotonic(), False
            self._on_command()
        elif twist.linear.x or twist.angular.z:
            self._is_superseded = True
