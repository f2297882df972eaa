"""Between ROS's orientations and body rates, and the angles that the network thinks in."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from transforms3d.quaternions import quat2mat

from mavevo.settings import Triple


class Motion(NamedTuple):
    """A body twist with no sideways or upward part. All zero asks for the safe state."""

    forward: float = 0.0
    angular: Triple = (0.0, 0.0, 0.0)


def motion_of(message: Any) -> Motion:
    """From a Twist, or a message that has one."""
    twist = getattr(message, "twist", message)
    return Motion(twist.linear.x, (twist.angular.x, twist.angular.y, twist.angular.z))


class Attitude:
    """`yaw` is about the world's z and `pitch` raises the nose, which can go over the top."""

    def __init__(self, orientation: Sequence[float]) -> None:
        self.forward, self.left, self.up = forward, left, up = quat2mat(orientation).T.tolist()
        if up[2] > 0.1:
            self.yaw = math.atan2(forward[1], forward[0])
            self.pitch = math.atan2(forward[2], math.hypot(forward[0], forward[1]))
        else:  # near or past the vertical, the wings tell the heading better than the nose
            self.yaw = math.atan2(-left[0], left[1])
            self.pitch = math.atan2(forward[2], up[2])

    def to_body(self, x: float, y: float, z: float) -> Triple:
        f, s, u = self.forward, self.left, self.up
        return (
            f[0] * x + f[1] * y + f[2] * z,
            s[0] * x + s[1] * y + s[2] * z,
            u[0] * x + u[1] * y + u[2] * z,
        )

    def to_world(self, x: float, y: float, z: float) -> Triple:
        f, s, u = self.forward, self.left, self.up
        return (
            f[0] * x + s[0] * y + u[0] * z,
            f[1] * x + s[1] * y + u[1] * z,
            f[2] * x + s[2] * y + u[2] * z,
        )

    def body_rates(self, rates: Sequence[float], axes: int = 2) -> Triple:
        """From the rates of yaw, pitch and roll, as an architecture with `axes` means them."""
        yaw, pitch = rates[0], rates[1]
        if axes == 3:
            return rates[2] - yaw, -pitch, yaw
        return self.to_body(pitch * math.sin(self.yaw), -pitch * math.cos(self.yaw), yaw)

    def rates(self, angular: Triple, axes: int = 2) -> Triple:
        """The inverse of `body_rates`."""
        if axes == 3:
            return angular[2], -angular[1], angular[0] + angular[2]
        x, y, z = self.to_world(*angular)
        return z, x * math.sin(self.yaw) - y * math.cos(self.yaw), 0.0


def clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
