"""Intervals and tests. All are two-sided, at 95%. SciPy is slow to import, so it waits for use."""

import itertools
import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from mavevo.arrays import Floats

ALPHA = 0.05
_MAX_PERMUTATIONS = math.comb(16, 8)  # eight replicates in each sample


def wilson_interval(successes: float, trials: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(1 - ALPHA / 2)
    centre = (successes + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(successes * (1 - successes / trials) + z * z / 4) / (trials + z * z)
    return max(0.0, centre - half), min(1.0, centre + half)


def _student_quantile(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ALPHA / 2))


def mean_margin(samples: Floats) -> Floats:
    """Half the width of Student's interval on the mean along axis 0; nothing for one sample."""
    count = len(samples)
    if count < 2:
        return np.zeros(samples.shape[1:])
    spread: Floats = samples.std(axis=0, ddof=1)
    return spread * (_student_quantile(count - 1) / math.sqrt(count))


def welch_interval(first: Floats, second: Floats) -> tuple[float, float]:
    """For the mean of `first` less the mean of `second`. Each needs two samples."""
    difference = float(first.mean() - second.mean())
    a, b = (float(sample.var(ddof=1)) / len(sample) for sample in (first, second))
    if a + b == 0:
        return difference, difference
    freedom = (a + b) ** 2 / (a * a / (len(first) - 1) + b * b / (len(second) - 1))
    half = _student_quantile(freedom) * math.sqrt(a + b)
    return difference - half, difference + half


def rank_sum(first: Floats, second: Floats) -> tuple[float, float]:
    """z and p of Wilcoxon's rank-sum test, which is Mann and Whitney's, allowing for ties."""
    from scipy.stats import mannwhitneyu, permutation_test, rankdata

    ranks = rankdata(np.concatenate([first, second]))
    if np.ptp(ranks) == 0:
        return 0.0, 1.0
    test, pairs = mannwhitneyu(first, second), len(first) * len(second)
    spread = math.sqrt(pairs * ranks.var(ddof=1) / len(ranks))
    z = float(test.statistic - pairs / 2) / spread
    has_ties = len(np.unique(ranks)) < len(ranks)
    if has_ties and math.comb(len(ranks), len(first)) <= _MAX_PERMUTATIONS:
        # With ties SciPy uses the normal approximation, which understates p for small samples.
        test = permutation_test(
            np.split(ranks, [len(first)]),
            lambda first_ranks, _, axis: first_ranks.sum(axis),
            vectorized=True,
            n_resamples=np.inf,
        )
    return z, float(test.pvalue)


def can_be_significant(first_count: int, second_count: int, test_count: int) -> bool:
    """Return whether two fully separated samples of these sizes pass one of `test_count` tests."""
    return 2 * test_count / math.comb(first_count + second_count, first_count) < ALPHA


def compute_min_sample_size(test_count: int) -> int:
    """Return the smallest size of two equal samples for which `can_be_significant` holds."""
    return next(n for n in itertools.count(2) if can_be_significant(n, n, test_count))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding in the family stays below their level."""
    adjusted = [0.0] * len(p_values)
    floor = 0.0
    for position, index in enumerate(np.argsort(p_values).tolist()):
        floor = adjusted[index] = min(1.0, max(floor, (len(p_values) - position) * p_values[index]))
    return adjusted
