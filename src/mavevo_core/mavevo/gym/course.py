"""A Gymnasium environment, as the generational loop sees it."""

from itertools import product
from typing import cast, override

import numpy as np

from mavevo import _core
from mavevo.arrays import Floats, Genomes, Keys
from mavevo.documents import Document
from mavevo.generational.course import Course, Measured
from mavevo.gym.controller import GymController
from mavevo.gym.episodes import play
from mavevo.gym.task import GymTask
from mavevo.layered import Layered
from mavevo.streams import genome_keys
from mavevo.studies.model import Cell, Workload
from mavevo.task import Task

_TYPICAL_STEPS = 200


class GymCourse(Course):
    def __init__(self, cell: Cell, threads: int = 1) -> None:
        super().__init__(cell, threads)
        self._task = task = cast(GymTask, cell.stage.task)
        self.network = Layered(task.inputs, cell.hidden, task.outputs, cell.deeper)

    @override
    def measure(
        self, task: Task, genomes: Genomes, keys: Keys, episodes: int, shared: bool
    ) -> Measured:
        shape, own = (episodes, *genomes.shape[:2]), genome_keys(keys, genomes.shape[1], shared)
        trials = (
            (genomes[group, genome], _core.substream(int(own[group, genome]), episode))
            for episode, group, genome in product(*map(range, shape))
        )
        results = np.nan_to_num(play(cast(GymTask, task), self.network, trials))
        return dict(zip(task.terms, results.T.reshape(-1, *shape), strict=True))

    @override
    def own_fitness(self, task: Task, totals: Measured, episodes: int) -> Floats:
        return totals["reward"] / episodes

    @override
    def controller(self, genome: Genomes, provenance: Document) -> GymController:
        return GymController(self._task, self.network, genome, provenance)

    @override
    def workload(self) -> Workload:
        stage = self.cell.stage
        return Workload(
            stage.optimizer.population * stage.lesson.task.episodes * _TYPICAL_STEPS, 1, 1
        )
