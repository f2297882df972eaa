"""A geofence: a polygon less its exclusion zones, with a floor and a ceiling for aircraft."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mavevo.arrays import Floats
from mavevo.segments import Points, Segments

MAX_WALLS = 16  # kMaxWalls in cpp/flight/model.hpp
_CONVEXITY_TOLERANCE = 1e-3  # metres

type Point = tuple[float, float]
type Polygon = tuple[Point, ...]  # anticlockwise


@dataclass(frozen=True)
class Fence:
    corners: Polygon  # of the outer boundary
    heights: tuple[float, float] | None = None  # floor and ceiling
    exclusions: tuple[Polygon, ...] = ()  # they may overlap each other and the boundary
    unit_scale: float = field(default=1.0, compare=False)  # its units in a metre

    @staticmethod
    def box(size: Sequence[float]) -> "Fence":
        """From the origin to `size`, which has a height for aircraft."""
        width, length, *height = size
        corners = (0.0, 0.0), (width, 0.0), (width, length), (0.0, length)
        return Fence(corners, (0.0, height[0]) if height else None)

    @cached_property
    def walls(self) -> list[tuple[float, float, float]]:
        """For each edge of `corners`: its outward normal, and that normal times any point on it.

        These half-planes describe the whole fence only if it `is_convex`.
        """
        walls = []
        for (x, y), end in zip(self.corners, [*self.corners[1:], self.corners[0]], strict=True):
            length = math.dist((x, y), end)
            normal = (end[1] - y) / length, (x - end[0]) / length
            walls.append((*normal, normal[0] * x + normal[1] * y))
        return walls

    @cached_property
    def is_convex(self) -> bool:
        """Whether it is one convex polygon of at most `MAX_WALLS` corners, with no exclusions."""
        if self.exclusions or len(self.corners) > MAX_WALLS:
            return False
        gaps = (gap for corner in self.corners for *_, gap in self._measure_walls(corner))
        return min(gaps) > -_CONVEXITY_TOLERANCE * self.unit_scale

    @cached_property
    def rings(self) -> list[Segments]:
        """The edges of the boundary, then of each exclusion, with the inside on their left."""
        polygons = [self.corners, *(polygon[::-1] for polygon in self.exclusions)]
        return list(map(Segments.from_polygon, polygons))

    @cached_property
    def edges(self) -> Segments:
        return Segments.concatenate(self.rings)

    def clearance(self, point: Sequence[float]) -> float:
        """The distance to the nearest wall; below 0 outside, or in an exclusion zone."""
        if self.is_convex:
            return min(gap for *_, gap in self._measure_walls(point))
        return float(self.compute_clearances(complex(point[0], point[1])))

    def compute_clearances(self, points: Points | complex) -> Floats:
        """Return `clearance` for an array of points."""
        boundary, *zones = (ring.compute_signed_distance(points) for ring in self.rings)
        clearances: Floats = np.min([boundary, *(-distances for distances in zones)], axis=0)
        return clearances

    def list_wall_distances(self, point: Sequence[float]) -> list[tuple[float, float, float]]:
        """Return the unit vector from `point`, which is inside, to each edge, and the distance."""
        if self.is_convex:
            return self._measure_walls(point)
        offsets = self.edges.compute_offsets(complex(point[0], point[1]))
        # On an edge, its outward normal stands in for the direction.
        directions = np.where(offsets == 0, 1j * (self.edges.starts - self.edges.ends), offsets)
        units = (directions / abs(directions)).tolist()
        return [(u.real, u.imag, d) for u, d in zip(units, abs(offsets).tolist(), strict=True)]

    def holds(self, point: Sequence[float], margin: float = 0, height_margin: float = 0) -> bool:
        floor, ceiling = self.heights or (-math.inf, math.inf)
        between = floor + height_margin <= point[2] <= ceiling - height_margin
        return between and self.clearance(point) >= margin

    def describe_breach(self, point: Sequence[float]) -> str:
        """Return the predicate of an error message about a `point` that the fence does not hold."""
        for index, ring in enumerate(self.rings[1:]):
            if ring.compute_signed_distance(complex(point[0], point[1])) > 0:
                return f"is inside exclusion zone {index}"
        return "is outside the fence"

    def scaled(self, factor: float, shift: Sequence[float] = (0.0, 0.0, 0.0)) -> "Fence":
        """Return the fence with every coordinate multiplied by `factor`, plus `shift`."""
        east, north, up = shift
        heights = self.heights and (self.heights[0] * factor + up, self.heights[1] * factor + up)
        corners, *exclusions = (
            tuple((x * factor + east, y * factor + north) for x, y in polygon)
            for polygon in (self.corners, *self.exclusions)
        )
        return Fence(corners, heights, tuple(exclusions), self.unit_scale * factor)

    def _measure_walls(self, point: Sequence[float]) -> list[tuple[float, float, float]]:
        return [(x, y, limit - x * point[0] - y * point[1]) for x, y, limit in self.walls]
