"""The array types used throughout, and small operations on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Genomes = NDArray[np.float32]
type Weights = NDArray[Any]  # genomes in an optimiser's own precision and scale
type Flags = NDArray[np.bool_]
type Keys = NDArray[np.uint64]
type Table = NDArray[np.void]  # a structured array: one row per record
type State = dict[str, NDArray[Any]]


def limit_mutation(mutated: Weights, before: Weights, limit: float) -> Weights:
    """A weight that was inherited from beyond the limit may stay there, but go no further."""
    bound = np.maximum(np.abs(before), limit)
    limited: Weights = np.minimum(np.maximum(mutated, -bound), bound)
    return limited


def ordered_sum(values: Floats, axis: int) -> Floats:
    """Adds first to last. `sum` leaves the order, and so the last bit, to NumPy."""
    sums: Floats = values.cumsum(axis).take(-1, axis)
    return sums


def ordered_mean(values: Floats, axis: int) -> Floats:
    means: Floats = ordered_sum(values, axis) / values.shape[axis]
    return means
