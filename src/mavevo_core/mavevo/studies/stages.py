"""From one stage of a study file to a resolved stage."""

from collections import ChainMap
from typing import Any

from mavevo.catalogue import TASKS, optimizer_named, task_named, task_names
from mavevo.documents import Document
from mavevo.flight.architecture import ROTATIONS
from mavevo.layered import MAX_DEEP_UNITS, MAX_HIDDEN, MAX_LAYERS
from mavevo.optimizers.base import AskTell, Optimizer, Search
from mavevo.settings import Place, build, check, mapping_schema, properties_of
from mavevo.simulation.physics import FAST, SIMULATORS
from mavevo.simulation.venue import Venue
from mavevo.studies.curriculum import Ladder, parse_curriculum
from mavevo.studies.lesson import OWN, Fitness, Lesson
from mavevo.studies.model import UNLIMITED, Stage
from mavevo.task import SlowAssessment, Task
from mavevo.vehicles.fit import preset, usual_vehicle
from mavevo.vehicles.profile import Vehicle, load_vehicle, parse_vehicle

OPTIMIZER = {"type": ["string", "object"]}
_GENERATIONS = {"type": "integer", "minimum": 1, "maximum": 100_000_000}
STAGE_KEYS: dict[str, Document] = {
    "task": {},
    "vehicle": {"type": ["string", "object"]},
    "sim": {"enum": list(SIMULATORS)},
    "assessment": {"type": "object"},
    "generations": {
        **_GENERATIONS,
        **mapping_schema(dict.fromkeys(ROTATIONS, _GENERATIONS), required=ROTATIONS),
        "type": ["integer", "object"],
    },
    "total_steps": {"type": "integer", "minimum": 1, "maximum": 10**15},
    "target_success": {"type": "number", "minimum": 0, "maximum": 1},
    "inherit": {"enum": ["own", "best"]},
    "optimizer": OPTIMIZER,
    "hidden": {
        "type": ["integer", "array"],
        "minimum": 0,
        "maximum": MAX_HIDDEN,
        "maxItems": MAX_LAYERS,
        "items": {"type": "integer", "minimum": 1, "maximum": MAX_HIDDEN},
    },
    "sensors": {"type": "array", "minItems": 1, "items": {"type": "string"}},
    "join": {"type": "object", "maxProperties": 8, "additionalProperties": {"type": "array"}},
    "fitness": {"type": ["string", "object"]},
    "practice": {"type": "object"},
    "curriculum": {"type": "object"},
}


def optimizer_values(value: str | Document) -> Document:
    return {"name": value} if isinstance(value, str) else value


def parse_optimizer(task: type[Task], values: Document, place: Place) -> Optimizer:
    return build(_optimizer_kind(task, values, place), values, place, {"name": {}})


def task_kind(stage_name: str, values: Document, place: Place) -> type[Task]:
    if "task" not in values and stage_name not in task_names():
        any_task = dict(ChainMap(*map(properties_of, TASKS.values())))
        check(values, mapping_schema(any_task | STAGE_KEYS, required=["task"]), place)
    return task_named(values.get("task", stage_name), place / "task")


def parse_stage(
    name: str,
    kind: type[Task],
    values: Document,
    shared_optimizer: Document,
    place: Place,
    is_input: bool,
) -> Stage:
    check(values, {"properties": STAGE_KEYS}, place)
    task, venue = _task(kind, values, place)
    if is_input:
        task = task.completed(place)
    assessment = None
    if venue:
        assessment = build(SlowAssessment, values.get("assessment", {}), place / "assessment")
    elif "assessment" in values:
        raise (place / "assessment").error("belongs to the study, unless the stage has a `sim`")
    optimizer = _optimizer(kind, shared_optimizer, values.get("optimizer", {}), place / "optimizer")
    searching = isinstance(optimizer, Search)
    lesson = _lesson(task, searching, values, place)
    curriculum = None
    if "curriculum" in values:
        curriculum = parse_curriculum(values["curriculum"], lesson, place / "curriculum")
    if not isinstance(optimizer, AskTell):
        weighted = isinstance(curriculum, Ladder) and "fitness" in curriculum.start
        given = values | {"fitness": lesson.fitness or weighted}
        for key in filter(given.get, ["fitness", "hidden", "join", "sensors"]):
            raise (place / key).error("needs a fixed network, and so an optimizer such as sep-cma")
    unbudgeted = searching and not values.keys() & {"generations", "total_steps"}
    return Stage(
        name,
        task,
        optimizer,
        lesson,
        _generations(task, searching, values, place / "generations"),
        int(values.get("total_steps", UNLIMITED)),
        float(values.get("target_success", task.solved if unbudgeted else 0)),
        values.get("inherit", "own"),
        _hidden(values.get("hidden"), place / "hidden"),
        tuple(values.get("sensors", ())),
        {module: tuple(map(str, outputs)) for module, outputs in values.get("join", {}).items()},
        curriculum,
        venue,
        assessment,
    )


def _optimizer_kind(task: type[Task], values: Document, place: Place) -> type[Optimizer]:
    return optimizer_named(task.family, values.get("name", "auto"), place / "name")


def _optimizer(task: type[Task], shared: Document, value: Any, place: Place) -> Optimizer:
    """A stage keeps those of the study's settings that its own optimiser has too."""
    own = optimizer_values(value)
    known = properties_of(_optimizer_kind(task, shared | own, place)).keys() | {"name"}
    return parse_optimizer(task, {k: v for k, v in shared.items() if k in known} | own, place)


def _task(kind: type[Task], values: Document, place: Place) -> tuple[Task, Venue | None]:
    sim, vehicle = (
        values.get("sim", FAST),
        parse_stage_vehicle(values.get("vehicle"), place / "vehicle"),
    )
    if sim != FAST and kind.family != "flight":
        raise (place / "sim").error(
            "is for flight; a forager evolves in Gazebo by forage.launch.py sim:=gazebo evolve:=DIR"
        )
    if sim == "jsbsim":
        vehicle = vehicle or usual_vehicle(kind(), sim)
    if vehicle and kind.family not in ("flight", "forage"):
        raise (place / "vehicle").error(f"{kind.name} has none")
    if vehicle:
        scales = {key: values[key] for key in values.keys() & {"speed", "max_turn"}}
        values = preset(vehicle, build(kind, scales, place)) | values
    task = build(kind, values, place, STAGE_KEYS)
    return task, None if sim == FAST else Venue(sim, vehicle or usual_vehicle(task, sim))


def parse_stage_vehicle(value: str | Document | None, place: Place) -> Vehicle | None:
    if isinstance(value, dict):
        return parse_vehicle(value, place)
    return None if value is None else load_vehicle(value, place=place)


def _lesson(task: Task, searching: bool, values: Document, place: Place) -> Lesson:
    fitness, practice = task.shaping() if searching else ({}, {})
    if "episodes" in values:
        practice.pop("episodes", None)
    lesson = Lesson(
        task, Fitness.parse(task, values.get("fitness", fitness or OWN), place / "fitness")
    )
    practice = values.get("practice", practice)
    if "fitness" in practice:
        raise (place / "practice" / "fitness").error("belongs to the stage")
    return lesson.changed(practice, place / "practice") if practice else lesson


def _hidden(value: Any, place: Place) -> tuple[int, ...] | None:
    if not isinstance(value, list):
        return None if value is None else (int(value),) * bool(value)
    if len(value) > 1:
        check(value, {"items": {"maximum": MAX_DEEP_UNITS}}, place)
    return tuple(map(int, value))


def _generations(task: Task, searching: bool, values: Document, place: Place) -> tuple[int, ...]:
    match values.get("generations"):
        case None if "total_steps" in values:
            return (UNLIMITED,) * len(ROTATIONS)
        case None:
            return task.search_generations() if searching else task.paper_generations()
        case dict() if task.family != "flight":
            raise place.error("expected a whole number")
        case dict(by_axes):
            return tuple(int(by_axes[axis]) for axis in ROTATIONS)
        case count:
            return (int(count),) * len(ROTATIONS)
