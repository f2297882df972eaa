"""A study, resolved: every setting has its value, and the cells to evolve follow from it."""

import operator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mavevo.documents import Document
from mavevo.flight.architecture import ARCHITECTURES, ROTATIONS, Architecture
from mavevo.optimizers.base import AskTell, Optimizer
from mavevo.replicate import Replicate, rank
from mavevo.settings import Place
from mavevo.simulation.venue import Venue
from mavevo.streams import stream
from mavevo.studies.curriculum import Callback, Curriculum, Ladder
from mavevo.studies.lesson import OWN, Fitness, Lesson
from mavevo.task import Assessment, Task
from mavevo.usercode import Code

STUDY_VERSION = 1
EVOLVED = 0  # the architecture number of networks whose topology evolves
UNLIMITED = 2**53  # for a budget; beyond any that a study may give
TARGET_CHECK_GENERATIONS = 50  # between the assessments of online evolution with a target


def architecture_suffix(number: int) -> str:
    return "" if number == EVOLVED else f".arch{number}"


class Workload(NamedTuple):
    """Guesses about a cell, for scheduling and time left. They never change a result."""

    generation_steps: int  # of one replicate
    step_cost: float  # relative time
    batch_size: int  # the most replicates to advance together


@dataclass(frozen=True)
class Stage:
    name: str
    task: Task
    optimizer: Optimizer
    lesson: Lesson  # unless the curriculum changes it
    # The stage ends at whichever of these comes first.
    generations: tuple[int, ...]  # for aircraft with one, two and three axes
    total_steps: int  # of one replicate, earlier stages included
    target_success: float  # of its champion, in validation; 0 for none
    inherit: str  # "own" or "best": whose population a replicate starts from
    hidden: (
        tuple[int, ...] | None
    )  # units by layer; None for those it inherits, or the architecture's
    sensors: tuple[str, ...]  # the only inputs that it may use; none for all
    join: dict[str, tuple[str, ...]]  # stages to evolve apart, and the outputs that each drives
    curriculum: Curriculum | None
    venue: Venue | None  # None for the fast simulator
    assessment: Assessment | None  # a stage with a venue has its own

    @property
    def solved_success(self) -> float:
        """The validation success from which a stalled replicate no longer restarts."""
        return self.target_success or self.task.solved

    @property
    def selection_fitness(self) -> Fitness:
        """The weighted terms of `lesson` if they include a command term; otherwise empty.

        Success and the task's own fitness ignore commands, so selecting champions by them would
        discard the smoothness that such a stage trains.
        """
        terms = self.lesson.fitness.terms
        has_command_term = any(weight and name in self.task.command_terms for name, weight in terms)
        return Fitness(terms if has_command_term else ())

    def rank_champion(self, champion: np.void) -> tuple[float, float]:
        """Return the sort key of `champion`: success first, unless `selection_fitness` is set."""
        success, fitness = rank(champion)
        return (fitness, success) if self.selection_fitness else (success, fitness)

    def list_tasks(self) -> list[Task]:
        """Return the task as assessed, as trained, and at the first level of a curriculum."""
        tasks = [self.task, self.lesson.task]
        if isinstance(self.curriculum, Ladder):
            tasks.append(self.lesson.changed(self.curriculum.start, Place(self.name)).task)
        return tasks

    def problem(self) -> tuple[Task, Venue | None]:
        """Champions of stages with the same problem can be compared."""
        return self.task.problem(), self.venue

    def document(self) -> Document:
        elsewhere: Document = {}
        if self.venue and self.assessment:
            elsewhere = {
                "sim": self.venue.simulator,
                "vehicle": self.venue.vehicle.file(),
                "assessment": self.assessment.document(),
            }
        by_axes = dict(zip(ROTATIONS, self.generations, strict=True))
        budget = {
            "generations": self.generations[0] if len(set(self.generations)) == 1 else by_axes,
            "total_steps": self.total_steps,
        }
        settings = self.task.document()
        practice = {k: v for k, v in self.lesson.task.document().items() if v != settings[k]}
        optional = {
            "hidden": None if self.hidden is None else list(self.hidden),
            "sensors": list(self.sensors) or None,
            "join": {name: list(outputs) for name, outputs in self.join.items()} or None,
            "curriculum": self.curriculum and self.curriculum.document(),
        }
        return {
            "task": self.task.name,
            **{key: value for key, value in budget.items() if value != UNLIMITED},
            "target_success": self.target_success,
            "inherit": self.inherit,
            **{key: value for key, value in optional.items() if value is not None},
            **elsewhere,
            **settings,
            "practice": practice,
            "fitness": self.lesson.fitness.document() or OWN,
            "optimizer": {"name": self.optimizer.name, **self.optimizer.document()},
        }


@dataclass(frozen=True)
class Cell:
    """The replicates of one stage, after one sequence of earlier stages, on one architecture."""

    study: "Study"
    stage_names: tuple[str, ...]
    architecture_number: int

    @property
    def name(self) -> str:
        return "+".join(self.stage_names) + architecture_suffix(self.architecture_number)

    @property
    def stages(self) -> list[Stage]:
        return [self.study.stages[name] for name in self.stage_names]

    @property
    def stage(self) -> Stage:
        return self.study.stages[self.stage_names[-1]]

    @property
    def assessment(self) -> Assessment:
        return self.stage.assessment or self.study.assessment

    @property
    def generations(self) -> int:
        architecture = ARCHITECTURES.get(self.architecture_number)
        return self.stage.generations[architecture.axes - 1 if architecture else 0]

    @property
    def parent(self) -> "Cell | None":
        earlier = self.stage_names[:-1]
        return Cell(self.study, earlier, self.architecture_number) if earlier else None

    @property
    def modules(self) -> list["Cell"]:
        return [Cell(self.study, (name,), self.architecture_number) for name in self.stage.join]

    @property
    def sources(self) -> list["Cell"]:
        """The cells that it starts from, its parent first."""
        return [self.parent, *self.modules] if self.parent else []

    @property
    def roots(self) -> set[str]:
        """The first stages that it descends from."""
        return {root for source in self.sources for root in source.roots} or {self.stage.name}

    @property
    def hidden(self) -> int:
        if self.stage.hidden is not None:
            return self.stage.hidden[0] if self.stage.hidden else 0
        if self.parent:
            return sum(source.hidden for source in self.sources)
        architecture = ARCHITECTURES.get(self.architecture_number)
        return architecture.hidden if architecture else 0

    @property
    def deeper(self) -> tuple[int, ...]:
        if self.stage.hidden is not None:
            return self.stage.hidden[1:]
        return self.parent.deeper if self.parent else ()

    @property
    def architecture(self) -> Architecture:
        """Of a flight cell."""
        return replace(
            ARCHITECTURES[self.architecture_number], hidden=self.hidden, deeper=self.deeper
        )

    def cannot_inherit(self, *sources: "Cell") -> tuple[str, str] | None:
        """The key and cause, if its networks cannot start from theirs."""
        if not isinstance(self.stage.optimizer, AskTell):
            return None
        if not all(isinstance(source.stage.optimizer, AskTell) for source in sources):
            return "optimizer", "a fixed network cannot start from online evolution's topologies"
        if len({getattr(cell.stage.task, "outputs", 0) for cell in (self, *sources)}) > 1:
            return "env", "has other actions than the stage that it starts from"
        sizes = [source.hidden for source in sources]
        if self.hidden < sum(sizes):
            return "hidden", f"{self.hidden} is fewer than the {sum(sizes)} units that it inherits"
        if 0 in sizes and (self.hidden or len(sizes) > 1):
            return "hidden", "a network with no hidden layer can neither grow nor be joined"
        if len(sources) > 1 and any(cell.deeper for cell in (self, *sources)):
            return "join", "takes networks with one hidden layer"
        theirs = sources[0].deeper
        if len(self.deeper) != len(theirs) or any(map(operator.lt, self.deeper, theirs)):
            return "hidden", "must have the layers that it inherits, and none of them smaller"
        return None

    @property
    def treatments(self) -> list[str]:
        """The treatments that end in this cell."""
        return [name for name, path in self.study.treatments.items() if path == self.stage_names]

    def budgets(self) -> tuple[int, int, float]:
        return self.generations, self.stage.total_steps, self.stage.target_success

    def has_finished(self, replicate: Replicate) -> bool:
        if self.has_spent(replicate):
            return True
        if not self.has_met_target(replicate):
            return False
        # A run with a larger budget skips the assessment at the end of the smaller budget, so
        # only a scheduled assessment can end the stage early.
        champion = replicate.champions[-1]
        if isinstance(self.stage.optimizer, AskTell):
            return not champion["closing"]
        return bool(champion["generation"] % TARGET_CHECK_GENERATIONS == 0)

    def has_met_target(self, replicate: Replicate) -> bool:
        target, validations = self.stage.target_success, replicate.champions["validation"]
        return bool(target and len(validations) and validations[-1] >= target)

    def has_spent(self, replicate: Replicate) -> bool:
        spent = replicate.generation > 0 and replicate.total_steps >= self.stage.total_steps
        return spent or replicate.generation >= self.generations

    def stream(self, replicate: int, purpose: str) -> int:
        return stream(self.study.seed, self.name, replicate, purpose)


@dataclass(frozen=True, eq=False)
class Study:
    title: str
    seed: int
    replicates: int
    architectures: tuple[int, ...]
    start_from: str | None  # an earlier run, whose last populations the first stages inherit
    assessment: Assessment
    stages: dict[str, Stage]
    treatments: dict[str, tuple[str, ...]]
    comparisons: tuple[tuple[str, str], ...]  # of treatments; none for incremental against direct

    @property
    def family(self) -> str:
        return next(iter(self.stages.values())).task.family

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """A cell comes after those it starts from. Treatments that begin alike share cells."""
        paths = (
            path[:length] for path in self.treatments.values() for length in range(1, len(path) + 1)
        )
        cells = [Cell(self, path, number) for path in paths for number in self.architectures]
        return {each.name: each for cell in cells for each in (*cell.modules, cell)}

    def code(self) -> list[Code]:
        """The user's functions that it calls."""
        found = []
        for stage in self.stages.values():
            found += [stage.lesson.fitness.function] if stage.lesson.fitness.function else []
            found += [stage.curriculum.code] if isinstance(stage.curriculum, Callback) else []
        return found

    def list_env_modules(self) -> list[str]:
        """Return the modules that its Gymnasium environments import by name."""
        tasks = (task for stage in self.stages.values() for task in stage.list_tasks())
        return sorted({name for task in tasks for name in task.list_modules()})

    def last_cell(self, architecture_number: int) -> Cell:
        """Where the last treatment ends."""
        return Cell(self, list(self.treatments.values())[-1], architecture_number)

    def document(self) -> Document:
        """A study file that resolves to this study in any release, whatever its defaults."""
        return {
            "version": STUDY_VERSION,
            "title": self.title,
            "seed": self.seed,
            "replicates": self.replicates,
            **(
                {} if EVOLVED in self.architectures else {"architectures": list(self.architectures)}
            ),
            **({"start_from": self.start_from} if self.start_from else {}),
            "assessment": self.assessment.document(),
            "stages": {name: stage.document() for name, stage in self.stages.items()},
            "treatments": {name: list(path) for name, path in self.treatments.items()},
            "comparisons": list(map(list, self.comparisons)),
        }
