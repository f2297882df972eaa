"""Gives a simulated lidar the faults that the `sim_` keys of a robot's profile select."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from mavevo.arrays import Floats
from mavevo.control.readings import Scan
from mavevo.settings import Place
from mavevo.vehicles.profile import Robot

# Dark or oblique surfaces empty adjacent rays, so rays are correlated over this angle.
_CORRELATION_ANGLE = math.radians(20)


class FaultyLidar:
    """One robot's lidar for one episode. The same `seed` and input give the same scans."""

    def __init__(self, robot: Robot, step_seconds: float, seed: int) -> None:
        if 0 < robot.sim_scan_period <= step_seconds:
            raise Place(robot.name, ("sim_scan_period",)).error(
                f"has no effect unless it exceeds the simulator's step of {step_seconds:.3g} s"
            )
        self._robot, self._step_seconds = robot, step_seconds
        self._generator = np.random.default_rng(seed)
        self._scan: Scan | None = None
        self._scan_time = self._next_scan_time = 0.0

    def read_scan(self, true_scan: Scan, step_index: int) -> tuple[Scan, float]:
        """Return the newest scan that the lidar has delivered, and its age in seconds."""
        time = step_index * self._step_seconds
        if self._scan is None or (time > self._scan_time and time >= self._next_scan_time - 1e-9):
            self._scan, self._scan_time = self._corrupt_scan(true_scan), time
            self._next_scan_time += self._draw_interval()
        return self._scan, time - self._scan_time

    def _draw_interval(self) -> float:
        """Return the time until the next scan: one period, or two if a revolution is skipped."""
        period, skip_interval = self._robot.sim_scan_period, self._robot.sim_scan_skip_interval
        if skip_interval and self._generator.random() < period / (skip_interval - period):
            return 2 * period
        return period

    def _corrupt_scan(self, scan: Scan) -> Scan:
        ranges = np.where(scan.ranges < self._robot.sim_blind_range, 0.0, scan.ranges)
        if self._robot.sim_empty_fraction:
            width = max(1, round(_CORRELATION_ANGLE / scan.increment))
            echoes = uniform_filter1d(self._generator.random(len(ranges)), width, mode="wrap")
            # Rays in the blind zone count towards the fraction.
            order = np.argsort(echoes * (ranges > 0), kind="stable")
            ranges[order[: int(self._robot.sim_empty_fraction * len(ranges))]] = 0.0
        if self._robot.sim_scan_seam:
            return _omit_empty_rays(scan, ranges)
        return scan._replace(ranges=ranges)


def _omit_empty_rays(scan: Scan, ranges: Floats) -> Scan:
    """Return `ranges` as the LDS-02's driver reports them.

    Its revolution starts at angle 0. Empty rays are NaN, the scan spans the first to the last ray
    with an echo, and range_min is 0.
    """
    ray_count = round(math.tau / scan.increment)
    revolution = np.zeros(ray_count)
    revolution[: len(ranges)] = ranges[:ray_count]
    shift = math.floor(scan.first_angle / scan.increment + 1e-6)
    revolution = np.roll(np.where(revolution > 0, revolution, math.nan), shift)
    (indices,) = (revolution > 0).nonzero()
    first, last = (indices.item(0), indices.item(-1)) if len(indices) else (0, ray_count - 1)
    return scan._replace(
        first_angle=scan.first_angle + (first - shift) * scan.increment,
        ranges=revolution[first : last + 1],
        range_min=0.0,
    )
