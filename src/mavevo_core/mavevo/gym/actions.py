"""From a network's output sums to an action in a Gymnasium space."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from mavevo.arrays import Floats
from mavevo.extras import require_extra
from mavevo.settings import Place

_UNBOUNDED_FLOAT = 1e30


def action_size(space: Any) -> int:
    return int(require_extra("gymnasium", "gymnasium").spaces.flatdim(space))


def actor(space: Any) -> Callable[[Floats], Any]:
    """A choice goes to the greatest sum, and a bounded number is tanh over its range."""
    spaces = require_extra("gymnasium", "gymnasium").spaces
    if isinstance(space, spaces.Discrete):
        return lambda sums: int(space.start + sums.argmax())
    if isinstance(space, spaces.MultiBinary):
        return lambda sums: (sums > 0).astype(space.dtype).reshape(space.shape)
    if isinstance(space, spaces.Box):
        return _box_actor(space)
    if isinstance(space, spaces.MultiDiscrete):
        choices = _each(map(spaces.Discrete, space.nvec.flat))
        return lambda sums: space.start + np.array(choices(sums), space.dtype).reshape(space.shape)
    if isinstance(space, spaces.Dict):
        values = _each(space.values())
        return lambda sums: dict(zip(space.keys(), values(sums), strict=True))
    if isinstance(space, spaces.Tuple):
        return _each(space)
    raise Place("env").error(f"a network cannot act in {space}")


def _box_actor(space: Any) -> Callable[[Floats], Any]:
    # Many environments write "unbounded" as the largest value of the type.
    if space.dtype.kind == "f":
        limit = min(float(np.finfo(space.dtype).max), _UNBOUNDED_FLOAT)
    else:
        limit = np.iinfo(np.int32).max
    bounded = (space.low.astype(float) > -limit) & (space.high.astype(float) < limit)
    bounded &= space.bounded_below & space.bounded_above
    low, high = np.where(bounded, space.low, 0.0), np.where(bounded, space.high, 0.0)

    def act(sums: Floats) -> Any:
        sums = sums.reshape(space.shape)
        action = np.where(bounded, low + (high - low) * (np.tanh(sums) + 1) / 2, sums)
        action = action if space.dtype.kind == "f" else action.round()
        return action.clip(space.low, space.high).astype(space.dtype)

    return act


def _each(parts: Any) -> Callable[[Floats], tuple[Any, ...]]:
    parts = list(parts)
    spans = pairwise(accumulate(map(action_size, parts), initial=0))
    actors = list(zip(map(actor, parts), spans, strict=True))
    return lambda sums: tuple(act(sums[start:end]) for act, (start, end) in actors)
