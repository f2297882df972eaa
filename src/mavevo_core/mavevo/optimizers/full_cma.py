"""CMA-ES with a whole covariance matrix, decomposed as seldom as Hansen's tutorial allows."""

import math
from dataclasses import dataclass
from functools import cache
from typing import override

import numpy as np

from mavevo.arrays import Floats, State
from mavevo.extras import require_extra
from mavevo.layered import Layered
from mavevo.optimizers.cma import MAX_CONDITION, SeparableCMA
from mavevo.optimizers.cma_parameters import CmaParameters, compute_full_parameters

MAX_WEIGHTS = 1000


@dataclass(frozen=True)
class FullCMA(SeparableCMA):
    name = "cma"

    @override
    def require(self) -> None:
        use_one_blas_thread()

    @override
    def unsuited(self, network: Layered) -> str | None:
        cause = f"cma takes {MAX_WEIGHTS:,} weights, not {network.size:,}; use sep-cma"
        return cause if network.size > MAX_WEIGHTS else None

    @override
    def _get_parameters(self, dimension: int) -> CmaParameters:
        use_one_blas_thread()
        return compute_full_parameters(dimension, self.population)

    @override
    def _create_covariance(self, dimension: int) -> Floats:
        return np.eye(dimension)

    @override
    def _whiten(self, state: State, step: Floats) -> Floats:
        whitened: Floats = state["axes"] @ (step @ state["axes"] / state["lengths"])
        return whitened

    @override
    def _update_covariance(
        self, state: State, retention: float, path: Floats, steps: Floats
    ) -> Floats:
        parameters = self._get_parameters(path.size)
        squared_norms = ((steps @ state["axes"] / state["lengths"]) ** 2).sum(axis=1)
        scales = np.where(parameters.weights < 0, path.size / (squared_norms + 1e-8), 1)
        rows = np.vstack([steps, path])
        rates = np.append(
            parameters.rank_mu_rate * parameters.weights * scales, parameters.rank_one_rate
        )
        covariance: Floats = retention * state["covariance"] + rows.T * rates @ rows
        return covariance

    @override
    def _apply_covariance(self, state: State, normals: Floats) -> tuple[Floats, float, State]:
        parameters = self._get_parameters(normals.shape[1])
        total_rate = parameters.rank_one_rate + parameters.rank_mu_rate
        if state["age"] % max(1, int(1 / total_rate / math.sqrt(parameters.dimension))) == 0:
            variances, axes = np.linalg.eigh(state["covariance"])
            lengths = np.sqrt(variances.clip(variances.max() / MAX_CONDITION))
        else:
            axes, lengths = state["axes"], state["lengths"]
        return normals * lengths @ axes.T, lengths.max(), {"axes": axes, "lengths": lengths}


@cache
def use_one_blas_thread() -> None:
    """More would take the simulator's cores, and make results depend on their number.

    With Ubuntu's threadpoolctl, the first call deadlocks if another thread is loading a library.
    """
    require_extra("threadpoolctl", "cma").threadpool_limits(1, "blas")
