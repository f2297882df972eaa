"""Refuses a setting that has no effect on the study that gives it.

A setting may always have its default. A resolved stage, as in a run's study.yaml, lists every
setting, so there only those that an override changes are checked.
"""

from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from typing import Any

from mavevo.catalogue import optimizer_named
from mavevo.documents import Document
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.forage.task import Forage
from mavevo.optimizers.base import AskTell
from mavevo.optimizers.gaussian import Gaussian
from mavevo.optimizers.mu_plus_one import MuPlusOne
from mavevo.settings import Place, Settings
from mavevo.studies.curriculum import Callback
from mavevo.studies.model import Stage, Study
from mavevo.studies.stages import optimizer_values, parse_stage_vehicle
from mavevo.task import SCREENING_EPISODES, Assessment
from mavevo.vehicles.fit import list_replaced_settings, preset

# For each family, settings that every resolved stage has and a hand-written one seldom has.
_RESOLVED_KEYS = (
    {"energy", "volume", "speed", "max_turn", "distance_scale", "distance_bin"},
    {"arena", "robots", "ticks", "cube_sequence", "red_range", "activation_gain"},
    {"env", "env_options", "max_steps", "goal", "inputs", "outputs"},
)

type Unused = Iterator[tuple[tuple[str, ...], Any, str]]  # each key's path, value and reason


def check_study_settings(
    study: Study, document: Document, original: Document, place: Place
) -> None:
    """Raise `InputError` for the first setting in `document` that has no effect on `study`.

    `original` is `document` before its overrides.
    """
    unused, is_resolved_study = [], False
    for name, stage in study.stages.items():
        values = document["stages"][name]
        resolved_values = _get_value(original, ("stages", name))
        if _is_resolved(resolved_values):
            is_resolved_study = True
        else:
            resolved_values = {}
        unused += [
            (("stages", name, *path), value, reason)
            for path, value, reason in _find_in_stage(study, stage, values, resolved_values, place)
            if value != _get_value(resolved_values, path)
        ]
    unused += [
        (path, value, reason)
        for path, value, reason in _find_in_study(study, document, original, place)
        if not (
            is_resolved_study and path[0] == "assessment" and value == _get_value(original, path)
        )
    ]
    for path, value, reason in unused:
        raise Place(place.source, (*place.path, *path)).error(f"{value!r} has no effect: {reason}")


def list_unused_task_settings(study: Study, stage: Stage) -> dict[str, str]:
    """Return the task settings that none of the episodes of `stage` read, each with the reason."""
    unused: dict[str, str] = {}
    if not isinstance(stage.curriculum, Callback):  # a callback can turn on any setting
        unused |= _intersect([task.list_unused_settings() for task in stage.list_tasks()])
    if study.family == "flight":
        unused |= _intersect([ARCHITECTURES[n].list_unused_settings() for n in study.architectures])
    if stage.venue:
        unused |= list_replaced_settings(stage.venue.vehicle, stage.task)
    if not isinstance(stage.optimizer, AskTell):
        unused["episodes"] = "online evolution evaluates each genome once, for `ticks`"
    elif isinstance(stage.task, Forage):
        unused["cube_sequence"] = f"{stage.optimizer.name} draws a new world for every episode"
    return unused


def list_unused_optimizer_settings(study: Study, stage: Stage) -> dict[str, str]:
    """Return the optimiser settings that `stage` does not read, each with the reason."""
    optimizer, unused = stage.optimizer, stage.optimizer.list_unused_settings()
    if isinstance(optimizer, MuPlusOne) and isinstance(stage.task, Forage):
        if not optimizer.share_range:
            unused["crossover_rate"] = "share_range is 0, so no genome is received"
        if stage.task.robots == 1:
            unused |= dict.fromkeys(["share_range", "crossover_rate"], "there is only one robot")
        if not (study.start_from or any(stage.name in p[1:] for p in study.treatments.values())):
            unused["carry_on"] = "no stage comes before this one"
    return unused


def clear_unused_settings(study: Study) -> Study:
    """Return `study` with every setting that has no effect at its default."""
    stages = {}
    for name, stage in study.stages.items():
        # A limit turns on the rounding of commands, even where the limit itself does not apply.
        unused = list_unused_task_settings(study, stage).keys() - {"pitch_limit", "climb_limit"}
        stages[name] = replace(
            stage,
            task=_reset(stage.task, unused),
            lesson=replace(stage.lesson, task=_reset(stage.lesson.task, unused)),
            optimizer=_reset(stage.optimizer, list_unused_optimizer_settings(study, stage)),
        )
    assessment = _reset(study.assessment, _list_unused_study_assessment_settings(study))
    return replace(study, stages=stages, assessment=assessment)


def _reset[S: Settings](settings: S, keys: Collection[str]) -> S:
    return replace(settings, **{f.name: f.default for f in fields(settings) if f.name in keys})


def _find_in_stage(
    study: Study, stage: Stage, values: Document, resolved_values: Document, place: Place
) -> Unused:
    unused = list_unused_task_settings(study, stage)
    for path in ("practice",), ("curriculum", "start"):
        for key, value in (_get_value(values, path) or {}).items():
            if key in unused:
                yield (*path, key), value, unused[key]
    if "episodes" in values.get("practice", ()):
        unused.setdefault("episodes", "practice.episodes replaces it in training")
    yield from _select_given(stage.task, values, unused)
    own_optimizer = optimizer_values(values.get("optimizer", {}))
    unused = list_unused_optimizer_settings(study, stage)
    yield from _select_given(stage.optimizer, own_optimizer, unused, "optimizer")
    if stage.assessment:
        unused = _list_unused_assessment_settings(stage.assessment, stage)
        yield from _select_given(
            stage.assessment, values.get("assessment", {}), unused, "assessment"
        )
    if "vehicle" in values and (resolved_values or not stage.venue):
        vehicle = parse_stage_vehicle(values["vehicle"], place)
        if vehicle and (keys := preset(vehicle, stage.task).keys()) <= values.keys():
            reason = f"the stage gives every setting that it would fill in ({', '.join(keys)})"
            yield ("vehicle",), values["vehicle"], reason


def _find_in_study(study: Study, document: Document, original: Document, place: Place) -> Unused:
    stages = list(study.stages.values())
    unused = _list_unused_study_assessment_settings(study)
    yield from _select_given(study.assessment, document.get("assessment", {}), unused, "assessment")

    own = {
        s.name: optimizer_values(document["stages"][s.name].get("optimizer", {})) for s in stages
    }
    for key, value in optimizer_values(document.get("optimizer", {})).items():
        reason = f"every stage has its own; set stages.*.optimizer{f'.{key}' * (key != 'name')}"
        if key == "name":
            optimizer_class = optimizer_named(study.family, value, place)
            is_used = any(type(stage.optimizer) is optimizer_class for stage in stages)
            if not (is_used or value == "auto" == original.get("optimizer")):
                yield ("optimizer",), value, reason
            continue
        users = [
            stage
            for stage in stages
            if key in stage.optimizer.document() and own[stage.name].get(key, value) == value
        ]
        if not users:
            yield ("optimizer", key), value, reason
            continue
        unused = _intersect([list_unused_optimizer_settings(study, stage) for stage in users])
        yield from _select_given(users[0].optimizer, {key: value}, unused, "optimizer")


def _list_unused_study_assessment_settings(study: Study) -> dict[str, str]:
    return _intersect(
        [
            dict.fromkeys(study.assessment.document(), "every stage has its own assessment")
            if stage.assessment
            else _list_unused_assessment_settings(study.assessment, stage)
            for stage in study.stages.values()
        ]
    )


def _list_unused_assessment_settings(assessment: Assessment, stage: Stage) -> dict[str, str]:
    optimizer, unused = stage.optimizer, {}
    if isinstance(optimizer, Gaussian) and type(optimizer).favourites is Gaussian.favourites:
        unused["candidates"] = f"the only candidate of {optimizer.name} is its mean"
    if not isinstance(optimizer, AskTell):
        unused["screen"] = "online evolution does not screen its candidates"
    elif assessment.validation_episodes <= SCREENING_EPISODES:
        unused["screen"] = f"validation_episodes is not above {SCREENING_EPISODES}"
    return unused


def _select_given(
    settings: Settings, values: Document, unused: dict[str, str], *path: str
) -> Unused:
    """Yield those of `unused` that `values` gives and that are not at their defaults."""
    for key, value in values.items():
        if key in unused and _reset(settings, [key]) != settings:
            yield (*path, key), value, unused[key]


def _is_resolved(values: Any) -> bool:
    """Return whether the stage `values` is from a run's study.yaml, of any release."""
    if not isinstance(values, dict) or not isinstance(values.get("optimizer"), dict):
        return False
    return "inherit" in values and any(keys <= values.keys() for keys in _RESOLVED_KEYS)


def _get_value(document: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _intersect(groups: list[dict[str, str]]) -> dict[str, str]:
    return {key: reason for key, reason in groups[0].items() if all(key in g for g in groups)}
