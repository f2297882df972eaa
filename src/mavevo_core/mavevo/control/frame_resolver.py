"""Brings odometry and goals into the site's frame, and scans into the robot's, with TF."""

import math
from typing import NamedTuple, Protocol

from mavevo.control.frames import Attitude
from mavevo.control.pilot import Objection
from mavevo.control.readings import Goal, Odometry, Readings
from mavevo.control.senses import MAX_DELAY
from mavevo.control.setup import Setup
from mavevo.control.transforms import ReadingTransformer, Transform, compute_yaw
from mavevo.vehicles.profile import Robot

TRANSFORM_TIMEOUT_SECONDS = 1.0
_GOAL_TIMEOUT_SECONDS = 0.3  # for the transform of a goal that arrives while engaged
_MAX_TILT_DEGREES = 10
_MIN_VERTICAL_COMPONENT = math.cos(math.radians(_MAX_TILT_DEGREES))
_YAW_TOLERANCE = math.radians(0.5)
_MIN_OFFSET_TOLERANCE = 0.01  # metres


class TransformSource(Protocol):
    def lookup_transform(self, target: str, source: str, stamp: int) -> tuple[Transform, int]:
        """Return the transform at `stamp`, or the latest for 0, and its stamp, which is 0 if it is
        static. Stamps are in nanoseconds. Raise `LookupError`, with the cause, if there is none."""

    def find_static_transform(self, target: str, source: str) -> Transform | None: ...


class PlanarGoal(Goal):
    """A goal with no height of its own. It takes the aircraft's when it is resolved."""


class Resolution(NamedTuple):
    readings: Readings
    transforms: dict[str, Transform]  # that were applied to `odom` and `scan`
    objections: list[Objection]  # if there are any, `readings` must not be used


class _FrameError(Exception):
    """Its arguments are the rule and the detail of an `Objection`."""


class FrameResolver:
    """`source` is None where tf2_ros is not installed."""

    def __init__(self, setup: Setup, source: TransformSource | None) -> None:
        self._setup, self._source = setup, source
        self._transformer = ReadingTransformer(setup.vehicle)
        self.base_frame = self.scan_frame = ""  # from the latest `odom` and `scan` messages
        self._site_transform: Transform | None = None
        self._site_stamp, self._site_update_time = 0, -math.inf
        self._mount: Transform | None = None
        self._mount_frames = "", ""
        self._goals: tuple[Goal, Goal] | None = None  # as received, and in the site's frame
        self._goal_deadline = math.inf

    def resolve_readings(
        self, readings: Readings, now: float, clock: float | None, engaged: bool
    ) -> Resolution:
        """Transform one reading of each topic.

        `now` is in seconds on a clock that never jumps, and `clock` is in seconds on the clock of
        the stamps. No transform is stale without `clock`.
        """
        odometry, transforms = readings["odom"], {}
        frame = self._setup.get_site_frame(odometry.frame)
        try:
            if frame != odometry.frame:
                transforms["odom"] = self._get_site_transform(odometry, frame, now, clock, engaged)
            if "scan" in readings and (mount := self._get_mount(engaged)):
                transforms["scan"] = mount
            resolved = self._transformer.apply_transforms(readings, transforms, frame)
            if goal := readings.get("goal"):
                resolved["goal"] = self._get_goal(goal, resolved["odom"], now, clock, engaged)
        except _FrameError as error:
            return Resolution(readings, {}, [Objection(*error.args)])
        return Resolution(resolved, transforms, [])

    def _lookup_transform(
        self, target: str, source: str, stamp: int, clock: float | None, mismatch: str
    ) -> tuple[Transform, int]:
        """Look up the transform at `stamp` if TF has that time, or else a recent one."""
        if self._source is None:
            raise _FrameError("frame", f"{mismatch} (install tf2_ros to transform it)")
        try:
            transform, found_stamp = self._source.lookup_transform(target, source, stamp)
        except LookupError as error:
            if stamp:
                return self._lookup_transform(target, source, 0, clock, mismatch)
            raise _FrameError("frame", f"{mismatch} ({error})") from None
        if found_stamp and not stamp and clock is not None:
            age = clock - found_stamp * 1e-9
            if age > TRANSFORM_TIMEOUT_SECONDS + MAX_DELAY:
                detail = f"the transform from {source!r} to {target!r} is {age:.1f} s old"
                raise _FrameError("stale", detail)
        return transform, found_stamp

    def _get_site_transform(
        self, odometry: Odometry, frame: str, now: float, clock: float | None, engaged: bool
    ) -> Transform:
        mismatch = f"odom is in {odometry.frame!r}, and the site's `frame` is {frame!r}"
        subject = f"the transform from {odometry.frame!r} to {frame!r}"
        transform, stamp = self._lookup_transform(frame, odometry.frame, 0, clock, mismatch)
        previous, self._site_transform = self._site_transform, transform
        # AMCL stamps its transform in the future, so the stamp's age alone would show a stop late.
        if stamp != self._site_stamp:
            self._site_stamp, self._site_update_time = stamp, now
        if stamp and clock is not None and now - self._site_update_time > TRANSFORM_TIMEOUT_SECONDS:
            detail = f"{subject} has not been updated for over {TRANSFORM_TIMEOUT_SECONDS} s"
            raise _FrameError("stale", detail)
        if not Attitude(transform.rotation).up[2] >= _MIN_VERTICAL_COMPONENT:
            raise _FrameError("frame", f"{subject} tilts z by over {_MAX_TILT_DEGREES} degrees")
        if engaged and previous:
            before, after = (t.transform_point(odometry.position) for t in (previous, transform))
            if not (distance := math.dist(before, after)) <= self._setup.vehicle.max_jump:
                raise _FrameError("jump", f"{subject} moved the position by {distance:.1f} m")
        return transform

    def _get_mount(self, engaged: bool) -> Transform | None:
        """Return the lidar's pose if TF orients it differently from the profile."""
        frames = self.base_frame, self.scan_frame
        if not engaged or frames != self._mount_frames:
            self._mount, self._mount_frames = self._find_mount(), frames
        return self._mount

    def _find_mount(self) -> Transform | None:
        robot = self._setup.vehicle
        assert isinstance(robot, Robot)
        # A scan that is labelled with the base's frame says nothing about where the lidar is.
        if self._source is None or self.scan_frame == self.base_frame:
            return None
        mount = self._source.find_static_transform(self.base_frame, self.scan_frame)
        if mount is None:
            return None
        subject = f"TF has the lidar {self.scan_frame!r}"
        vertical = Attitude(mount.rotation).up[2]
        if not abs(vertical) >= _MIN_VERTICAL_COMPONENT:
            raise _FrameError("frame", f"{subject} tilted by over {_MAX_TILT_DEGREES} degrees")
        x, y, _ = mount.translation
        if not math.hypot(x - robot.scan_x, y) <= max(robot.clearance, _MIN_OFFSET_TOLERANCE):
            detail = (
                f"{subject} at x={x:.3f}, y={y:.3f}, which is more than the profile's "
                f"clearance={robot.clearance:g} from its scan_x={robot.scan_x:g}"
            )
            raise _FrameError("frame", detail)
        yaw_error = math.remainder(compute_yaw(mount) - math.radians(robot.scan_yaw), math.tau)
        return mount if vertical < 0 or abs(yaw_error) > _YAW_TOLERANCE else None

    def _get_goal(
        self, goal: Goal, odometry: Odometry, now: float, clock: float | None, engaged: bool
    ) -> Goal:
        """Transform each goal once, so that one given in the aircraft's frame does not move."""
        if self._goals and self._goals[0] is goal:
            return self._goals[1]
        position = goal.position
        if goal.frame not in (odometry.frame, ""):
            mismatch = f"goal is in {goal.frame!r}, and the site in {odometry.frame!r}"
            try:
                transform, _ = self._lookup_transform(
                    odometry.frame, goal.frame, goal.stamp, clock, mismatch
                )
            except _FrameError:
                # The source may have subscribed only now, so the previous goal stays for a moment.
                self._goal_deadline = min(self._goal_deadline, now + _GOAL_TIMEOUT_SECONDS)
                is_waiting = self._source is not None and engaged and now < self._goal_deadline
                if is_waiting and self._goals:
                    return self._goals[1]
                raise
            position = transform.transform_point(position)
        if isinstance(goal, PlanarGoal):
            position = position[0], position[1], odometry.position[2]
        self._goals = goal, Goal(goal.stamp, odometry.frame, position)
        self._goal_deadline = math.inf
        return self._goals[1]
