"""Sensor messages as plain values. They may come from rclpy or out of a bag.

Each function raises ValueError, with the cause, for a message that cannot be used.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mavevo.arrays import Floats
from mavevo.settings import Triple

MAX_TEAMMATES, MAX_CUBES, MAX_RAYS = 64, 1024, 100_000
TOO_NEAR = 1e-3  # metres; the range of a ray that is blocked nearer than range_min
SCAN_AGE = "scan_age"  # the key, in Readings, of the seconds since the scan arrived
# Healthy TurtleBot 3 scans have up to 72% zeros, and faulty ones have had over 90%.
_MIN_MEASURED_FRACTION = 0.15
_LIMIT = 1e7  # no measurement is this large, and nothing computed from a smaller one overflows


class Odometry(NamedTuple):
    stamp: int  # nanoseconds
    frame: str
    position: Triple
    orientation: tuple[float, float, float, float]  # w, x, y, z
    linear: Triple  # over the ground, in the body's frame
    angular: Triple


class Goal(NamedTuple):
    stamp: int
    frame: str
    position: Triple


class Teammate(NamedTuple):
    position: Triple
    velocity: Triple
    flying: bool


class Team(NamedTuple):
    stamp: int
    frame: str
    teammates: list[Teammate]
    claimed: bool


class Scan(NamedTuple):
    stamp: int
    first_angle: float
    increment: float
    ranges: Floats  # see `clean_ranges`
    range_min: float = 0.0
    range_max: float = math.inf


class Cubes(NamedTuple):
    stamp: int
    centres: list[Triple]  # in the robot's frame


type Reading = Odometry | Goal | Team | Scan | Cubes
type Readings = dict[str, Any]  # the newest Reading of each topic, and optionally `SCAN_AGE`


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def _vector(message: Any) -> Triple:
    x, y, z = message.x, message.y, message.z
    if not abs(x) + abs(y) + abs(z) < _LIMIT:
        raise ValueError("has a value that is not finite, or is beyond all reason")
    return x, y, z


def _at_most(limit: int, things: Any) -> Any:
    if len(things) > limit:
        raise ValueError(f"has more than the limit of {limit:,} entries")
    return things


def odometry(message: Any) -> Odometry:
    header, pose, twist = message.header, message.pose.pose, message.twist.twist
    turn = pose.orientation
    orientation = turn.w, turn.x, turn.y, turn.z
    if not 0.9 < math.hypot(*orientation) < 1.1:
        raise ValueError("has an orientation that is not a unit quaternion")
    motion = _vector(twist.linear), _vector(twist.angular)
    stamp = nanoseconds(header.stamp)
    return Odometry(stamp, header.frame_id, _vector(pose.position), orientation, *motion)


def goal(message: Any) -> Goal:
    header = message.header
    return Goal(nanoseconds(header.stamp), header.frame_id, _vector(message.pose.position))


def team(message: Any) -> Team:
    teammates = [
        Teammate(_vector(other.position), _vector(other.velocity), other.flying)
        for other in _at_most(MAX_TEAMMATES, message.teammates)
    ]
    header = message.header
    return Team(nanoseconds(header.stamp), header.frame_id, teammates, message.goal_claimed)


def scan(message: Any) -> Scan:
    first, increment = message.angle_min, message.angle_increment
    range_min, range_max = message.range_min, message.range_max
    if not (abs(first) + abs(increment) + abs(range_min) < _LIMIT and increment):
        raise ValueError("has angles or limits that are not finite")
    ranges = clean_ranges(_at_most(MAX_RAYS, message.ranges), range_min, range_max)
    return Scan(nanoseconds(message.header.stamp), first, increment, ranges, range_min, range_max)


def clean_ranges(given: ArrayLike, range_min: float, range_max: float) -> Floats:
    """Return the ranges of a LaserScan with one value for each meaning.

    | given | returned | meaning |
    | --- | --- | --- |
    | within the limits | unchanged | an obstacle |
    | +inf (REP 117), or above `range_max` | inf | free as far as `range_max` |
    | -inf (REP 117) | `TOO_NEAR` | an obstacle nearer than `range_min` |
    | 0 | 0 | no echo: nothing in range, or an obstacle too near |
    | NaN, negative, or under `range_min` | NaN | unknown |
    """
    min_range = max(range_min, TOO_NEAR)
    if not range_max > min_range:
        raise ValueError(f"has range_max={range_max:g}, which must exceed range_min={range_min:g}")
    ranges = np.array(given, np.float64)
    measured = ranges >= min_range
    if len(ranges) == 0 or not measured.all():
        too_near = ranges == -math.inf
        ranges[~measured & (ranges != 0)] = math.nan
        ranges[too_near] = TOO_NEAR
        check_measured_count(ranges)
    ranges[ranges > range_max] = math.inf
    return ranges


def check_measured_count(ranges: Floats) -> None:
    """Raise ValueError if too few of the cleaned `ranges` are measured for a working lidar."""
    measured_count = np.count_nonzero(ranges > 0)
    if measured_count < max(1, _MIN_MEASURED_FRACTION * len(ranges)):
        raise ValueError(f"has too few valid rays: {measured_count} of {len(ranges)}")


def cubes(message: Any) -> Cubes:
    centres = [_vector(pose.position) for pose in _at_most(MAX_CUBES, message.poses)]
    return Cubes(nanoseconds(message.header.stamp), centres)


# By topic.
READERS: dict[str, Callable[[Any], Reading]] = {
    "odom": odometry,
    "goal": goal,
    "team": team,
    "scan": scan,
    "cubes": cubes,
}
