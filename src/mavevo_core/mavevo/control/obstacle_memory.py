"""Remembers obstacles that the lidar has measured and no longer can, as in its blind zone."""

import cmath
import math

import numpy as np

from mavevo.control.frames import Attitude
from mavevo.control.lidar import NO_POINTS, Lidar, Points
from mavevo.control.readings import Odometry
from mavevo.control.transforms import get_source_odometry

_MAX_POINT_COUNT = 2048
_MAX_LIDAR_SWING = 0.05  # metres that an off-centre lidar moves in a turn, between two scans


class ObstacleMemory:
    """Holds points in the odometry frame, within `max_distance` metres of the robot.

    A point is dropped when a scan measures its position again, or the robot moves away. There is
    no timeout, because an obstacle stays in the blind zone for as long as the robot stands still.
    """

    def __init__(self, max_distance: float) -> None:
        self._max_distance = max_distance
        self._points = NO_POINTS
        # The latest scan and its pose. Its points are computed when the next scan arrives.
        self._latest: tuple[Lidar, Odometry] | None = None

    def update(self, lidar: Lidar, odometry: Odometry) -> Points:
        """Return the remembered points that `lidar` does not measure, in the robot's frame."""
        odometry = get_source_odometry(odometry)
        if self._latest is None or lidar.scan is not self._latest[0].scan:
            if self._latest:
                self._merge_scan(*self._latest, lidar, odometry)
            self._latest = lidar, odometry
        if len(self._points) == 0:
            return NO_POINTS
        position, rotation = _get_pose(odometry)
        return (self._points - position) / rotation

    def _merge_scan(
        self, previous: Lidar, previous_odometry: Odometry, lidar: Lidar, odometry: Odometry
    ) -> None:
        """Add the points of `previous`, and keep only the points that `lidar` does not measure."""
        max_range = self._max_distance
        if lidar.is_complete:  # it can miss only what is under its range_min
            travel = math.dist(previous_odometry.position, odometry.position)
            max_range = lidar.scan.range_min + travel + _MAX_LIDAR_SWING
        points, measured = self._points, previous.get_points(max_range)
        if len(measured):
            previous_position, previous_rotation = _get_pose(previous_odometry)
            points = np.concatenate([points, previous_position + measured * previous_rotation])
        if len(points) == 0:
            return
        position, rotation = _get_pose(odometry)
        offsets = (points - position) / rotation
        distances = np.abs(offsets)
        (indices,) = (lidar.find_unmeasured(offsets) & (distances < self._max_distance)).nonzero()
        if len(indices) > _MAX_POINT_COUNT:
            indices = indices[distances[indices].argsort()[:_MAX_POINT_COUNT]]
        self._points = points[indices]


def _get_pose(odometry: Odometry) -> tuple[complex, complex]:
    """Return the position, and the heading as a unit complex number."""
    x, y, _ = odometry.position
    return complex(x, y), cmath.rect(1.0, Attitude(odometry.orientation).yaw)
