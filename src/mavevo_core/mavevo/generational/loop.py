"""Ask, score, tell."""

import time
from dataclasses import dataclass, replace

import numpy as np

from mavevo import _core
from mavevo.ancestry import Ancestry
from mavevo.arrays import Flags, Floats, Table, ordered_mean, ordered_sum
from mavevo.controller import Controller
from mavevo.documents import Document
from mavevo.generational.champions import challenge, milestones, no_champions
from mavevo.generational.course import Course, Scores
from mavevo.generational.heritage import heritage
from mavevo.generational.seeker import Seeker
from mavevo.replicate import HISTORY, Replicate
from mavevo.streams import as_keys
from mavevo.studies.lesson import Lesson
from mavevo.studies.model import Cell, Workload


@dataclass(frozen=True)
class Generational:
    course: type[Course]

    def workload(self, cell: Cell) -> Workload:
        return self.course(cell).workload()

    def champion(self, cell: Cell, replicate: Replicate, provenance: Document) -> Controller:
        return self.course(cell).controller(replicate.champions[-1]["genome"], provenance)

    def start(self, cell: Cell, number: int, ancestry: Ancestry | None) -> Replicate:
        course = self.course(cell)
        seeker, inherited = Seeker(course), heritage(course, number, ancestry) if ancestry else None
        seeker.start(as_keys([cell.stream(number, "start")]), inherited)
        return Replicate(number, seeker.state(0), no_champions(course.network.size))

    def advance(
        self, cell: Cell, replicates: list[Replicate], lesson: Lesson, seconds: float, threads: int
    ) -> list[Replicate]:
        deadline = time.monotonic() + seconds
        course, episodes = self.course(cell, threads), lesson.task.episodes
        seeker, court = Seeker(course, replicates), _Court(course, replicates)
        streams = np.stack(
            [
                as_keys(cell.stream(r.number, purpose) for r in replicates)
                for purpose in ("episodes", "variation")
            ]
        )
        if lesson.fresh:
            seeker.forget()
        generation, cost, scores = court.generation, court.cost, []

        for remaining in reversed(range(cell.generations - int(generation.max()))):
            episode_keys, variation_keys = _core.substreams(streams, generation)
            scores.append(
                course.score(lesson, seeker.ask(), episode_keys, episodes, seeker.searching)
            )
            seeker.tell(scores[-1].fitness, variation_keys)
            generation += 1
            cost += scores[-1].steps.sum(axis=1)

            stalled = seeker.stalled()
            if len(scores) == 1 or not remaining or stalled is not None or court.is_due():
                ended = court.sit(seeker, stalled)
                if stalled is not None and (stalled := stalled & ~court.solved()).any():
                    seeker.restart(stalled, variation_keys)
                if ended:
                    break
            if time.monotonic() >= deadline:
                break

        history = _history(np.array(scores), episodes)
        return [
            replace(
                replicate,
                state=seeker.state(index),
                champions=court.champions[index],
                generation=int(generation[index]),
                steps=int(cost[index]) - replicate.inherited_steps,
                history=history[:, index],
            )
            for index, replicate in enumerate(replicates)
        ]


class _Court:
    """Decides when replicates are assessed. The loop moves `generation` and `cost` on in place."""

    def __init__(self, course: Course, replicates: list[Replicate]) -> None:
        self._course, self._stage = course, course.cell.stage
        self._numbers = [replicate.number for replicate in replicates]
        self.champions = [r.champions[~r.champions["closing"]] for r in replicates]
        self.generation = np.array([r.generation for r in replicates], np.uint64)
        self.cost = np.array([r.total_steps for r in replicates], np.float64)
        self._marks = milestones(self._stage.task)
        self._look_ahead()

    def is_due(self) -> bool:
        return bool((self.cost >= self._next_check).any())

    def solved(self) -> Flags:
        return self._validation() >= self._stage.solved_success

    def sit(self, seeker: Seeker, stalled: Flags | None) -> bool:
        """Assesses those that are due, and says whether any has finished."""
        cell, budget, cost = self._course.cell, self._stage.total_steps, self.cost
        regular = (cost >= self._next_mark) | (self.generation == 1)
        if stalled is not None:
            regular |= stalled  # a restart would lose what it has found
        ended = (cost >= budget) | (self.generation == cell.generations)
        credited = np.minimum(cost, np.where(regular, self._next_mark, budget))
        if len(due := np.flatnonzero(regular | ended)):
            candidates = seeker.favourites(cell.assessment.candidates)[due]
            numbers, reigns = [self._numbers[i] for i in due], [self.champions[i] for i in due]
            for position, winner in challenge(self._course, numbers, reigns, candidates).items():
                index = due[position]
                winner["generation"], winner["cost"] = self.generation[index], credited[index]
                winner["closing"] = not regular[index]
                self.champions[index] = np.concatenate([self.champions[index], winner])
        self._look_ahead()
        return bool(ended.any() or (self._stage.target_success and self.solved().any()))

    def _validation(self) -> Floats:
        return np.array([c["validation"][-1] if len(c) else -1.0 for c in self.champions])

    def _look_ahead(self) -> None:
        self._next_mark = self._marks[np.searchsorted(self._marks, self.cost, side="right")]
        self._next_check = np.minimum(self._next_mark, self._stage.total_steps)


def _history(scores: Floats, episodes: int) -> Table:
    """Rows by [generation, replicate], from scores by [generation, measure, replicate, genome]."""
    fitness, success, half_success, steps = Scores(*scores.swapaxes(0, 1))
    genomes = fitness.shape[-1]
    rows = np.empty(fitness.shape[:2], HISTORY)
    rows["mean_fitness"] = ordered_mean(fitness, -1)
    rows["max_fitness"] = fitness.max(axis=-1)
    rows["mean_success"] = ordered_sum(success, -1) / (episodes * genomes)
    rows["max_success"] = success.max(axis=-1) / episodes
    rows["half_success"] = half_success.sum(axis=-1) / (episodes * genomes)
    rows["steps"] = steps.sum(axis=-1)
    return rows
