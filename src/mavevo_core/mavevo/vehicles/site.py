"""Site files: the origin, height datum, fence and goals that all vehicles share.

The site's frame has x east, y north and z up, in metres.
"""

import math
import re
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from mavevo import bundled
from mavevo.documents import Document, parse_yaml, read_yaml
from mavevo.fence import MAX_WALLS, Fence, Point, Polygon
from mavevo.settings import VERSION, Place, Triple, check, check_version, mapping_schema
from mavevo.vehicles.fence_files import (
    ALTITUDE,
    LATITUDE,
    LONGITUDE,
    RADIUS,
    FenceFile,
    Shape,
    is_fence_file,
    read_fence_file,
)
from mavevo.vehicles.polygons import MAX_CORNERS, approximate_circle, make_polygon

SITE_VERSION = 2
MAX_EXCLUSIONS, MAX_GOALS = 16, 100
DEFAULT_FRAME = "map"
MAX_EXTENT = 20_000  # from the origin; any farther is taken for a slip in the coordinates

_DEGREES = {"latitude": LATITUDE, "longitude": LONGITUDE}
_METRES = {axis: {"type": "number", "minimum": -MAX_EXTENT, "maximum": MAX_EXTENT} for axis in "xy"}
_SHAPE: dict[str, Document] = {
    "corners": {"type": "array", "minItems": 3, "maxItems": MAX_CORNERS + 1},
    "center": {},
    "radius": RADIUS,
    "file": {"type": "string", "minLength": 1},
}
_HEIGHTS = {"floor": ALTITUDE, "ceiling": ALTITUDE}
_EXCLUSIONS = {"type": "array", "maxItems": MAX_EXCLUSIONS, "items": mapping_schema(_SHAPE)}
_SITE = mapping_schema(
    {
        "version": VERSION,
        "frame": {"type": "string", "minLength": 1, "maxLength": 255},
        "origin": mapping_schema({**_DEGREES, "altitude": ALTITUDE}, [*_DEGREES, "altitude"]),
        "fence": mapping_schema({**_SHAPE, **_HEIGHTS, "exclusions": _EXCLUSIONS}),
        "goals": {"type": "object", "maxProperties": MAX_GOALS},
    },
    required=["fence"],
)
_OPTIONS = re.compile(r"(?:, *\w+ *=[^,/]*)+$")  # after the name of a ground station's file


class Origin(NamedTuple):
    latitude: float
    longitude: float
    altitude: float  # of z = 0, above mean sea level

    def locate(self, latitude: float, longitude: float) -> Point:
        from pymap3d import geodetic2enu

        east, north, _ = geodetic2enu(latitude, longitude, self.altitude, *self)
        return float(east), float(north)

    def locate_nearby(self, latitude: float, longitude: float) -> Point | None:
        """As `locate`, but None beyond `MAX_EXTENT`."""
        point = self.locate(latitude, longitude)
        # The far side of the Earth projects onto the origin too.
        is_near = math.hypot(*point) <= MAX_EXTENT and abs(latitude - self.latitude) <= 1
        return point if is_near else None


@dataclass(frozen=True)
class Site:
    fence: Fence
    origin: Origin | None
    goals: dict[str, Triple]
    frame: str | None = None  # the frame_id of its coordinates, if the file gives one

    def document(self) -> Document:
        """A site file that means the same, with every place in metres."""
        heights = zip(("floor", "ceiling"), self.fence.heights or (), strict=False)
        exclusions = [_describe_polygon(polygon) for polygon in self.fence.exclusions]
        return {
            "version": 1 if self.fence.is_convex else SITE_VERSION,
            **({"frame": self.frame} if self.frame else {}),
            **({"origin": self.origin._asdict()} if self.origin else {}),
            "fence": {
                **_describe_polygon(self.fence.corners),
                **dict(heights),
                **({"exclusions": exclusions} if exclusions else {}),
            },
            "goals": {
                name: {"x": x, "y": y, "height": z} for name, (x, y, z) in self.goals.items()
            },
        }


def load_site(name: str | PathLike[str]) -> Site:
    """From a bundled site's name, a site file, or a ground station's file.

    The last may be followed by heights, as in `field.plan,floor=30,ceiling=110`.
    """
    text = fspath(name)
    file_name = text if Path(text).is_file() else _OPTIONS.sub("", text)
    path = bundled.named(file_name, bundled.sites(), Place("site"))
    source, options = Place(str(path)), text[len(file_name) + 1 :]
    if not is_fence_file(path):
        if options:
            raise source.error(f"{options!r} has no effect: a site file gives its own heights")
        return parse_site(read_yaml(path), source, path.parent)
    heights = parse_yaml(f"{{{options.replace('=', ': ')}}}", f"{path},{options}")
    check(heights, mapping_schema(_HEIGHTS), source)
    return parse_site({"fence": {"file": path.name, **heights}}, source, path.parent)


def parse_site(document: Any, place: Place, directory: Path | None = None) -> Site:
    """Files that `document` names are relative to `directory`. With none, it may name no file."""
    check_version(document, SITE_VERSION, place)
    check(document, _SITE, place)
    values, frame = document["fence"], document.get("frame")
    file = _read_file(values, directory, place / "fence")
    origin = Origin(*file.home) if file and file.home else None
    if "origin" in document:
        origin = Origin(**{key: float(value) for key, value in document["origin"].items()})
    elif file and origin:  # so that a robot does not take its own odometry's origin for the home
        frame = frame or DEFAULT_FRAME
    fence = _parse_fence(values, file, origin, directory, place / "fence")
    goals = {}
    for name, values in document.get("goals", {}).items():
        where = place / "goals" / name
        goals[name] = *_point(values, origin, where, height=ALTITUDE), float(values["height"])
        if not fence.holds(goals[name]):
            raise where.error(fence.describe_breach(goals[name]))
    for name, (latitude, longitude, altitude) in file.waypoints.items() if file else ():
        if (
            origin
            and len(goals) < MAX_GOALS
            and (point := origin.locate_nearby(latitude, longitude))
        ):
            goal = *point, altitude - origin.altitude
            if fence.holds(goal) and abs(goal[2]) <= ALTITUDE["maximum"]:
                goals.setdefault(name, goal)
    return Site(fence, origin, goals, frame)


def _describe_polygon(polygon: Polygon) -> Document:
    return {"corners": [{"x": x, "y": y} for x, y in polygon]}


def _point(values: Any, origin: Origin | None, place: Place, **more: Document) -> Point:
    check(values, mapping_schema(_DEGREES | _METRES | more), place)
    keys = _DEGREES if values.keys() & _DEGREES else _METRES
    check(values, mapping_schema(keys | more, [*keys, *more]), place)
    if keys is _METRES:
        return float(values["x"]), float(values["y"])
    return _convert_degrees(values["latitude"], values["longitude"], place, origin)


def _convert_degrees(
    latitude: float, longitude: float, source: Place, origin: Origin | None
) -> Point:
    if origin is None:
        raise source.error("a latitude and longitude need the `origin` of a site file")
    if (point := origin.locate_nearby(latitude, longitude)) is None:
        raise source.error(
            f"{latitude}, {longitude} is more than {MAX_EXTENT // 1000} km from the origin"
        )
    return point


def _read_file(values: Document, directory: Path | None, source: Place) -> FenceFile | None:
    """Check that `values` gives one kind of shape, and read its file if it names one."""
    keys = sorted(values.keys() & _SHAPE)
    if keys not in (["corners"], ["center", "radius"], ["file"]):
        found = ", ".join(keys) or "none"
        raise source.error(f"needs `corners`, or `center` and `radius`, or `file`; found {found}")
    if "file" not in values:
        return None
    if directory is None:
        raise (source / "file").error("is not allowed in a stored site")
    return read_fence_file(directory / Path(values["file"]).expanduser(), source / "file")


def _parse_shape(
    values: Document, is_inclusion: bool, origin: Origin | None, source: Place
) -> Polygon:
    if "center" in values:
        centre = _point(values["center"], origin, source / "center")
        return approximate_circle(centre, values["radius"], is_inclusion)
    source /= "corners"
    return make_polygon(
        [_point(v, origin, source / i) for i, v in enumerate(values["corners"])], source
    )


def _convert_shape(shape: Shape, origin: Origin | None) -> Polygon:
    points = [_convert_degrees(*vertex, origin) for vertex in shape.vertices]
    if shape.radius:
        return approximate_circle(points[0], shape.radius, shape.is_inclusion)
    polygon = make_polygon(points, shape.source)
    first = polygon.index(min(polygon))  # so that the file's winding and first vertex do not matter
    return polygon[first:] + polygon[:first]


def _parse_heights(values: Document, source: Place) -> tuple[float, float] | None:
    if not values.keys() & _HEIGHTS:
        return None
    check(values, {"required": list(_HEIGHTS)}, source)
    floor, ceiling = float(values["floor"]), float(values["ceiling"])
    if floor >= ceiling:
        raise (source / "floor").error(f"{floor:g} must be below the ceiling, {ceiling:g}")
    return floor, ceiling


def _parse_exclusion(
    values: Document, origin: Origin | None, directory: Path | None, source: Place
) -> list[Polygon]:
    """A file gives its exclusion zones, or its polygons if it marks none as such."""
    if not (file := _read_file(values, directory, source)):
        return [_parse_shape(values, False, origin, source)]
    if not file.shapes:
        raise (source / "file").error(f"{values['file']!r} has no polygon or circle")
    shapes = [shape for shape in file.shapes if not shape.is_inclusion] or file.shapes
    return [_convert_shape(shape._replace(is_inclusion=False), origin) for shape in shapes]


def _parse_fence(
    values: Document,
    file: FenceFile | None,
    origin: Origin | None,
    directory: Path | None,
    source: Place,
) -> Fence:
    if file:
        inclusions = [shape for shape in file.shapes if shape.is_inclusion]
        if len(inclusions) != 1:
            raise (source / "file").error(
                f"{values['file']!r} has {len(inclusions)} inclusion polygons and circles; "
                "draw exactly one as the fence"
            )
        corners = _convert_shape(inclusions[0], origin)
        zones = [_convert_shape(shape, origin) for shape in file.shapes if not shape.is_inclusion]
    else:
        corners, zones = _parse_shape(values, True, origin, source), []
    for index, zone in enumerate(values.get("exclusions", ())):
        zones += _parse_exclusion(zone, origin, directory, source / "exclusions" / index)
    if len(zones) > MAX_EXCLUSIONS:
        raise source.error(
            f"has {len(zones)} exclusion zones; the most allowed is {MAX_EXCLUSIONS}"
        )
    points = [point for polygon in (corners, *zones) for point in polygon]
    if len(points) > MAX_CORNERS:
        raise source.error(
            f"has {len(points)} corners with its exclusion zones, counting {MAX_WALLS} for each "
            f"circle; the most allowed is {MAX_CORNERS}"
        )
    if max(abs(value) for point in points for value in point) > MAX_EXTENT:
        raise source.error(
            f"has a circle that extends over {MAX_EXTENT // 1000} km from the origin"
        )
    return Fence(corners, _parse_heights(values, source), tuple(zones))
