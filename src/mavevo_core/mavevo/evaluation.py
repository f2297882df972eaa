"""Scores a controller on fresh episodes."""

import dataclasses
import time
from collections.abc import Collection

from mavevo.catalogue import task_named
from mavevo.controller import Controller
from mavevo.documents import Document
from mavevo.flight.controller import FlightController
from mavevo.gym.task import GymTask
from mavevo.settings import Place, build, check
from mavevo.simulation.physics import FAST
from mavevo.simulation.venue import Trial, Venue
from mavevo.streams import stream
from mavevo.studies.overrides import Overrides, apply_overrides, parse_overrides
from mavevo.task import Task
from mavevo.user_modules import find_untrusted_module
from mavevo.vehicles.fit import list_replaced_settings

MAX_EPISODES = 10_000_000
_TRAINING_SETTINGS = {
    "episodes": "it counts the episodes of one genome in training; use --episodes",
    "cube_sequence": "every episode has a new world; use --seed",
}


def retarget(task: Task, name: str | None, overrides: Overrides) -> Task:
    """The named task, keeping whichever of its settings `task` has changed from the defaults."""
    kind = task_named((name or task.name).lower(), Place("task"))
    if kind.family != task.family:
        raise Place("task").error(f"a {task.name} controller cannot do {kind.name}")
    defaults, known = type(task)().document(), {field.name for field in dataclasses.fields(kind)}
    kept = {k: value for k, value in task.document().items() if k in known and value != defaults[k]}
    return build(kind, apply_overrides(kept, overrides, "task."), Place(kind.name))


def override_task(
    controller: Controller,
    task: Task,
    overrides: Overrides,
    trusted_modules: Collection[str],
    source: str,
    venue: Venue | None,
) -> Task:
    """Return `task` with `overrides`, ready to score `controller` on in `venue`.

    Raise `InputError` if an override has no effect on an evaluation, or if the task would import
    a module that is named neither in `overrides` nor in `trusted_modules`. `source` names the
    controller in that error.
    """
    stored_modules = {*task.list_modules()}
    task, place = retarget(task, None, overrides), Place(task.name)
    values = dict(parse_overrides(overrides, "task."))
    unused = task.list_unused_settings() | _TRAINING_SETTINGS
    if isinstance(controller, FlightController):
        unused |= controller.architecture.list_unused_settings()
    if venue:
        unused |= list_replaced_settings(venue.vehicle, task)
    for key in values.keys() & unused.keys():
        raise Place(f"--set {key}").error(f"{values[key]!r} has no effect: {unused[key]}")
    for name in {*trusted_modules} - stored_modules:
        raise Place("--trust-module").error(f"the controller does not name the module {name!r}")
    if "env" in values:
        stored_modules.discard(values["env"].partition(":")[0])
    if module := find_untrusted_module(stored_modules & {*task.list_modules()}, trusted_modules):
        raise Place(source, ("task", "env")).error(
            f"{task.label()!r} would import the module {module!r}, which runs its code; "
            f"if you trust it, pass --trust-module {module}"
        )
    if isinstance(task, GymTask) and "env" in values and "goal" not in values:
        # The stored goal is another environment's.
        return dataclasses.replace(task, goal=GymTask.goal).completed(place)
    return task


def evaluation_key(seed: int) -> int:
    return stream(int(seed), "evaluate")


def score(
    controller: Controller, episodes: int, seed: int, threads: int, venue: Venue | None = None
) -> Document:
    """In the fast simulator, unless a `venue` is given."""
    check(episodes, {"type": "integer", "minimum": 1, "maximum": MAX_EPISODES}, Place("episodes"))
    check(seed, {"type": "integer", "minimum": 0}, Place("seed"))
    asked = {"task": controller.task.name, "episodes": int(episodes), "seed": int(seed)}
    started = time.perf_counter()
    if venue:
        trials = [Trial(controller, evaluation_key(seed), n) for n in range(int(episodes))]
        found = controller.summarise(venue.run(trials, threads))
        asked |= {"sim": venue.simulator, "vehicle": venue.vehicle.name}
    else:
        found = controller.score(evaluation_key(seed), int(episodes), threads)
    return {"sim": FAST, **asked, **found, "seconds": time.perf_counter() - started}
