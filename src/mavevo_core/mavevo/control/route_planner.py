"""Shortest routes inside a fence that is not convex, on a visibility graph."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mavevo.arrays import Flags, Floats
from mavevo.fence import Fence
from mavevo.flight.free_space import compute_boundary
from mavevo.segments import Points, Segments

# Clearances as multiples of the guard's margin, so that the guard seldom acts on a route.
WAYPOINT_CLEARANCE = 1.2
_LEG_CLEARANCE = 1.1
_ARC_DEGREES = 45
_BATCH_SIZE = 16  # waypoints whose visibility is tested at a time


class Route(NamedTuple):
    waypoint: complex  # the first one, or the goal itself
    length: float  # of the whole route, over the ground


class RoutePlanner:
    """A route depends only on its start and goal, so that a replay computes the same one."""

    def __init__(self, fence: Fence, margin: float) -> None:
        self._edges, self._clearance = fence.edges, _LEG_CLEARANCE * margin
        boundary = compute_boundary(fence, WAYPOINT_CLEARANCE * margin, _ARC_DEGREES)
        self._waypoints = points = np.unique(np.concatenate(boundary).round(6))
        lengths = np.zeros((len(points), len(points)))
        for index, point in enumerate(points):
            row = self._measure_legs(point, points[index + 1 :])
            lengths[index, index + 1 :] = lengths[index + 1 :, index] = row
        for index in range(len(points)):  # Floyd-Warshall
            np.minimum(lengths, lengths[:, index, None] + lengths[index], out=lengths)
        self._route_lengths = lengths
        self._goal: complex | None = None
        self._lengths_to_goal = np.zeros(len(points))

    def find_route(self, start: complex, goal: complex) -> Route | None:
        """Return the shortest route, or None if no passage to `goal` is wide enough."""
        goal_clearance = self._measure_clearance(goal)
        if start == goal or self._find_visible(start, np.array([goal]), goal_clearance)[0]:
            return Route(goal, abs(goal - start))
        if goal != self._goal:
            via_last = self._route_lengths + self._measure_legs(goal, self._waypoints)
            self._goal, self._lengths_to_goal = goal, via_last.min(axis=1, initial=np.inf)
        totals = abs(self._waypoints - start) + self._lengths_to_goal
        candidates = np.flatnonzero(np.isfinite(totals) & (self._waypoints != start))
        order = candidates[totals[candidates].argsort(kind="stable")]
        for first in range(0, len(order), _BATCH_SIZE):
            batch = order[first : first + _BATCH_SIZE]
            if len(visible := batch[self._find_visible(start, self._waypoints[batch])]):
                return Route(complex(self._waypoints[visible[0]]), float(totals[visible[0]]))
        return None

    def _measure_clearance(self, point: complex) -> float:
        return float(abs(self._edges.compute_offsets(point)).min())

    def _measure_legs(self, start: complex, ends: Points) -> Floats:
        """Return the distance to each of `ends`, or infinity where it is not visible."""
        lengths = abs(ends - start)
        is_apart = lengths > 0
        lengths[is_apart] += np.where(self._find_visible(start, ends[is_apart]), 0, np.inf)
        return lengths

    def _find_visible(self, start: complex, ends: Points, end_clearance: float = np.inf) -> Flags:
        """Return which legs keep `_LEG_CLEARANCE`, or the clearance of an end that has less."""
        required = 0.999 * min(self._clearance, self._measure_clearance(start), end_clearance)
        legs = Segments(np.full(len(ends), start), ends)
        passes_corners = abs(legs.compute_offsets(self._edges.starts)).min(axis=0) >= required
        is_visible: Flags = passes_corners & ~legs.find_crossings(self._edges).any(axis=1)
        return is_visible


@lru_cache(maxsize=4)
def get_route_planner(fence: Fence, margin: float) -> RoutePlanner:
    """Return a shared planner, so that a new genome in flight does not build its graph again."""
    return RoutePlanner(fence, margin)
