"""The free space of a fence: the points inside it that are at least a margin from every edge."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from mavevo.fence import Fence
from mavevo.segments import Segments

_TOLERANCE = 1e-6  # of the margin


@lru_cache(maxsize=16)
def compute_boundary(fence: Fence, margin: float, arc_degrees: float = 22.5) -> Segments:
    """Return the boundary of the free space, which is empty if no point has `margin`.

    An arc round a corner becomes a circumscribed polyline that turns by at most `arc_degrees` at
    each vertex, so every point of the result has the whole margin.
    """
    pieces = [
        piece
        for ring in fence.rings
        for start, end in pairwise(_offset_ring(ring, margin, math.radians(arc_degrees)))
        for piece in _clip_segment(start, end, fence.edges, margin)
    ]
    starts, ends = np.array(pieces, complex).reshape(-1, 2).T
    is_inside = fence.compute_clearances(starts) > 0
    return Segments(starts[is_inside], ends[is_inside])


def find_nearest_free_point(fence: Fence, margin: float, point: complex) -> complex | None:
    """Return the point of the free space that is nearest to `point`, or None if it is empty."""
    if fence.compute_clearances(point) >= margin:
        return point
    offsets = compute_boundary(fence, margin).compute_offsets(point)
    return point + complex(offsets[abs(offsets).argmin()]) if len(offsets) else None


def _offset_ring(ring: Segments, margin: float, max_angle: float) -> list[complex]:
    """Return the closed polyline `margin` to the left of `ring`. It may cross itself."""
    spans = ring.ends - ring.starts
    normals, points = 1j * spans / abs(spans), []
    for corner, before, after in zip(ring.starts, np.roll(normals, 1), normals, strict=True):
        turn = float(np.angle(after / before))
        if turn >= 0:
            points += [corner + margin * before, corner + margin * after]
        else:
            count = math.ceil(-turn / max_angle)
            angles = turn / count * (np.arange(count) + 0.5)
            points += list(corner + margin / math.cos(angles[0]) * before * np.exp(1j * angles))
    return [*points, points[0]]


def _clip_segment(
    start: complex, end: complex, edges: Segments, margin: float
) -> Iterator[tuple[complex, complex]]:
    """Yield the parts of the segment from `start` to `end` that are `margin` from all `edges`."""
    span, min_length = end - start, _TOLERANCE * margin
    if abs(span) < min_length:
        return
    free_from = 0.0
    blocked = edges.find_near_intervals(start, end, margin * (1 - _TOLERANCE))
    for low, high in [*sorted(blocked.tolist()), (1.0, 1.0)]:
        if (low - free_from) * abs(span) > min_length:
            yield start + free_from * span, start + low * span
        free_from = max(free_from, high)
