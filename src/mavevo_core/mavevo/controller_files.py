"""Opens a controller file of any family."""

import hashlib
from os import PathLike
from typing import Any

from mavevo import bundled
from mavevo.catalogue import task_named
from mavevo.controller import CONTROLLER_VERSION, FILE_SCHEMA, Controller
from mavevo.documents import parse_json, read_json
from mavevo.families import FAMILIES
from mavevo.settings import (
    Place,
    build,
    check,
    check_version,
    mapping_schema,
    properties_of,
)

BEST_FILE, CHAMPION_FILE = "best.json", "champion.json"  # in the folders of a run and of a cell


def load_controller(name: str | PathLike[str]) -> Controller:
    """Reads a file, a run's or cell's best, or `bundled:TASK`, and runs its checks."""
    path = bundled.locate(name, bundled.controllers())
    if path.is_dir():
        if not (
            found := [path / file for file in (BEST_FILE, CHAMPION_FILE) if (path / file).exists()]
        ):
            raise Place(str(path)).error(
                f"has no {BEST_FILE}; for a stopped run, `mavevo report` writes it"
            )
        path = found[0]
    return _controller(read_json(path), Place(str(path)))


def parse_controller(text: str, source: str) -> Controller:
    """From the text of a file."""
    return _controller(parse_json(text.encode(), source), Place(source))


def genome_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _controller(document: Any, place: Place) -> Controller:
    check_version(document, CONTROLLER_VERSION, place)
    check(document, FILE_SCHEMA, place)

    task_kind = task_named(document["task"]["name"], place / "task" / "name")
    kind = FAMILIES[task_kind.family].controller
    scales = {name: properties_of(task_kind)[name] for name in kind.encoding_settings}
    check(
        document["encoding"], mapping_schema({"kind": {}, **scales}, ["kind"]), place / "encoding"
    )
    given = {name: value for name, value in document["encoding"].items() if name in scales}
    task = build(task_kind, {**document["task"], **given}, place / "task", {"name": {}})
    controller = kind.parse(task, document, place)
    controller.run_checks(document.get("checks", []), place / "checks")
    return controller
