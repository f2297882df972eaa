"""What evolution strategies share: each replicate has a normal distribution of genomes.

Their libraries draw from generators of their own, so the draws are made here, from keys.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import override

import numpy as np

from mavevo.arrays import Floats, Keys, State, Weights
from mavevo.layered import Layered
from mavevo.optimizers.base import Search
from mavevo.settings import setting

MEAN_LIMIT = 1000.0


@dataclass(frozen=True)
class Gaussian(Search):
    sigma: float = setting(0.2, "The first spread of each number", minimum=1e-6, maximum=100)
    max_sigma: float = setting(5.0, "No spread grows beyond this", minimum=1e-6, maximum=1000)

    @abstractmethod
    def first(self, mean: Floats, key: Keys) -> State:
        """One replicate's state, with its `mean` and the generation's `samples` in it."""

    @abstractmethod
    def following(self, stored: State, fitness: Floats, key: Keys) -> State: ...

    @override
    def conflict(self) -> tuple[str, str] | None:
        return ("sigma", "is beyond max_sigma") if self.sigma > self.max_sigma else None

    @override
    def start(self, keys: Keys, network: Layered, inherited: Weights | None = None) -> State:
        means = np.zeros((len(keys), network.size)) if inherited is None else inherited[:, 0]
        return _stack(list(map(self.first, means, keys)))

    @override
    def ask(self, state: State) -> Weights:
        return state["samples"]

    @override
    def tell(self, state: State, fitness: Floats, keys: Keys) -> State:
        rows = ({name: array[row] for name, array in state.items()} for row in range(len(keys)))
        return _stack(list(map(self.following, rows, fitness, keys)))

    @override
    def favourites(self, state: State, asked: Weights, fitness: Floats, most: int) -> Weights:
        """The mean, which has none of a sample's noise."""
        return state["mean"][:, None]

    def normals(self, key: Keys, size: int) -> Floats:
        return np.random.default_rng(key).standard_normal((self.population, size))


def _stack(rows: list[State]) -> State:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
