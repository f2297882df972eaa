"""Applies rigid transforms to readings. The controller and `replay` share it, so they agree."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from transforms3d.quaternions import qmult

from mavevo.control.frames import Attitude
from mavevo.control.readings import Odometry, Readings, Scan
from mavevo.settings import Triple
from mavevo.vehicles.profile import Robot, Vehicle


class Transform(NamedTuple):
    """The pose of a source frame in a target frame."""

    translation: Triple
    rotation: tuple[float, float, float, float]  # w, x, y, z

    def transform_point(self, point: Triple) -> Triple:
        x, y, z = Attitude(self.rotation).to_world(*point)
        return x + self.translation[0], y + self.translation[1], z + self.translation[2]


class _TransformedOdometry(Odometry):
    source: Odometry


def read_transform(message: Any) -> Transform:
    """Convert a geometry_msgs/Transform, from rclpy or from a bag."""
    offset, rotation = message.translation, message.rotation
    return Transform(
        (offset.x, offset.y, offset.z), (rotation.w, rotation.x, rotation.y, rotation.z)
    )


def transform_odometry(odometry: Odometry, transform: Transform, frame: str) -> Odometry:
    """Return the pose in `frame`. The twist is in the body's frame, so it does not change."""
    w, x, y, z = map(float, qmult(transform.rotation, odometry.orientation))
    position = transform.transform_point(odometry.position)
    result = _TransformedOdometry(
        *odometry._replace(frame=frame, position=position, orientation=(w, x, y, z))
    )
    result.source = odometry
    return result


def get_source_odometry(odometry: Odometry) -> Odometry:
    """Return `odometry` as it was published, which a localisation correction does not shift."""
    return odometry.source if isinstance(odometry, _TransformedOdometry) else odometry


def compute_yaw(transform: Transform) -> float:
    """Return the heading of the source frame's x axis in radians, even if it is upside down."""
    x, y, _ = Attitude(transform.rotation).forward
    return math.atan2(y, x)


class ReadingTransformer:
    def __init__(self, vehicle: Vehicle) -> None:
        self._profile_yaw = math.radians(vehicle.scan_yaw) if isinstance(vehicle, Robot) else 0.0
        # A pilot recognises a repeated scan by identity, so each scan is rotated only once.
        self._scan_cache: tuple[Scan, Transform, Scan] | None = None

    def apply_transforms(
        self, readings: Readings, transforms: Mapping[str, Transform], frame: str
    ) -> Readings:
        """Return a copy of `readings`, with the `transforms` of `odom` and `scan` applied.

        `frame` names the target frame of the transform for `odom`.
        """
        result = dict(readings)
        if transform := transforms.get("odom"):
            result["odom"] = transform_odometry(readings["odom"], transform, frame)
        if transform := transforms.get("scan"):
            result["scan"] = self._rotate_scan(readings["scan"], transform)
        return result

    def _rotate_scan(self, scan: Scan, mount: Transform) -> Scan:
        """Return the scan that a lidar at the profile's `scan_yaw` would have measured."""
        cache = self._scan_cache
        if not (cache and cache[0] is scan and cache[1] == mount):
            direction = math.copysign(1.0, Attitude(mount.rotation).up[2])
            first_angle = direction * scan.first_angle + compute_yaw(mount) - self._profile_yaw
            rotated = scan._replace(first_angle=first_angle, increment=direction * scan.increment)
            cache = self._scan_cache = scan, mount, rotated
        return cache[2]
