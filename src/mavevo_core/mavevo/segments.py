"""Plane geometry on arrays of line segments. A point is the complex number x + iy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mavevo.arrays import Flags, Floats

type Points = NDArray[np.complex128]


class Segments(NamedTuple):
    """Arrays of one shape. No segment may have zero length."""

    starts: Points
    ends: Points

    @staticmethod
    def from_polygon(corners: Sequence[Sequence[float]]) -> "Segments":
        """Return the edges of the closed polygon with `corners`."""
        starts = np.array([complex(x, y) for x, y in corners])
        return Segments(starts, np.roll(starts, -1))

    @staticmethod
    def concatenate(parts: Sequence["Segments"]) -> "Segments":
        return Segments(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def compute_area(self) -> float:
        """Return the area of the polygon with these edges; negative if they run clockwise."""
        return float(_cross(self.starts - self.starts[0], self.ends - self.starts[0]).sum() / 2)

    def compute_offsets(self, points: Points | complex) -> Points:
        """Return the vector from each point to each segment's nearest point: [point, segment]."""
        span, relative = self.ends - self.starts, np.asarray(points)[..., None] - self.starts
        offsets: Points = np.clip((relative / span).real, 0, 1) * span - relative
        return offsets

    def compute_signed_distance(self, points: Points | complex) -> Floats:
        """Return each point's distance to the polygon with these edges; negative outside it."""
        relative = np.asarray(points)[..., None]
        angles = np.angle((self.ends - relative) * (self.starts - relative).conj())
        is_inside = abs(angles.sum(axis=-1)) > np.pi
        distances: Floats = abs(self.compute_offsets(points)).min(axis=-1)
        return np.where(is_inside, distances, -distances)

    def find_crossings(self, others: "Segments") -> Flags:
        """Return whether two segments cross between their ends: [own segment, other segment]."""
        starts, ends = self.starts[:, None], self.ends[:, None]
        return _straddles(starts, ends, *others) & _straddles(*others, starts, ends)

    def find_near_intervals(self, start: complex, end: complex, radius: float) -> Floats:
        """Return the parts of the line from `start` to `end` that are within `radius` of a segment.

        Each row is the interval of one such segment, on a scale from 0 at `start` to 1 at `end`.
        """
        # In this frame the line is the real axis.
        first, last = ((points - start) / (end - start) for points in self)
        radius /= abs(end - start)
        normal = 1j * radius * (last - first) / abs(last - first)
        hits = []  # where the axis meets the capsule round each segment; NaN where it does not
        with np.errstate(invalid="ignore", divide="ignore"):
            for centre in first, last:
                half_chord = np.sqrt(radius**2 - centre.imag**2)
                hits += [centre.real - half_chord, centre.real + half_chord]
            for side in first + normal, first - normal:
                fraction = side.imag / (first - last).imag
                hit = side.real + fraction * (last - first).real
                hits.append(np.where((fraction >= 0) & (fraction <= 1), hit, np.nan))
        intervals = np.column_stack([np.fmin.reduce(hits), np.fmax.reduce(hits)])
        return intervals[(intervals[:, 0] < 1) & (intervals[:, 1] > 0)]


def _cross(first: Points, second: Points) -> Floats:
    return first.real * second.imag - first.imag * second.real


def _straddles(start: Points, end: Points, first: Points, second: Points) -> Flags:
    """Return whether `first` and `second` are on opposite sides of the line `start`-`end`."""
    return _cross(end - start, first - start) * _cross(end - start, second - start) < 0
