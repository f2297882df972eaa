"""Checks and normalises the polygons of a site, in metres."""

import math
from collections.abc import Sequence

import numpy as np

from mavevo.fence import MAX_WALLS, Point, Polygon
from mavevo.segments import Segments
from mavevo.settings import Place

MAX_CORNERS = 200  # of a fence and all its exclusion zones together
_MIN_AREA = 1e-6  # square metres
_MIN_GAP = 1e-9  # metres


def make_polygon(points: Sequence[Point], source: Place) -> Polygon:
    """Return the simple polygon through `points`, anticlockwise and without repeated corners."""
    # Mapping tools close a polygon with its first corner, and a double click repeats one.
    indices = [i for i, point in enumerate(points) if i == 0 or point != points[i - 1]]
    if len(indices) > 1 and points[indices[-1]] == points[0]:
        indices.pop()
    corners = tuple(points[index] for index in indices)
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise source.error(f"has {len(corners)} corners; a polygon needs 3 to {MAX_CORNERS}")
    edges, own = Segments.from_polygon(corners), np.eye(len(corners), dtype=bool)
    touches = (abs(edges.compute_offsets(edges.starts)) < _MIN_GAP) & ~(own | np.roll(own, -1, 1))
    for corner, edge in np.argwhere(touches):
        raise source.error(
            f"corner {indices[corner]} lies on the edge from corner {indices[edge]}; "
            "a polygon must not touch itself"
        )
    # Rounding can make edges that lie on one line appear to cross.
    spans = edges.ends - edges.starts
    is_parallel = abs(np.sin(np.angle(spans[:, None] / spans))) < _MIN_GAP
    for first, second in np.argwhere(edges.find_crossings(edges) & ~is_parallel):
        raise source.error(
            f"the edges from corners {indices[first]} and {indices[second]} cross; "
            "list the corners in order round the polygon"
        )
    if abs(area := edges.compute_area()) < _MIN_AREA:
        raise source.error(f"encloses an area of {abs(area):.3g} square metres")
    return corners if area > 0 else corners[::-1]


def approximate_circle(centre: Point, radius: float, is_inclusion: bool) -> Polygon:
    """Return a regular polygon inside an inclusion circle, or round an exclusion circle."""
    if not is_inclusion:
        radius /= math.cos(math.pi / MAX_WALLS)
    angles = (2 * math.pi * index / MAX_WALLS for index in range(MAX_WALLS))
    return tuple(
        (centre[0] + radius * math.cos(a), centre[1] + radius * math.sin(a)) for a in angles
    )
