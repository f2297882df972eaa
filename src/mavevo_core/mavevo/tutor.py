"""Advances replicates under a curriculum, a generation at a time, whatever their optimiser."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from mavevo.documents import tidy
from mavevo.errors import InputError
from mavevo.replicate import Replicate
from mavevo.settings import Place
from mavevo.studies.curriculum import Report
from mavevo.studies.lesson import Lesson
from mavevo.studies.model import Cell

NOTES = "curriculum"  # in a replicate's state: its `memory` and `changes`, as JSON
MAX_NOTES = 1024 * 1024


def tutor(
    cell: Cell,
    replicates: list[Replicate],
    seconds: float,
    generation: Callable[[list[Replicate], Lesson], list[Replicate]],
) -> list[Replicate]:
    deadline, place = time.monotonic() + seconds, Place(f"stages.{cell.stage.name}.curriculum")
    notes = {
        r.number: r.state[NOTES].tobytes() if NOTES in r.state else _consult(cell, b"{}", Report())
        for r in replicates
    }
    latest = {r.number: replace(r, state=without_notes(r.state)) for r in replicates}
    histories: dict[int, list[Any]] = {number: [] for number in latest}
    while True:
        classes: dict[Lesson, list[Replicate]] = {}
        for number, replicate in latest.items():
            noted = json.loads(notes[number])
            lesson = _lesson(cell.stage.lesson, json.dumps(noted["changes"]), noted["fresh"], place)
            classes.setdefault(lesson, []).append(replicate)
        for lesson, pupils in classes.items():
            for r in generation(pupils, lesson):
                (row,) = r.history[["mean_success", "mean_fitness"]].tolist()
                notes[r.number] = _consult(
                    cell, notes[r.number], Report(r.generation, r.total_steps, *row)
                )
                latest[r.number] = r
                histories[r.number].append(r.history)
        if time.monotonic() >= deadline or any(map(cell.has_finished, latest.values())):
            break
    return [
        replace(
            r,
            state={**r.state, NOTES: np.frombuffer(notes[number], np.uint8)},
            history=np.concatenate(histories[number]),
        )
        for number, r in latest.items()
    ]


def without_notes(state: dict[str, Any]) -> dict[str, Any]:
    return {name: array for name, array in state.items() if name != NOTES}


def _consult(cell: Cell, notes: bytes, report: Report) -> bytes:
    """The memory passes through JSON at every call, so that a resumed run sees just the same."""
    assert cell.stage.curriculum
    source, before = f"stages.{cell.stage.name}.curriculum", json.loads(notes)
    memory = before.get("memory", {})
    changes = tidy(cell.stage.curriculum(memory, report), source, "task")
    after = {"memory": memory, "changes": changes, "fresh": changes != before.get("changes")}
    try:
        text = json.dumps(after, allow_nan=False, default=lambda array: array.tolist()).encode()
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"{source}: the state must be finite numbers, text, lists and dicts"
        ) from None
    if len(text) > MAX_NOTES:
        raise InputError(f"{source}: the state is over the limit of {MAX_NOTES // 1024} KiB")
    return text


@lru_cache(maxsize=256)
def _lesson(usual: Lesson, changes: str, fresh: bool, place: Place) -> Lesson:
    return replace(usual.changed(json.loads(changes), place), fresh=fresh)
