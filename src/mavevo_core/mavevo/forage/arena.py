"""Arenas, and the files that describe them."""

from dataclasses import dataclass, field
from typing import Any

from mavevo import bundled
from mavevo.documents import Document, read_yaml
from mavevo.fence import Point
from mavevo.settings import VERSION, Place, check, check_version, mapping_schema

ARENA_VERSION = 1
MAX_BOXES = 64
MAX_CUBES = 256


def _pair(least: float) -> Document:
    number = {"type": "number", "minimum": least, "maximum": 10_000}
    return {"type": "array", "minItems": 2, "maxItems": 2, "items": number}


_BOX = mapping_schema({"centre": _pair(0), "size": _pair(0.1)}, required=["centre", "size"])
_ARENA = mapping_schema(
    {
        "version": VERSION,
        "name": {"type": "string", "maxLength": 255},
        "size": _pair(1),
        "boxes": {"type": "array", "maxItems": MAX_BOXES, "items": _BOX},
        "cubes": {"type": "integer", "minimum": 1, "maximum": MAX_CUBES},
        "first_cubes": {"type": "array", "maxItems": MAX_CUBES, "items": _pair(0)},
        "start": _pair(0),
        "heading": {"type": "number", "minimum": -360, "maximum": 360},
    }
)


@dataclass(frozen=True)
class Arena:
    name: str = field(default="empty", compare=False)
    size: Point = (500.0, 500.0)
    boxes: tuple[tuple[Point, Point], ...] = ()  # each one's centre and size
    cubes: int = 10
    first_cubes: tuple[Point, ...] = ()  # the rest start where the sequence puts them
    start: Point = (250.0, 250.0)  # of the first robot
    heading: float = 0.0  # degrees to the left of +x

    @staticmethod
    def parse(value: Any, place: Place) -> "Arena":
        """From a bundled arena's name, a file's path, or a mapping like a file's."""
        check(value, {"type": ["string", "object"]}, place)
        name = "custom"
        if isinstance(value, str):
            path = bundled.named(value, bundled.arenas(), place)
            name, value, place = path.stem.lower(), read_yaml(path), Place(str(path))
        check_version(value, ARENA_VERSION, place)
        check(value, _ARENA, place)
        width, height = size = _point(value.get("size", Arena.size))
        arena = Arena(
            name=value.get("name", name),
            size=size,
            boxes=tuple((_point(b["centre"]), _point(b["size"])) for b in value.get("boxes", [])),
            cubes=int(value.get("cubes", Arena.cubes)),
            first_cubes=tuple(map(_point, value.get("first_cubes", []))),
            start=_point(value.get("start", (width / 2, height / 2))),
            heading=float(value.get("heading", Arena.heading)),
        )
        if len(arena.first_cubes) > arena.cubes:
            raise (place / "first_cubes").error(f"lists more than the {arena.cubes} cubes")
        for index, ((x, y), _) in enumerate(arena.boxes):
            if x > width or y > height:
                raise (place / "boxes" / index / "centre").error("is outside the arena")
        return arena

    def document(self) -> Document:
        return {
            "name": self.name,
            "size": list(self.size),
            "boxes": [{"centre": list(centre), "size": list(size)} for centre, size in self.boxes],
            "cubes": self.cubes,
            "first_cubes": list(map(list, self.first_cubes)),
            "start": list(self.start),
            "heading": self.heading,
        }


def _point(pair: Any) -> Point:
    return float(pair[0]), float(pair[1])
