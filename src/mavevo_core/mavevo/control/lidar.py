"""A scan, as the robot's centre sees it: obstacles, free space and unknown space."""

import cmath
import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mavevo.arrays import Floats
from mavevo.control.readings import MAX_RAYS, TOO_NEAR, Scan, check_measured_count
from mavevo.fence import Point
from mavevo.vehicles.profile import Robot

type Points = NDArray[np.complex128]  # x + iy, in metres; x is ahead and y left on the robot

NO_POINTS: Points = np.zeros(0, np.complex128)
# Measured rays this close together count as continuous: next to the robot they are 3 cm apart.
MAX_RAY_GAP = math.radians(10)
_MAX_RAY_GAP_ROUNDED = MAX_RAY_GAP + 1e-6  # messages hold angles as float32
# The path must be measured this far to each side. All of it passes through that sector on approach.
PATH_HALF_ANGLE = math.radians(50)

_FAR = 1e4  # metres; stands in for a ray that met nothing
_MAX_SURFACE_GAP = 1.0  # metres; returns this close, with no echo between them, are one surface
_SURFACE_FRACTIONS = np.linspace(0, 1, 34)[1:-1]
# An LDS-02 reports range_min 0 and sees nothing under 0.16 m. The rest is for pose error.
_BLIND_RANGE = 0.2
_BEARING_ERROR = math.radians(30)  # of a remembered point, from the turn during one scan


class Gap(NamedTuple):
    """A sector wider than `MAX_RAY_GAP` between two measured rays."""

    bearing: float  # of its middle, from the lidar, in [-pi, pi]
    half_angle: float
    no_echo: bool  # its rays are 0; otherwise they are NaN, or the scan has none there
    edge_ranges: tuple[float, float]  # at bearing - half_angle, and at bearing + half_angle


class Path(NamedTuple):
    """What lies straight ahead of a disc."""

    distance: float  # that it can travel, in metres
    offset: float  # of the point that it then touches, to the left
    measured: bool  # whether that point is in the scan, or is remembered, inferred or unknown
    no_echo: bool  # whether rays of 0 cover part of the path


@lru_cache(maxsize=4)
def _directions(first: float, increment: float, count: int) -> Points:
    angles = first + increment * np.arange(count)
    directions: Points = np.cos(angles) + 1j * np.sin(angles)
    return directions


@lru_cache(maxsize=16)
def _ray(first: float, increment: float, count: int, angle: float) -> int | None:
    directions = _directions(first, increment, count)
    agreement = directions.real * math.cos(angle) + directions.imag * math.sin(angle)
    return int(agreement.argmax()) if agreement.max() >= math.cos(MAX_RAY_GAP) else None


def _restore_empty_rays(scan: Scan, robot: Robot) -> Floats:
    """Return the ranges of `scan`, with 0 for each ray without an echo that its driver omitted.

    The LDS-02's driver reports range_min 0. It leaves NaN for such a ray, and spans only the first
    to the last ray with an echo, so the sector that it omits is straight ahead.
    """
    if not robot.scan_omits_empty_rays or scan.range_min != 0:
        return scan.ranges
    ranges, step = np.fmax(scan.ranges, 0.0), abs(scan.increment)
    if math.tau - step * (len(ranges) - 1) <= _MAX_RAY_GAP_ROUNDED:
        return ranges
    ray_count = max(len(ranges), round(min(math.tau / step, MAX_RAYS)))
    return np.concatenate([ranges, np.zeros(ray_count - len(ranges))])


def check_scan(scan: Scan, robot: Robot) -> None:
    """Raise ValueError if too many rays of `scan` are empty or unknown for the lidar of `robot`."""
    ranges = _restore_empty_rays(scan, robot)
    if len(ranges) > len(scan.ranges):
        check_measured_count(ranges)
    if (unknown_count := np.count_nonzero(np.isnan(ranges))) > len(ranges) / 2:
        raise ValueError(f"has too few valid rays: {unknown_count} of {len(ranges)} are unknown")


class Lidar:
    def __init__(self, scan: Scan, robot: Robot) -> None:
        self.scan, self._ranges, self._offset = scan, _restore_empty_rays(scan, robot), robot.scan_x
        self._layout = (
            scan.first_angle + math.radians(robot.scan_yaw),
            scan.increment,
            len(self._ranges),
        )
        self._body_radius = robot.radius
        self.min_range = self._ranges.item(self._ranges.argmin())  # NaN if any ray is
        step = abs(scan.increment)
        # Whether every direction has a measured ray.
        self.is_complete = (
            self.min_range > max(-self._offset, TOO_NEAR)
            and max(step, math.tau - step * (len(self._ranges) - 1)) <= _MAX_RAY_GAP_ROUNDED
        )

    def covers(self, angle: float) -> bool:
        return _ray(*self._layout, angle) is not None

    def can_cover_path(self) -> bool:
        """Whether the scan has rays near enough to each other and to both edges of the path."""
        edge = PATH_HALF_ANGLE + MAX_RAY_GAP
        is_dense = abs(self.scan.increment) <= _MAX_RAY_GAP_ROUNDED
        return self.is_complete or (is_dense and self.covers(edge) and self.covers(-edge))

    def range_at(self, angle: float) -> float:
        """To whatever the ray nearest to `angle` met; 0 where the lidar does not look."""
        ray = _ray(*self._layout, angle)
        if ray is None:
            return 0.0
        reach = self._ranges.item(ray)
        reach = min(max(reach, self.scan.range_min), _FAR) if reach > 0 else _FAR
        return math.hypot(reach + self._offset * math.cos(angle), self._offset * math.sin(angle))

    def sees_through(self, centre: Point, width: float) -> bool:
        """Whether the rays pass a place, as they would not if something that wide stood there."""
        distance, bearing = math.hypot(*centre), math.atan2(centre[1], centre[0])
        aside = math.atan2(width / 2, distance)  # in case the place is a little off
        return distance < self.scan.range_max and all(
            self._is_measured(angle) and self.range_at(angle) > distance
            for angle in (bearing - aside, bearing, bearing + aside)
        )

    def get_points(self, max_range: float) -> Points:
        """Return the obstacles within `max_range` of the lidar, in the robot's frame."""
        if self.min_range >= max_range:
            return NO_POINTS
        (indices,) = (self._ranges < max_range).nonzero()
        ranges = self._ranges[indices]
        if not self.is_complete:
            indices, ranges = indices[ranges > 0], ranges[ranges > 0]
            # A blocked ray ends at the body's edge, not at a lidar that is behind the centre.
            blocked = ranges <= max(-self._offset, TOO_NEAR)
            ranges[blocked] = self._body_radius
        points: Points = ranges * _directions(*self._layout)[indices] + self._offset
        return points

    def find_unmeasured(self, points: Points) -> NDArray[np.bool_]:
        """Return a mask of the `points`, in the robot's frame, that this scan could have missed."""
        first, increment, ray_count = self._layout
        offsets = points - self._offset
        bearings, distances = np.angle(offsets), np.abs(offsets)
        step = abs(increment)
        turns = (math.copysign(1, increment) * (bearings - first) + step / 2) % math.tau
        indices = np.minimum(turns / step, ray_count).astype(np.intp)
        ranges = np.append(self._ranges, math.nan)[indices]
        unmeasured: NDArray[np.bool_] = ~(ranges > TOO_NEAR)
        unmeasured |= (ranges == math.inf) & (distances < self.scan.range_min)
        (near,) = (distances < max(_BLIND_RANGE, self.scan.range_min)).nonzero()
        if len(near):
            for gap in self._gaps:
                angles = np.abs((bearings[near] - gap.bearing + math.pi) % math.tau - math.pi)
                unmeasured[near] |= angles < gap.half_angle + _BEARING_ERROR
        return unmeasured

    def measure_path(self, radius: float, limit: float, remembered: Points = NO_POINTS) -> Path:
        """Return how far a disc of `radius` can go straight ahead, up to `limit`."""
        margin = radius + abs(self._offset)
        limit = min(limit, max(0.0, self.scan.range_max - margin))
        distance, offset = _compute_contact(self.get_points(limit + margin), radius, limit)
        gaps = self._path_gaps if not self.is_complete else []
        for gap in gaps:
            if not gap.no_echo:
                return Path(0.0, math.copysign(radius, gap.bearing), measured=False, no_echo=False)
        inferred = np.concatenate([remembered, self._surface_points]) if gaps else remembered
        contact = _compute_contact(inferred, radius, limit)
        if contact[0] < distance:
            return Path(*contact, measured=False, no_echo=bool(gaps))
        return Path(distance, offset, True, bool(gaps))

    @cached_property
    def _path_gaps(self) -> list[Gap]:
        return [gap for gap in self._gaps if abs(gap.bearing) - gap.half_angle < PATH_HALF_ANGLE]

    @cached_property
    def _surface_points(self) -> Points:
        return np.concatenate([self._interpolate_surface(gap) for gap in self._path_gaps])

    @cached_property
    def _gaps(self) -> list[Gap]:
        first, increment, _ = self._layout
        (indices,) = (self._ranges > 0).nonzero()
        if len(indices) == 0:
            return [Gap(0.0, math.pi, no_echo=False, edge_ranges=(math.inf, math.inf))]
        step, direction = abs(increment), 1 if increment > 0 else -1
        # The last gap closes the circle, and holds any sector that the scan does not span.
        widths = np.diff(indices, append=indices[0] + math.tau / step) * step
        gaps = []
        for position in (widths > _MAX_RAY_GAP_ROUNDED).nonzero()[0].tolist():
            start, end = indices.item(position), indices.item((position + 1) % len(indices))
            inside = self._ranges[start:end] if start < end else self._ranges[start:]
            zero_count = np.count_nonzero(inside == 0)
            if end <= start:
                zero_count += np.count_nonzero(self._ranges[:end] == 0)
            width = widths.item(position)
            bearing = math.remainder(first + start * increment + direction * width / 2, math.tau)
            no_echo = bool(width - zero_count * step <= _MAX_RAY_GAP_ROUNDED)
            right, left = (self._ranges.item(start), self._ranges.item(end))[::direction]
            gaps.append(Gap(bearing, width / 2, no_echo, (right, left)))
        return gaps

    def _interpolate_surface(self, gap: Gap) -> Points:
        """Return points on the line between the edges of `gap`, if they may be one surface."""
        if gap.half_angle >= math.pi / 2 or math.inf in gap.edge_ranges:
            return NO_POINTS
        right = cmath.rect(gap.edge_ranges[0], gap.bearing - gap.half_angle)
        left = cmath.rect(gap.edge_ranges[1], gap.bearing + gap.half_angle)
        if abs(left - right) > _MAX_SURFACE_GAP:
            return NO_POINTS
        points: Points = self._offset + right + (left - right) * _SURFACE_FRACTIONS
        return points

    def _is_measured(self, angle: float) -> bool:
        ray = _ray(*self._layout, angle)
        return ray is not None and self._ranges.item(ray) > 0


def _compute_contact(points: Points, radius: float, limit: float) -> tuple[float, float]:
    """Return the distance to a disc's first contact with `points`, and that point's offset."""
    if len(points) == 0:
        return limit, 0.0
    ahead, aside = points.real, points.imag
    depth = radius * radius - aside * aside
    gaps = np.where((ahead > 0) & (depth > 0), ahead - np.sqrt(np.abs(depth)), limit)
    first = gaps.argmin()
    return min(max(0.0, gaps.item(first)), limit), aside.item(first)
