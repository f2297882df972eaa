"""Curricula: rules that change a stage's lesson as each replicate improves."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from mavevo.documents import Document
from mavevo.settings import Place, Settings, build, check, mapping_schema, setting
from mavevo.studies.lesson import Lesson
from mavevo.usercode import Code


class Report(NamedTuple):
    """One replicate's last generation. Before the first, all is 0."""

    generation: int = 0  # how many this stage has run
    steps: int = 0  # live steps so far, earlier stages included
    success: float = 0.0  # the population's means, in training
    fitness: float = 0.0


@dataclass(frozen=True)
class Pace(Settings):
    levels: int = setting(5, "Equal moves from `start` to the stage", minimum=1, maximum=1000)
    success: float = setting(0.6, "Mean success that earns a move", minimum=0, maximum=1)
    window: int = setting(10, "Generations that the mean is over", minimum=1, maximum=100_000)


@dataclass(frozen=True)
class Ladder:
    """Settings begin easy, and move to the stage's own values as success rises."""

    start: Document
    end: Document
    pace: Pace

    def __call__(self, memory: Document, report: Report) -> Document:
        pace, level = self.pace, memory.get("level", 0)
        total = memory.get("total", 0.0) + report.success
        if report.generation and report.generation % pace.window == 0:
            level, total = min(pace.levels, level + (total >= pace.success * pace.window)), 0.0
        memory.update(level=level, total=total)
        return self.at(level)

    def at(self, level: int) -> Document:
        if level == self.pace.levels:
            return {}
        between: Document = _between(self.start, self.end, level / self.pace.levels)
        return between

    def document(self) -> Document:
        return {"start": self.start, **self.pace.document()}


@dataclass(frozen=True)
class Callback:
    code: Code

    def __call__(self, memory: Document, report: Report) -> Any:
        changes = self.code(memory, report)
        return {} if changes is None else changes

    def document(self) -> Document:
        return {"callback": self.code.document()}


type Curriculum = Ladder | Callback


def parse_curriculum(value: Any, lesson: Lesson, place: Place) -> Curriculum:
    check(value, {"type": "object"}, place)
    if "callback" in value:
        check(value, mapping_schema({"callback": {}}), place)
        return Callback(Code.parse(value["callback"], place / "callback"))
    pace = build(Pace, value, place, {"start": {"minProperties": 1}, "callback": {}})
    check(value, {"required": ["start"]}, place)
    given, place = value["start"], place / "start"
    ladder = Ladder(_values(lesson.changed(given, place), given), _values(lesson, given), pace)
    for key in given:
        if not _are_alike(ladder.start[key], ladder.end[key]):
            raise (place / key).error(
                "is not a number, or as many as the stage has, so it cannot move by degrees"
            )
    return ladder


def _are_alike(start: Any, end: Any) -> bool:
    if isinstance(start, dict):
        return all(_are_alike(value, end.get(key)) for key, value in start.items())
    if isinstance(start, list) and isinstance(end, list):
        return len(start) == len(end) and all(map(_are_alike, start, end))
    return {type(start), type(end)} <= {int, float}


def _values(lesson: Lesson, named: Document) -> Document:
    weights = {name: dict(lesson.fitness.terms).get(name, 0.0) for name in named.get("fitness", ())}
    values = lesson.task.document() | {"fitness": weights}
    return {key: values[key] for key in named}


def _between(start: Any, end: Any, share: float) -> Any:
    if isinstance(start, dict):
        return {key: _between(start[key], end[key], share) for key in start}
    if isinstance(start, list):
        return [_between(*pair, share) for pair in zip(start, end, strict=True)]
    value = start + share * (end - start)
    return round(value) if isinstance(start, int) else value
