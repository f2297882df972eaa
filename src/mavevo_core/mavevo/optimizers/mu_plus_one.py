"""The online (μ+1) loop of Schlachter et al., "Incremental Online Evolution and Adaptation of
Neural Networks for Robot Control in Dynamic Environments", section II-C.

Re-evaluation, early stopping and recombination are not the paper's, and are off by default.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, override

import numpy as np

from mavevo import _core, graph
from mavevo.arrays import State
from mavevo.graph import Links
from mavevo.optimizers.base import Optimizer
from mavevo.settings import redefault, setting

_SHARE = {"minimum": 0, "maximum": 1}
_CHILD = -1  # in place of a stored genome's index


@dataclass(frozen=True)
class MuPlusOne(Optimizer):
    name = "online"

    population: int = setting(10, "Stored genomes: μ", minimum=1, maximum=1000)
    mutation_rate: float = setting(0.2, "Chance that a weight moves", **_SHARE)
    mutation_size: float = setting(0.2, "Its move is uniform within this", minimum=0, maximum=100)
    weight_limit: float = setting(
        1.0, "No mutation takes a weight beyond this", minimum=1, maximum=10_000
    )
    structure_rate: float = setting(0.4, "Chance of deleting, adding or splitting a link", **_SHARE)
    max_hidden: int = setting(32, "No split goes beyond this", minimum=0, maximum=graph.MAX_HIDDEN)
    reevaluation: float = setting(0.0, "Chance of running a stored genome again", **_SHARE)
    early_stop: float = setting(0.0, "Stop a child under this share of the worst's pace", **_SHARE)
    early_stop_checks: int = setting(
        5, "Parts that an evaluation is checked in", minimum=2, maximum=100
    )
    share_range: float = setting(
        0.0, "Robots this near pass genomes on", minimum=0, maximum=100_000
    )
    crossover_rate: float = setting(0.5, "Chance that a received genome is a parent", **_SHARE)
    carry_on: bool = setting(False, "Keep the earlier stage's stored scores, robots and cubes")

    @override
    def list_unused_settings(self) -> dict[str, str]:
        return {} if self.early_stop else {"early_stop_checks": "early_stop is 0"}


@dataclass(frozen=True)
class TunedMuPlusOne(MuPlusOne):
    """The same loop, with the settings that earn most in the paper's budget."""

    population: int = redefault(MuPlusOne, "population", 6)
    mutation_rate: float = redefault(MuPlusOne, "mutation_rate", 0.5)
    mutation_size: float = redefault(MuPlusOne, "mutation_size", 1.0)
    weight_limit: float = redefault(MuPlusOne, "weight_limit", 3.0)
    structure_rate: float = redefault(MuPlusOne, "structure_rate", 0.1)
    reevaluation: float = redefault(MuPlusOne, "reevaluation", 0.1)
    early_stop: float = redefault(MuPlusOne, "early_stop", 0.7)
    early_stop_checks: int = redefault(MuPlusOne, "early_stop_checks", 10)


class OnlineEvolution:
    """One robot's population. Run `genome`, `feed` what it earns, and swap when that says so.

    It knows nothing of simulators or clocks, and its course depends only on its key and on the
    rewards and genomes it is given, however the ticks are grouped.
    """

    def __init__(
        self,
        settings: MuPlusOne,
        key: int,
        evaluation_ticks: int = 5000,
        genomes: Sequence[Links] = (),
        scores: Sequence[float] = (),
    ) -> None:
        self._settings = settings
        self._key = key
        self._evaluation_ticks = evaluation_ticks
        members = range(settings.population)
        self.genomes = (
            [genomes[m % len(genomes)] for m in members]
            if genomes
            else [graph.blank()] * len(members)
        )
        # NaN until a genome has been scored; it then ranks as 0.
        self.scores = [scores[m % len(scores)] if scores else math.nan for m in members]
        self.evaluations = 0
        self._received: tuple[Links, float] | None = None
        self._begin()

    @property
    def ticks_to_decision(self) -> int:
        """How many ticks can be fed at once."""
        left = self._evaluation_ticks - self._ticks
        if not self._settings.early_stop:
            return left
        interval = -(-self._evaluation_ticks // self._settings.early_stop_checks)
        return min(left, interval - self._ticks % interval)

    def feed(self, reward: float, ticks: int = 1) -> bool:
        """True if a new evaluation begins: load `genome`, and clear the network's activity."""
        due = self.ticks_to_decision
        if not (1 <= ticks <= due and math.isfinite(reward)):
            raise ValueError(f"feed takes a finite reward for 1 to {due} ticks")
        self._ticks += ticks
        self._reward += reward
        if ticks < due:
            return False
        if self._ticks == self._evaluation_ticks:
            self._store()
        elif not self._hopeless():
            return False
        self.evaluations += 1
        self._begin()
        return True

    def best_score(self) -> float:
        return max(self._standing())

    def ranked(self) -> list[tuple[Links, float]]:
        """The stored genomes and their scores, best first."""
        return sorted(zip(self.genomes, self._standing(), strict=True), key=lambda pair: -pair[1])

    def receive(self, genome: Links, score: float) -> None:
        """Another robot's genome, which may be a parent of the next child."""
        limit = self._settings.max_hidden
        if math.isfinite(score) and len(graph.hidden_neurons(genome)) <= limit:
            self._received = genome, score

    def state(self) -> State:
        """Everything that `restore` needs."""
        received, received_score = self._received or (np.empty((0, 3)), math.nan)
        genomes = [*self.genomes, self.genome, received]
        running = self.evaluations, self._ticks, self._reward, self._subject, received_score
        return {
            "links": np.concatenate(genomes),
            "sizes": np.array([len(genome) for genome in genomes]),
            "scores": np.array(self.scores),
            "running": np.array(running, np.float64),
        }

    @classmethod
    def restore(cls, settings: MuPlusOne, key: int, evaluation_ticks: int, state: State) -> Self:
        self = cls.__new__(cls)
        self._settings, self._key, self._evaluation_ticks = settings, key, evaluation_ticks
        ends = np.cumsum(state["sizes"]).tolist()
        parts = (state["links"][start:end] for start, end in pairwise([0, *ends]))
        *self.genomes, self.genome, received = parts
        self.scores = state["scores"].tolist()
        evaluations, ticks, self._reward, subject, received_score = state["running"].tolist()
        self.evaluations, self._ticks, self._subject = int(evaluations), int(ticks), int(subject)
        self._received = None if math.isnan(received_score) else (received, received_score)
        return self

    def _standing(self) -> list[float]:
        return [0.0 if math.isnan(score) else score for score in self.scores]

    def _hopeless(self) -> bool:
        pace = self._reward * self._evaluation_ticks / self._ticks
        return self._subject == _CHILD and pace < self._settings.early_stop * min(self._standing())

    def _store(self) -> None:
        if self._subject != _CHILD:
            old = self.scores[self._subject]
            self.scores[self._subject] = (
                self._reward if math.isnan(old) else (old + self._reward) / 2
            )
            return
        standing = self._standing()
        if self._reward > min(standing):
            worst = standing.index(min(standing))
            self.genomes[worst], self.scores[worst] = self.genome, self._reward

    def _begin(self) -> None:
        settings, key = self._settings, _core.substream(self._key, self.evaluations)
        member, again, mate, grow, kind, choice = (
            (d + 1) / 2 for d in _core.draws(key, 6).tolist()
        )
        index = int(member * len(self.genomes))
        self._ticks, self._reward = 0, 0.0
        self._subject = index if again < settings.reevaluation else _CHILD
        self.genome: Links = self.genomes[index]
        if self._subject != _CHILD:
            return

        child = self.genome
        if self._received and mate < settings.crossover_rate:
            other, score = self._received
            pair = (other, child) if score > self._standing()[index] else (child, other)
            child = graph.crossover(*pair, _core.draws(_core.substream(key, 6), len(pair[0])))
        self._received = None
        draws = _core.draws(_core.substream(key, 7), len(child))
        child = graph.perturb(
            child, draws, settings.mutation_rate, settings.mutation_size, settings.weight_limit
        )
        if grow < settings.structure_rate:
            match int(3 * kind):
                case 0:
                    child = graph.delete_link(child, choice)
                case 1:
                    child = graph.add_link(child, choice)
                case _:
                    child = graph.split_link(child, choice, settings.max_hidden)
        self.genome = child
