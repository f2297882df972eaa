"""Separable NES from `evosax`: Wierstra et al., "Natural Evolution Strategies"."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, override

import numpy as np

from mavevo.arrays import Floats, Keys, State
from mavevo.extras import require_extra
from mavevo.optimizers.gaussian import MEAN_LIMIT, Gaussian


@dataclass(frozen=True)
class SNES(Gaussian):
    name = "snes"

    @override
    def require(self) -> None:
        require_extra("evosax.algorithms", "evosax")

    @override
    def first(self, mean: Floats, key: Keys) -> State:
        return self._sampled(mean, np.full(mean.shape, self.sigma), key)

    @override
    def following(self, stored: State, fitness: Floats, key: Keys) -> State:
        update = _update(*stored["samples"].shape)
        mean, spread = update(stored["mean"], stored["spread"], stored["samples"], -fitness)
        return self._sampled(np.asarray(mean, float), np.asarray(spread, float), key)

    def _sampled(self, mean: Floats, spread: Floats, key: Keys) -> State:
        mean = mean.clip(-MEAN_LIMIT, MEAN_LIMIT)
        # The library works in float32, which must still tell a sample from the mean.
        spread = spread.clip(1e-5 * (1 + abs(mean)), self.max_sigma)
        return {
            "mean": mean,
            "spread": spread,
            "samples": mean + spread * self.normals(key, mean.size),
        }


@lru_cache(maxsize=16)
def _update(population: int, size: int) -> Any:
    jax, library = require_extra("jax", "evosax"), require_extra("evosax.algorithms", "evosax")
    with jax.default_device(jax.devices("cpu")[0]):  # a GPU would cost more in transfers
        zeros, unused_key = jax.numpy.zeros(size), jax.random.key(0)
        strategy = library.SNES(population, zeros)
        params = strategy.default_params
        blank = strategy.init(unused_key, zeros, params)

    def update(mean: Any, spread: Any, samples: Any, cost: Any) -> Any:
        before = blank.replace(mean=mean, std=spread)
        after, _ = strategy.tell(unused_key, samples, cost, before, params)
        return after.mean, after.std

    return jax.jit(update, out_shardings=zeros.sharding)
