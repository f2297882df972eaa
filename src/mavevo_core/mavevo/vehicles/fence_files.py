"""Reads the fences that ground stations save. Coordinates stay in degrees."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from mavevo.documents import Document, read_json, read_text
from mavevo.settings import Place, Triple, check, check_version

LATITUDE = {"type": "number", "minimum": -85, "maximum": 85}
LONGITUDE = {"type": "number", "minimum": -180, "maximum": 180}
RADIUS = {"type": "number", "minimum": 0.01, "maximum": 20_000}
ALTITUDE: Document = {"type": "number", "minimum": -10_000, "maximum": 10_000}
_MAX_BYTES = 256 * 1024
_WAYPOINT_HEADER = "QGC WPL 110"
_WAYPOINT_COLUMNS = 12
# Values of MAV_CMD and MAV_FRAME.
_NAV_WAYPOINT, _RETURN_POINT = 16, 5000
_INCLUSION_VERTEX, _EXCLUSION_VERTEX, _INCLUSION_CIRCLE, _EXCLUSION_CIRCLE = range(5001, 5005)
_ABOVE_SEA_LEVEL, _ABOVE_HOME = 0, 3


class Coordinate(NamedTuple):
    latitude: float
    longitude: float
    source: Place


class Shape(NamedTuple):
    is_inclusion: bool
    vertices: list[Coordinate]  # a circle has only its centre
    radius: float | None  # in metres, for a circle
    source: Place


@dataclass(frozen=True)
class FenceFile:
    shapes: list[Shape]
    home: Triple | None = None  # latitude, longitude and altitude above mean sea level
    waypoints: dict[str, Triple] = field(default_factory=dict)  # in the same coordinates


def is_fence_file(path: Path) -> bool:
    return path.suffix.lower() in _READERS


def read_fence_file(path: Path, source: Place) -> FenceFile:
    """Read `path` in the format of its suffix. `source` is the setting that names it."""
    if not is_fence_file(path):
        raise source.error(f"{path.name!r} must end in one of {', '.join(_READERS)}")
    if not path.is_file():
        raise source.error(f"{path} is not a file")
    return _READERS[path.suffix.lower()](path)


def _parse_coordinate(values: Any, source: Place) -> Coordinate:
    check(values, {"type": "array", "minItems": 2, "maxItems": 3}, source)
    check(values[0], LATITUDE, source / "latitude")
    check(values[1], LONGITUDE, source / "longitude")
    return Coordinate(float(values[0]), float(values[1]), source)


def _parse_position(values: Any, source: Place) -> Triple | None:
    """Return None for latitude and longitude 0, which ground stations write for an unset one."""
    check(values, {"type": "array", "minItems": 3}, source)
    latitude, longitude, _ = _parse_coordinate(values, source)
    check(values[2], ALTITUDE, source / "altitude")
    return (latitude, longitude, float(values[2])) if latitude or longitude else None


def _make_object_schema(**properties: Document) -> Document:
    return {"type": "object", "required": list(properties), "properties": properties}


def _read_plan(path: Path) -> FenceFile:
    """Read a QGroundControl plan. `read_json` gives its keys in lower case."""
    plan, source = read_json(path), Place(str(path))
    check_version(plan, 1, source)
    check(
        plan, _make_object_schema(filetype={"enum": ["plan"]}, geofence={"type": "object"}), source
    )
    mission_schema = {"type": "object", "properties": {"items": {"type": "array"}}}
    check(mission := plan.get("mission", {}), mission_schema, source / "mission")
    home = None
    if "plannedhomeposition" in mission:
        home = _parse_position(
            mission["plannedhomeposition"], source / "mission" / "plannedhomeposition"
        )
    shapes = list(_parse_plan_shapes(plan["geofence"], home, source / "geofence"))
    items = mission.get("items", [])
    return FenceFile(
        shapes, home, dict(_parse_plan_waypoints(items, home, source / "mission" / "items"))
    )


def _parse_plan_shapes(geofence: Document, home: Triple | None, source: Place) -> Iterator[Shape]:
    check_version(geofence, 2, source)
    if geofence.get("version") == 1:  # one polygon, as older releases wrote it
        check(geofence, _make_object_schema(polygon={"type": "array"}), source)
        if geofence["polygon"]:
            yield _parse_plan_polygon({**geofence, "inclusion": True}, source)
        return
    check(
        geofence,
        {"properties": {key: {"type": "array"} for key in ("polygons", "circles")}},
        source,
    )
    for index, values in enumerate(geofence.get("polygons", [])):
        yield _parse_plan_polygon(values, source / "polygons" / index)
    for index, values in enumerate(geofence.get("circles", [])):
        item = source / "circles" / index
        circle_schema = _make_object_schema(center={}, radius=RADIUS)
        check(
            values, _make_object_schema(inclusion={"type": "boolean"}, circle=circle_schema), item
        )
        centre = values["circle"]["center"]
        if values.get("homecentered"):  # its stored centre is not the one that applies
            if home is None:
                raise (item / "homecentered").error("needs the plan's plannedHomePosition")
            centre = list(home)
        vertices = [_parse_coordinate(centre, item / "circle" / "center")]
        yield Shape(values["inclusion"], vertices, values["circle"]["radius"], item)


def _parse_plan_polygon(values: Any, source: Place) -> Shape:
    check(
        values,
        _make_object_schema(inclusion={"type": "boolean"}, polygon={"type": "array"}),
        source,
    )
    vertices = [
        _parse_coordinate(v, source / "polygon" / i) for i, v in enumerate(values["polygon"])
    ]
    return Shape(values["inclusion"], vertices, None, source)


def _parse_plan_waypoints(
    items: list[Any], home: Triple | None, source: Place
) -> Iterator[tuple[str, Triple]]:
    """Yield the plain waypoints whose altitude is known, named by their number in the plan."""
    for index, item in enumerate(items):
        check(item, {"type": "object"}, source / index)
        frames = (_ABOVE_SEA_LEVEL, _ABOVE_HOME) if home else (_ABOVE_SEA_LEVEL,)
        if item.get("command") != _NAV_WAYPOINT or item.get("frame") not in frames:
            continue
        check(item, _make_object_schema(params={"type": "array"}), source / index)
        values, item_source = item.get("coordinate", item["params"][4:]), source / index / "params"
        if position := _parse_position(values, item_source):
            latitude, longitude, altitude = position
            altitude += home[2] if home and item["frame"] == _ABOVE_HOME else 0
            yield f"wp{item.get('dojumpid', index + 1)}", (latitude, longitude, altitude)


def _read_rows(
    path: Path, column_count: int, header: str = ""
) -> Iterator[tuple[list[float], Place]]:
    """Yield the numbers on each line of a Mission Planner file, skipping comments."""
    for number, line in enumerate(read_text(path, _MAX_BYTES).splitlines(), 1):
        source, words = Place(f"{path}: line {number}"), line.partition("#")[0].split()
        if not words:
            continue
        if header:
            if " ".join(words).upper() != header:
                raise source.error(f"expected {header!r}, found {line[:60]!r}")
            header = ""
            continue
        text = " ".join(words)
        # Mission Planner writes the decimal separator of the computer's locale.
        has_decimal_commas = len(words) == column_count and "." not in text and ", " not in text
        try:
            values = list(map(float, text.replace(",", "." if has_decimal_commas else " ").split()))
        except ValueError:
            values = []
        if len(values) != column_count or not all(map(math.isfinite, values)):
            raise source.error(f"expected {column_count} finite numbers, found {line[:200]!r}")
        yield values, source


def _read_polygon(path: Path) -> FenceFile:
    vertices = [_parse_coordinate(values, source) for values, source in _read_rows(path, 2)]
    return FenceFile([Shape(True, vertices, None, Place(str(path)))])


def _read_legacy_fence(path: Path) -> FenceFile:
    """Read a .fen file, whose first coordinate is the return point and not a vertex."""
    (shape,) = _read_polygon(path).shapes
    if (
        len(shape.vertices) > 1
        and shape.vertices[0][:2] == shape.vertices[-1][:2] != shape.vertices[1][:2]
    ):
        cause = "must be the return point, but the last line repeats it; name a bare polygon .poly"
        raise shape.vertices[0].source.error(cause)
    return FenceFile([shape._replace(vertices=shape.vertices[1:])])


def _read_waypoints(path: Path) -> FenceFile:
    """Read fence items. `param1` is a polygon's vertex count, or a circle's radius."""
    rows, shapes, home = _read_rows(path, _WAYPOINT_COLUMNS, _WAYPOINT_HEADER), [], None
    for row, source in rows:
        index, command, param1 = row[0], row[3], row[4]
        if index == 0 and command == _NAV_WAYPOINT:
            home = _parse_position(row[8:11], source)
        elif command in (_INCLUSION_CIRCLE, _EXCLUSION_CIRCLE):
            check(param1, RADIUS, source / "param1")
            centre = _parse_coordinate(row[8:10], source)
            shapes.append(Shape(command == _INCLUSION_CIRCLE, [centre], param1, source))
        elif command in (_INCLUSION_VERTEX, _EXCLUSION_VERTEX):
            check(param1, {"type": "integer", "minimum": 3, "maximum": 10_000}, source / "param1")
            group = [(row, source), *islice(rows, int(param1) - 1)]
            vertices = [_parse_coordinate(r[8:10], s) for r, s in group if r[3:5] == row[3:5]]
            if len(vertices) != param1:
                cause = f"is {param1:g}, but the polygon has {len(vertices)} consecutive vertices"
                raise (source / "param1").error(cause)
            shapes.append(Shape(command == _INCLUSION_VERTEX, vertices, None, source))
        elif command != _RETURN_POINT:
            cause = (
                f"{command:g} is not a fence item (5000 to 5004); save the fence, not the mission"
            )
            raise (source / "command").error(cause)
    return FenceFile(shapes, home)


_READERS = {
    ".plan": _read_plan,
    ".waypoints": _read_waypoints,
    ".txt": _read_waypoints,
    ".fen": _read_legacy_fence,
    ".poly": _read_polygon,
}
