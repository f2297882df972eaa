"""The paths in a study document, and their conversion between base directories."""

import copy
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mavevo import bundled
from mavevo.documents import Document


def anchor_paths(document: Any, directory: Path) -> Any:
    """Return a copy of the unchecked `document` with its relative paths joined to `directory`."""
    document = _map_paths(document, lambda path: str(directory / Path(path).expanduser()))
    for stage in _iterate_stages(document):
        for key, shipped in ("arena", bundled.arenas), ("vehicle", bundled.vehicles):
            if isinstance(stage.get(key), str):
                stage[key] = str(bundled.resolve(stage[key], shipped(), directory))
    return document


def relativize_paths(document: Document, directory: Path) -> Document:
    """Return a copy of the resolved `document` with its paths relative to `directory`."""
    return _map_paths(document, lambda path: os.path.relpath(path, directory.resolve()))


def strip_directories(document: Document) -> Document:
    """Return a copy of the resolved `document` with only the last component of each path."""
    return _map_paths(document, lambda path: Path(path).name)


def _map_paths[T](document: T, convert_path: Callable[[str], str]) -> T:
    """Return a copy with `convert_path` applied to `start_from` and to each `FILE.py:NAME`."""
    document = copy.deepcopy(document)
    entries: list[tuple[Any, str]] = [(document, "start_from")]
    for stage in _iterate_stages(document):
        entries += [(stage.get("fitness"), "function"), (stage.get("curriculum"), "callback")]
    for mapping, key in entries:
        if isinstance(mapping, dict) and isinstance(mapping.get(key), str):
            mapping[key] = convert_path(mapping[key])
    return document


def _iterate_stages(document: Any) -> Iterator[Document]:
    stages = document.get("stages") if isinstance(document, dict) else None
    if isinstance(stages, dict):
        yield from (stage for stage in stages.values() if isinstance(stage, dict))
