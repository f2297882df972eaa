"""Foraging with a fixed network, for the generational loop. Each episode is a fresh world."""

from typing import cast, override

import numpy as np

from mavevo import graph
from mavevo.arrays import Floats, Genomes, Keys
from mavevo.documents import Document
from mavevo.forage.controller import ForageController
from mavevo.forage.simulator import Simulator
from mavevo.forage.task import Forage
from mavevo.generational.course import Course, Measured
from mavevo.layered import Layered
from mavevo.streams import genome_keys
from mavevo.studies.model import Cell, Workload
from mavevo.task import Task


class ForageCourse(Course):
    def __init__(self, cell: Cell, threads: int = 1) -> None:
        super().__init__(cell, threads)
        self._task = cast(Forage, cell.stage.task)
        self.network = Layered(len(graph.SENSORS), cell.hidden, len(graph.OUTPUTS), cell.deeper)

    @override
    def measure(
        self, task: Task, genomes: Genomes, keys: Keys, episodes: int, shared: bool
    ) -> Measured:
        task, (groups, size, weights) = cast(Forage, task), genomes.shape
        worlds = genome_keys(keys, size, shared)
        networks = list(graph.layered(self.network, genomes.reshape(-1, weights)))
        points = Simulator(task, self.threads).score(networks, worlds.ravel().tolist(), episodes)
        points = points.T.reshape(episodes, groups, size)
        steps = np.full_like(points, task.ticks * task.robots)
        return {"points": points, "success": points / task.most_points, "steps": steps}

    @override
    def own_fitness(self, task: Task, totals: Measured, episodes: int) -> Floats:
        return totals["points"] / episodes

    @override
    def controller(self, genome: Genomes, provenance: Document) -> ForageController:
        return ForageController(
            self._task, graph.layered(self.network, genome[None])[0], provenance
        )

    @override
    def workload(self) -> Workload:
        task, stage = self._task, self.cell.stage
        worlds = stage.optimizer.population * stage.lesson.task.episodes
        return Workload(worlds * task.ticks * task.robots, task.tick_cost, max(1, 128 // worlds))
