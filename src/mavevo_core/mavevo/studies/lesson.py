"""What a generation is trained on. Champions are always judged on the stage's own task."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from mavevo.arrays import Floats, ordered_mean
from mavevo.documents import Document
from mavevo.errors import InputError
from mavevo.settings import Place, build, check, mapping_schema
from mavevo.task import Task
from mavevo.usercode import Code

OWN = "task"  # in a file: the task's own fitness, which is the paper's
_WEIGHT = {"type": "number", "minimum": -1e9, "maximum": 1e9}


@dataclass(frozen=True)
class Fitness:
    """Weighted terms, plus a user's function. With neither, the task's own fitness counts."""

    terms: tuple[tuple[str, float], ...] = ()
    function: Code | None = None

    @staticmethod
    def parse(task: Task, value: Any, place: Place) -> "Fitness":
        if value == OWN:
            return Fitness()
        schema = mapping_schema({**dict.fromkeys(task.terms, _WEIGHT), "function": {}})
        check(value, {**schema, "minProperties": 1}, place)
        terms = tuple((name, float(value[name])) for name in task.terms if name in value)
        code = Code.parse(value["function"], place / "function") if "function" in value else None
        return Fitness(terms, code)

    def __bool__(self) -> bool:
        return bool(self.terms or self.function)

    def document(self) -> Document:
        return dict(self.terms) | ({"function": self.function.document()} if self.function else {})

    def weigh(self, totals: dict[str, Floats], episodes: int) -> Floats:
        start = np.zeros_like(totals["steps"])
        return sum((weight / episodes * totals[name] for name, weight in self.terms), start)

    def call(self, measures: dict[str, Floats]) -> Floats:
        """The function's value by [group, genome], from measures by [episode, group, genome]."""
        assert self.function
        episodes, *shape = measures["steps"].shape
        rows = {name: array.reshape(episodes, -1).T for name, array in measures.items()}
        values, expected = np.asarray(self.function(SimpleNamespace(**rows))), rows["steps"].shape
        if values.shape not in (expected, expected[:1]) or values.dtype.kind not in "fiub":
            raise InputError(
                f"{self.function}: must return numbers shaped {expected[:1]} or {expected}, "
                f"not {values.dtype} shaped {values.shape}"
            )
        values = values.reshape(expected[0], -1)
        means = ordered_mean(values.astype(float), 1)
        if not np.isfinite(means).all():
            bad = means[~np.isfinite(means)][0]
            raise InputError(f"{self.function}: returned {bad}, which is not a finite number")
        return means.reshape(shape)


@dataclass(frozen=True)
class Lesson:
    task: Task
    fitness: Fitness = Fitness()
    fresh: bool = False  # whether the generation before had another lesson

    def changed(self, changes: Document, place: Place) -> "Lesson":
        """With these settings of the task, and these weights under `fitness`."""
        check(changes, {"type": "object", "properties": {"fitness": {"type": "object"}}}, place)
        settings, fitness = dict(changes), self.fitness
        for key in settings.keys() & self.task.fixed:
            raise (place / key).error("cannot differ between training and assessment")
        if weights := settings.pop("fitness", None):
            weighted = Fitness.parse(self.task, dict(fitness.terms) | weights, place / "fitness")
            fitness = Fitness(weighted.terms, fitness.function)
        task = build(type(self.task), self.task.document() | settings, place)
        return Lesson(task, fitness)
