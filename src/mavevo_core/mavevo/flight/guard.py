"""Sizes the safety layer of cpp/flight/guard.hpp for an aircraft. Lengths are in task units."""

import math

import numpy as np

from mavevo import _core
from mavevo.arrays import Floats
from mavevo.fence import Fence
from mavevo.flight.free_space import compute_boundary
from mavevo.flight.tasks import FlightTask
from mavevo.segments import Segments

_ROLL_DEGREES = 6  # that an aircraft may roll while it catches up with a command


def _late_steps(task: FlightTask) -> float:
    """From a need to turn until the aircraft does, even one that was turning the other way."""
    return 2 * task.lag + task.delay + task.reaction + 1


def wall_margin(task: FlightTask) -> float:
    """Room for a half turn in either direction, begun late, with the wind towards the wall."""
    radius = task.speed / math.radians(task.max_turn * task.bank_limit)
    return radius * (2 + math.pi * task.wind) + (1 + task.wind) * task.speed * _late_steps(task)


def height_margin(task: FlightTask) -> float:
    return task.speed * math.sin(math.radians(task.max_pitch)) * _late_steps(task)


def _pack_segments(segments: Segments) -> Floats:
    """Return one `Segment` of cpp/flight/model.hpp in each row."""
    starts, spans = segments.starts, segments.ends - segments.starts
    units = spans / abs(spans)
    return np.column_stack([starts.real, starts.imag, units.real, units.imag, abs(spans)])


def guard(task: FlightTask, fence: Fence, rolls: bool, wall_allowance: float = 0.0) -> _core.Guard:
    assert fence.heights
    margin, (floor, ceiling) = wall_margin(task) + wall_allowance, fence.heights
    settling = (
        2 * (task.lag + task.delay) + 1
    )  # steps; any quicker and a lagging aircraft would overshoot
    levelling = task.speed * (2 * settling + task.max_pitch / task.max_turn)
    climb = task.speed * math.sin(math.radians(task.max_pitch))
    # An aircraft that rolls turns a little up or down while it catches up with a command.
    spill = rolls * 2 * task.speed * math.sin(math.radians(_ROLL_DEGREES)) * _late_steps(task)
    return _core.Guard(
        walls=[(x, y, limit - margin) for x, y, limit in fence.walls if fence.is_convex],
        edges=[] if fence.is_convex else _pack_segments(fence.edges),
        boundary=[] if fence.is_convex else _pack_segments(compute_boundary(fence, margin)),
        margin=margin,
        floor=floor + height_margin(task) + spill,
        ceiling=ceiling - height_margin(task) - spill,
        max_pitch=task.max_pitch / 180,
        slope=1 / (math.pi * levelling),
        gain=180 / (task.max_turn * settling),
        alarm=2 * task.separation,
        horizon=90 / task.max_turn + _late_steps(task),
        # What two aircraft that meet head-on cover while they climb apart.
        range=2 * task.speed * (settling + task.separation / climb),
        lead=task.lag + task.delay,
        max_roll=_ROLL_DEGREES / (task.max_turn * settling),
    )
