"""From a study file to a resolved study."""

from os import PathLike
from pathlib import Path
from typing import Any

from mavevo import bundled, graph
from mavevo.documents import Document, read_yaml, tidy
from mavevo.families import family_of
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.generational.course import sensor_names
from mavevo.layered import MAX_HIDDEN, MAX_SIZE
from mavevo.optimizers.base import AskTell, Search
from mavevo.settings import (
    VERSION,
    Place,
    build,
    check,
    check_version,
    choose,
    mapping_schema,
)
from mavevo.studies.model import EVOLVED, STUDY_VERSION, UNLIMITED, Cell, Stage, Study
from mavevo.studies.overrides import Overrides, apply_overrides
from mavevo.studies.paths import anchor_paths
from mavevo.studies.stages import (
    OPTIMIZER,
    optimizer_values,
    parse_optimizer,
    parse_stage,
    task_kind,
)
from mavevo.studies.unused_settings import check_study_settings
from mavevo.task import Task

MAX_CELLS = 2000
MAX_GENOMES = 300_000  # of one cell: replicates times population

_NAME = {
    "pattern": r"^[a-z0-9][a-z0-9_-]{0,23}(?![\s\S])",
    "description": "a name of at most 24 letters, digits, '-' and '_'",
}
_NAMED = {"type": "object", "minProperties": 1, "maxProperties": 100, "propertyNames": _NAME}
STUDY_KEYS: dict[str, Document] = {
    "version": VERSION,
    "title": {"type": ["string", "number"], "maxLength": 200},
    "seed": {"type": "integer", "minimum": 0, "maximum": 2**63 - 1},
    "replicates": {"type": "integer", "minimum": 1, "maximum": 1000},
    "architectures": {
        "type": ["array", "integer"],
        "minItems": 1,
        "uniqueItems": True,
        "items": {"type": "integer"},
    },
    "start_from": {"type": "string"},
    "optimizer": OPTIMIZER,
    "assessment": {"type": "object"},
    "stages": {**_NAMED, "additionalProperties": {"type": "object"}},
    "comparisons": {
        "type": "array",
        "maxItems": 500,
        "uniqueItems": True,
        "items": {"type": "array", "minItems": 2, "maxItems": 2, "uniqueItems": True},
    },
    "treatments": {
        **_NAMED,
        "additionalProperties": {"type": "array", "minItems": 1, "maxItems": 8},
    },
}


def load_study(
    study: str | PathLike[str] | Document, overrides: Overrides = (), seed: int | None = None
) -> Study:
    """Reads a file, `bundled:NAME` or a mapping like a file's, and applies the overrides."""
    if isinstance(study, dict):
        place, original = Place("study"), tidy(study, "study")
    else:
        path = bundled.locate(study, bundled.studies())
        place, original = Place(str(path)), read_yaml(path)
        check(original, {"type": "object"}, place)
        original = anchor_paths(original, path.parent)
    document = apply_overrides(original, overrides)
    if overrides:
        place = Place(f"{place.source} (with overrides)")
    if seed is not None:
        if document.get("seed") not in (original.get("seed"), seed):
            raise Place("seed").error(f"{seed} contradicts --set seed={document['seed']}")
        document["seed"] = tidy(seed, "seed")
        check(document["seed"], STUDY_KEYS["seed"], Place("seed"))
    resolved = resolve(document, place, is_input=True)
    check_study_settings(resolved, document, original, place)
    for cell in resolved.cells.values():  # not in `resolve`, which must open every stored run
        if (size := family_of(resolved).course(cell).network.size) > MAX_SIZE:
            cause = f"the network has {size:,} weights, and the most allowed is {MAX_SIZE:,}"
            raise (place / "stages" / cell.stage.name).error(cause)
    return resolved


def resolve(document: Any, place: Place, is_input: bool = False) -> Study:
    """Check `document` and fill in its defaults.

    Only with `is_input`, for a study that the user asks to run, is an environment created.
    """
    check_version(document, STUDY_VERSION, place)
    for key in document.keys() & {"generations", "total_steps", "target_success"}:
        raise (place / key).error(f"belongs to a stage; stages.*.{key} sets it for all of them")
    check(document, mapping_schema(STUDY_KEYS, required=["stages"]), place)
    kinds = {n: task_kind(n, v, place / "stages" / n) for n, v in document["stages"].items()}
    first = next(iter(kinds.values()))
    for name, kind in kinds.items():
        if kind.family != first.family:
            cause = f"{kind.name} and {first.name} cannot be in one study"
            raise (place / "stages" / name / "task").error(cause)
    shared_optimizer = optimizer_values(document.get("optimizer", {}))
    parse_optimizer(first, shared_optimizer, place / "optimizer")
    stages = {
        name: parse_stage(
            name, kinds[name], values, shared_optimizer, place / "stages" / name, is_input
        )
        for name, values in document["stages"].items()
    }
    treatments = _treatments(document.get("treatments"), stages, place)
    for name, stage in stages.items():
        for module in stage.join:
            if choose(stages, module, place / "stages" / name / "join").join:
                raise (place / "stages" / name / "join" / module).error("has modules of its own")
    searching = any(isinstance(stage.optimizer, Search) for stage in stages.values())
    assessment = first.search_assessment if searching else first.assessment
    earlier = document.get("start_from")
    study = Study(
        title=str(document.get("title", "")),
        seed=int(document.get("seed", 1)),
        replicates=int(document.get("replicates", 10)),
        architectures=_architectures(first, document.get("architectures"), place / "architectures"),
        start_from=str(Path(earlier).expanduser().resolve()) if earlier else None,
        assessment=build(assessment, document.get("assessment", {}), place / "assessment"),
        stages=stages,
        treatments=treatments,
        comparisons=_comparisons(
            document.get("comparisons", []), treatments, place / "comparisons"
        ),
    )
    _check_whole(study, place)
    return study


def _architectures(task: type[Task], value: Any, place: Place) -> tuple[int, ...]:
    if task.family != "flight":
        if value is not None:
            raise place.error(f"{task.name} has none; they are for flight")
        return (EVOLVED,)
    numbers = tuple(
        map(int, value if isinstance(value, list) else [10 if value is None else value])
    )
    for number in numbers:
        if number not in ARCHITECTURES:
            raise place.error(f"{number} is not from 1 to {len(ARCHITECTURES)}")
    return numbers


def _treatments(
    values: Document | None, stages: dict[str, Stage], place: Place
) -> dict[str, tuple[str, ...]]:
    if values is None:
        if len(stages) > 1:
            raise (place / "treatments").error("missing; list the stages that each one runs")
        return {name: (name,) for name in stages}
    return {
        name: tuple(choose(stages, str(stage), place / "treatments" / name).name for stage in path)
        for name, path in values.items()
    }


def _comparisons(
    pairs: list[list[Any]], treatments: dict[str, tuple[str, ...]], place: Place
) -> tuple[tuple[str, str], ...]:
    for index, pair in enumerate(pairs):
        first, second = (choose(treatments, str(name), place / index) for name in pair)
        if first == second:
            raise (place / index).error("both treatments run the same stages")
    return tuple((str(first), str(second)) for first, second in pairs)


def _check_network(cell: Cell, place: Place) -> None:
    if cell.stage.join and not cell.parent:
        raise (place / "join").error("no stage comes before this one, for the modules to join")
    if cell.parent and (fault := cell.cannot_inherit(*cell.sources)):
        raise (place / fault[0]).error(fault[1])
    if cell.study.family == "forage":
        check(cell.hidden + sum(cell.deeper), {"maximum": graph.MAX_HIDDEN}, place / "hidden")
    check(cell.hidden, {"maximum": MAX_HIDDEN}, place / "hidden")
    if not isinstance(cell.stage.optimizer, AskTell):
        return
    course = family_of(cell.study).course(cell)
    if cause := cell.stage.optimizer.unsuited(course.network):
        raise (place / "optimizer").error(cause)
    blank = course.blank()
    known = dict.fromkeys(name for each in blank.inputs for name in sensor_names(each))
    check(list(cell.stage.sensors), {"items": {"enum": list(known)}}, place / "sensors")
    free = blank.outputs
    for module, outputs in cell.stage.join.items():
        for output in outputs:
            check(output, {"enum": free}, place / "join" / module)
            free.remove(output)


def _check_whole(study: Study, place: Place) -> None:
    if len(study.cells) > MAX_CELLS:
        raise place.error(f"has {len(study.cells)} cells; the most allowed is {MAX_CELLS}")
    for cell in study.cells.values():
        _check_network(cell, place / "stages" / cell.stage.name)
        if cell.parent and cell.stage.total_steps <= cell.parent.stage.total_steps < UNLIMITED:
            raise (place / "stages" / cell.stage.name / "total_steps").error(
                f"counts earlier stages too, so it must exceed that of {cell.parent.stage.name}"
            )
    for name, stage in study.stages.items():
        if study.replicates * stage.optimizer.population > MAX_GENOMES:
            raise (place / "replicates").error(f"times population is more than {MAX_GENOMES:,}")
        if not any(cell.stage is stage for cell in study.cells.values()):
            raise (place / "stages" / name).error("no treatment runs this stage")
        follows = study.start_from or any(name in path[1:] for path in study.treatments.values())
        if stage.inherit == "best" and not follows:
            raise (place / "stages" / name / "inherit").error("no stage comes before this one")
