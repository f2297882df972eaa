"""The recombination weights and learning rates of CMA-ES.

The full form follows Hansen, "The CMA Evolution Strategy: A Tutorial", equations 49 to 58. The
separable form follows Ros and Hansen, "A Simple Modification in CMA-ES Achieving Linear Time and
Space Complexity". Stored runs resume bit for bit only while the order of operations is unchanged.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mavevo.arrays import Floats, ordered_sum

_RATE_MARGIN = 1e-8  # keeps a positive fraction of the old covariance in a large population


@dataclass(frozen=True)
class CmaParameters:
    """The constants for one search dimension and population size."""

    dimension: int
    parent_count: int
    weights: Floats  # by rank, best first; any beyond `parent_count` are negative
    effective_parent_count: float
    sigma_path_rate: float
    covariance_path_rate: float
    rank_one_rate: float
    rank_mu_rate: float

    @property
    def sigma_damping(self) -> float:
        excess = math.sqrt((self.effective_parent_count - 1) / (self.dimension + 1)) - 1
        return 1 + 2 * max(0, excess) + self.sigma_path_rate

    @property
    def expected_norm(self) -> float:
        """The expected length of a standard normal vector."""
        n = self.dimension
        return math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))


@lru_cache(maxsize=16)
def compute_separable_parameters(dimension: int, population_size: int) -> CmaParameters:
    """Return the constants for a diagonal covariance."""
    n, parent_count = dimension, population_size // 2
    preferences = _compute_rank_preferences(parent_count + 1, parent_count)
    weights = preferences / ordered_sum(preferences, 0)
    mu_eff = 1 / float(ordered_sum(weights**2, 0))
    rank_one_rate = _compute_rank_one_rate(n, mu_eff)
    matrix_rate = 2 / mu_eff / (n + math.sqrt(2)) ** 2 + (1 - 1 / mu_eff) * min(
        1, (2 * mu_eff - 1) / ((n + 2) ** 2 + mu_eff)
    )
    return CmaParameters(
        dimension,
        parent_count,
        weights,
        mu_eff,
        sigma_path_rate=(mu_eff + 2) / (n + mu_eff + 3),
        covariance_path_rate=4 / (n + 4),
        rank_one_rate=rank_one_rate,
        rank_mu_rate=min(1 - rank_one_rate - _RATE_MARGIN, (n + 2) / 3 * matrix_rate),
    )


@lru_cache(maxsize=16)
def compute_full_parameters(dimension: int, population_size: int) -> CmaParameters:
    """Return the constants for a full covariance matrix, with negative weights."""
    n, parent_count = dimension, population_size // 2
    preferences = _compute_rank_preferences((population_size + 1) / 2, population_size)
    mu_eff, negative_mu_eff = (
        float(half.sum() ** 2 / (half**2).sum()) for half in np.split(preferences, [parent_count])
    )
    rank_one_rate = _compute_rank_one_rate(n, mu_eff)
    rank_mu_rate = min(
        1 - rank_one_rate - _RATE_MARGIN, 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff)
    )
    negative_total = min(
        1 + rank_one_rate / rank_mu_rate,
        1 + 2 * negative_mu_eff / (mu_eff + 2),
        (1 - rank_one_rate - rank_mu_rate) / (n * rank_mu_rate),
    )
    positive_scale = 1 / preferences[preferences > 0].sum()
    negative_scale = negative_total / -preferences[preferences < 0].sum()
    return CmaParameters(
        dimension,
        parent_count,
        preferences * np.where(preferences < 0, negative_scale, positive_scale),
        mu_eff,
        sigma_path_rate=(mu_eff + 2) / (n + mu_eff + 5),
        covariance_path_rate=(4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n),
        rank_one_rate=rank_one_rate,
        rank_mu_rate=rank_mu_rate,
    )


def _compute_rank_preferences(zero_rank: float, count: int) -> Floats:
    """Return log(zero_rank) - log(rank) for ranks 1 to `count`."""
    # math.log, because the last bit of NumPy's depends on the instruction set.
    return math.log(zero_rank) - np.array([math.log(rank) for rank in range(1, count + 1)])


def _compute_rank_one_rate(dimension: int, effective_parent_count: float) -> float:
    return 2 / ((dimension + 1.3) ** 2 + effective_parent_count)
