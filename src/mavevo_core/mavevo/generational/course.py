"""The seam between the generational loop and a family of tasks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mavevo.arrays import Flags, Floats, Genomes, Keys, Weights, ordered_sum
from mavevo.controller import MAX_WEIGHT, Controller
from mavevo.documents import Document
from mavevo.layered import Layered
from mavevo.studies.lesson import Lesson
from mavevo.studies.model import Cell, Workload
from mavevo.task import Task

type Measured = dict[str, Floats]  # by the task's terms, which include `success` and `steps`


class Scores(NamedTuple):
    """By [group, genome]. Fitness is a mean over episodes, and the others are sums."""

    fitness: Floats
    success: Floats
    half_success: Floats
    steps: Floats


@dataclass(frozen=True)
class Scaling:
    """From a search's numbers to weights: it is as if the inputs were centred and scaled."""

    network: Layered
    scales: Floats  # of each weight
    centres: Floats  # of each input

    def weights(self, numbers: Weights) -> Genomes:
        scaled = numbers * self.scales
        self._shift_biases(scaled, -1)
        genomes: Genomes = scaled.clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.float32)
        return genomes

    def numbers(self, genomes: Genomes) -> Floats:
        scaled = genomes.astype(float)
        self._shift_biases(scaled, 1)
        scaled /= self.scales
        return scaled

    def _shift_biases(self, scaled: Floats, sign: int) -> None:
        first = self.network.layers(scaled)[0]
        for index in np.flatnonzero(self.centres):  # in a fixed order, unlike a matrix product
            first[..., -1] += sign * self.centres[index] * first[..., index]


class Course(ABC):
    """Scores a cell's genomes. They are shaped [group, genome, weight], with a key per group."""

    network: Layered

    def __init__(self, cell: Cell, threads: int = 1) -> None:
        self.cell, self.threads = cell, threads

    @abstractmethod
    def measure(
        self, task: Task, genomes: Genomes, keys: Keys, episodes: int, shared: bool
    ) -> Measured:
        """By [episode, group, genome]. With `shared`, a group's genomes meet the same episodes."""

    @abstractmethod
    def own_fitness(self, task: Task, totals: Measured, episodes: int) -> Floats: ...

    @abstractmethod
    def controller(self, genome: Genomes, provenance: Document) -> Controller: ...

    @abstractmethod
    def workload(self) -> Workload: ...

    def blank(self) -> Controller:
        return self.controller(np.zeros(self.network.size, np.float32), {})

    def wiring(self) -> Flags | None:
        """Which weights may be other than 0, if the stage lacks some sensors."""
        if not (sensors := {*self.cell.stage.sensors}):
            return None
        wired = np.ones(self.network.size, bool)
        heard = [bool(sensors & {*sensor_names(name)}) for name in self.blank().inputs]
        self.network.layers(wired)[0][:, :-1] = heard
        return wired

    def scaling(self) -> Scaling:
        return Scaling(self.network, np.ones(self.network.size), np.zeros(self.network.inputs))

    def totals(
        self, task: Task, genomes: Genomes, keys: Keys, episodes: int, shared: bool
    ) -> Measured:
        return _sums(self.measure(task, genomes, keys, episodes, shared))

    def score(
        self, lesson: Lesson, genomes: Genomes, keys: Keys, episodes: int, shared: bool
    ) -> Scores:
        task, rule = lesson.task, lesson.fitness
        if rule.function:
            measured = self.measure(task, genomes, keys, episodes, shared)
            totals = _sums(measured)
            fitness = rule.weigh(totals, episodes) + rule.call(measured)
        else:
            totals = self.totals(task, genomes, keys, episodes, shared)
            fitness = (
                rule.weigh(totals, episodes) if rule else self.own_fitness(task, totals, episodes)
            )
        half = totals["half_success"] if "half_success" in totals else np.zeros_like(fitness)
        return Scores(fitness, totals["success"], half, totals["steps"])


def sensor_names(name: str) -> list[str]:
    """What a study may call an input: `red_left` is one of `red`."""
    return [name.partition("_")[0], name]


def _sums(measured: Measured) -> Measured:
    return {name: ordered_sum(values, 0) for name, values in measured.items()}
