"""Separable CMA-ES: Ros and Hansen, "A Simple Modification in CMA-ES Achieving Linear Time and
Space Complexity". The update follows Hansen, "The CMA Evolution Strategy: A Tutorial".

A replicate's state has `mean`, `sigma`, `covariance`, `sigma_path`, `covariance_path`, `age` (the
number of updates) and `samples`.
"""

import math
from dataclasses import dataclass
from typing import override

import numpy as np

from mavevo.arrays import Floats, Keys, State
from mavevo.optimizers.cma_parameters import CmaParameters, compute_separable_parameters
from mavevo.optimizers.gaussian import MEAN_LIMIT, Gaussian

MAX_CONDITION = 1e14  # the largest variance over the smallest
_MIN_DEVIATION = 1e-9


@dataclass(frozen=True)
class SeparableCMA(Gaussian):
    """CMA-ES with one variance for each weight, so its cost is linear in the number of weights."""

    name = "sep-cma"

    @override
    def first(self, mean: Floats, key: Keys) -> State:
        state = {
            "mean": mean.astype(float),
            "sigma": np.array(self.sigma, float),
            "covariance": self._create_covariance(mean.size),
            "sigma_path": np.zeros(mean.size),
            "covariance_path": np.zeros(mean.size),
            "age": np.array(0),
        }
        return self._draw_samples(state, key)

    @override
    def following(self, stored: State, fitness: Floats, key: Keys) -> State:
        mean, sigma, age = stored["mean"], float(stored["sigma"]), int(stored["age"]) + 1
        parameters = self._get_parameters(mean.size)
        weights, parent_count = parameters.weights, parameters.parent_count
        steps = (stored["samples"][np.argsort(-fitness, kind="stable")] - mean) / sigma
        mean_step = (steps[:parent_count] * weights[:parent_count, None]).sum(axis=0)

        def extend_path(path: Floats, rate: float, step: Floats) -> Floats:
            gain = math.sqrt(rate * (2 - rate) * parameters.effective_parent_count)
            return (1 - rate) * path + gain * step

        sigma_rate, path_rate = parameters.sigma_path_rate, parameters.covariance_path_rate
        sigma_path = extend_path(stored["sigma_path"], sigma_rate, self._whiten(stored, mean_step))
        path_norm_ratio = math.sqrt(sigma_path @ sigma_path) / parameters.expected_norm
        log_growth = min(sigma_rate / parameters.sigma_damping * (path_norm_ratio - 1), 100)
        bias_correction = math.sqrt(1 - (1 - sigma_rate) ** (2 * (age + 1)))
        is_steady = path_norm_ratio / bias_correction < 1.4 + 2 / (mean.size + 1)
        path = extend_path(stored["covariance_path"], path_rate, is_steady * mean_step)
        retention = (
            1
            + parameters.rank_one_rate * ((not is_steady) * path_rate * (2 - path_rate))
            - parameters.rank_one_rate
            - parameters.rank_mu_rate * weights.sum()
        )
        updated = {
            "mean": mean + sigma * mean_step,
            "sigma": sigma * np.exp(log_growth),
            "covariance": self._update_covariance(stored, retention, path, steps),
            "sigma_path": sigma_path,
            "covariance_path": path,
            "age": np.array(age),
        }
        return self._draw_samples(stored | updated, key)

    def _get_parameters(self, dimension: int) -> CmaParameters:
        return compute_separable_parameters(dimension, self.population)

    def _create_covariance(self, dimension: int) -> Floats:
        return np.ones(dimension)

    def _whiten(self, state: State, step: Floats) -> Floats:
        """Return `step` as it would be under a unit covariance."""
        whitened: Floats = step / np.sqrt(state["covariance"])
        return whitened

    def _update_covariance(
        self, state: State, retention: float, path: Floats, steps: Floats
    ) -> Floats:
        """Return `retention` times the covariance, plus the rank-one and rank-mu updates."""
        parameters = self._get_parameters(path.size)
        variances = (parameters.weights[:, None] * steps[: parameters.parent_count] ** 2).sum(0)
        covariance: Floats = (
            retention * state["covariance"]
            + parameters.rank_one_rate * path**2
            + parameters.rank_mu_rate * variances
        )
        return covariance

    def _apply_covariance(self, state: State, normals: Floats) -> tuple[Floats, float, State]:
        """Return the transformed `normals`, the largest deviation, and the state that changed."""
        variances = state["covariance"]
        variances = variances.clip(max(variances.max() / MAX_CONDITION, 1e-200))
        deviations = np.sqrt(variances)
        return normals * deviations, deviations.max(), {"covariance": variances}

    def _draw_samples(self, state: State, key: Keys) -> State:
        mean = state["mean"].clip(-MEAN_LIMIT, MEAN_LIMIT)
        steps, max_deviation, changes = self._apply_covariance(state, self.normals(key, mean.size))
        sigma = min(
            max(float(state["sigma"]), _MIN_DEVIATION / max_deviation),
            self.max_sigma / max_deviation,
        )
        samples = mean + sigma * steps
        return state | changes | {"mean": mean, "sigma": np.array(sigma), "samples": samples}
