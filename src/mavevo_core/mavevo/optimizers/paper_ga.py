"""The genetic algorithm of Ruini and Cangelosi, "An Incremental Approach to the Evolutionary
Design of Autonomous Controllers for Micro-unmanned Aerial Vehicles", section II-B."""

from dataclasses import dataclass
from typing import override

import numpy as np

from mavevo import _core
from mavevo.arrays import Floats, Genomes, Keys, State, Weights, limit_mutation
from mavevo.layered import Layered
from mavevo.optimizers.base import AskTell
from mavevo.settings import setting

_COUNT = {"minimum": 0, "maximum": 10_000}
_WEIGHT = {"minimum": 0, "maximum": 10_000}


@dataclass(frozen=True)
class PaperGA(AskTell):
    """A generation holds the elites, best first, then the mutants, then the immigrants."""

    name = "paper"
    bequeaths_population = True

    parents: int = setting(5, "The best genomes, which reproduce", minimum=1, maximum=10_000)
    elites: int = setting(5, "Parents that are also copied unchanged", **_COUNT)
    immigrants: int = setting(5, "New random genomes in each generation", **_COUNT)
    initial_range: float = setting(10.0, "Random weights are uniform within this", **_WEIGHT)
    mutation_rate: float = setting(0.1, "Chance that a mutant's gene moves", minimum=0, maximum=1)
    mutation_size: float = setting(0.05, "A gene's move is uniform within this", **_WEIGHT)
    weight_limit: float = setting(100.0, "No mutation takes a weight beyond this", **_WEIGHT)

    @override
    def conflict(self) -> tuple[str, str] | None:
        if self.elites > self.parents:
            return "elites", f"{self.elites} is more than the {self.parents} parents"
        if self.parents + self.immigrants > self.population:
            return "population", f"{self.population} is fewer than parents and immigrants together"
        if self.initial_range > self.weight_limit:
            return "initial_range", f"is beyond the weight_limit of {self.weight_limit:g}"
        return None

    @override
    def start(self, keys: Keys, network: Layered, inherited: Weights | None = None) -> State:
        if inherited is not None:
            return {"genomes": inherited[:, np.arange(self.population) % inherited.shape[1]]}
        return {
            "genomes": self._draw(keys, self.population, network.size)
            * np.float32(self.initial_range)
        }

    @override
    def ask(self, state: State) -> Genomes:
        return state["genomes"]

    @override
    def tell(self, state: State, fitness: Floats, keys: Keys) -> State:
        genomes = self.copies(state["genomes"], fitness)
        draws = self._draw(keys, self.population - self.elites, genomes.shape[-1])
        first_immigrant = self.population - self.immigrants
        if self.mutation_rate > 0:
            # One draw does both jobs: given that it is within the rate, it is uniform there.
            moves = draws * (np.abs(draws) < np.float32(self.mutation_rate))
            moves *= np.float32(self.mutation_size / max(self.mutation_rate, 1e-30))
            genomes[:, self.elites :] += moves
        immigrants = draws[:, first_immigrant - self.elites :]
        genomes[:, first_immigrant:] = immigrants * np.float32(self.initial_range)
        if genomes.max() > self.weight_limit or genomes.min() < -self.weight_limit:
            genomes = limit_mutation(
                genomes, self.copies(state["genomes"], fitness), self.weight_limit
            )
        return {"genomes": genomes}

    def copies(self, genomes: Genomes, fitness: Floats) -> Genomes:
        """Each place's parent."""
        ranking = np.argsort(-fitness, axis=1, kind="stable")
        parent_of = ranking[:, np.arange(self.population) % self.parents]
        return genomes[np.arange(len(genomes))[:, None], parent_of]

    @staticmethod
    def _draw(keys: Keys, genomes: int, weights: int) -> Genomes:
        return _core.uniform(keys, genomes * weights).reshape(len(keys), genomes, weights)
