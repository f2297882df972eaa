"""An optimiser at work on a batch of replicates, with the scaling and restarts of a `Search`."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from mavevo import _core
from mavevo.arrays import Flags, Floats, Genomes, Keys, State, Weights, ordered_sum
from mavevo.generational.course import Course
from mavevo.optimizers.base import AskTell, Search
from mavevo.replicate import Replicate
from mavevo.tutor import without_notes

_ORIGIN, _WATCH = "restart/origin", "restart/watch"
_TOTAL, _COUNT, _BEST, _RESTARTS = range(4)  # the watch's columns
_PATIENCE_GROWTH = 1.25  # with each restart, so that slow gains get their chance too


def depends_on_target(replicate: Replicate, old_target: float, new_target: float) -> bool:
    """Return whether `replicate` may have restarted differently under `new_target`.

    A stalled replicate restarts only while its champion's validation success is below the target.
    """
    if _WATCH not in replicate.state or not len(replicate.champions):
        return False
    validation, watch = replicate.champions["validation"][-1], replicate.state[_WATCH]
    if new_target < old_target:
        return bool(validation >= new_target and watch[_RESTARTS] > 0)
    ended_window = watch[_COUNT] == 0 and np.isfinite(watch[_BEST])
    return bool(old_target <= validation < new_target and ended_window)


class Seeker:
    def __init__(self, course: Course, replicates: Sequence[Replicate] = ()) -> None:
        self.optimizer = cast(AskTell, course.cell.stage.optimizer)
        self.searching = isinstance(self.optimizer, Search)
        self._network, self._wiring = course.network, course.wiring()
        self._scaling = course.scaling() if self.searching else None
        self._patience = self.optimizer.patience if isinstance(self.optimizer, Search) else 0
        names = without_notes(replicates[0].state) if replicates else {}
        self._state = {name: np.stack([r.state[name] for r in replicates]) for name in names}
        self._own = {name: self._state.pop(name) for name in names.keys() & {_ORIGIN, _WATCH}}

    def state(self, index: int) -> State:
        return {name: array[index] for name, array in sorted((self._state | self._own).items())}

    def start(self, keys: Keys, inherited: Genomes | None) -> None:
        origin: Weights | None = inherited
        if self._scaling and inherited is not None:
            origin = self._scaling.numbers(inherited)
        self._state = self.optimizer.start(keys, self._network, origin)
        if self._patience:
            self._own = {_WATCH: np.tile([0, 0, -np.inf, 0], (len(keys), 1))}
            self._own |= {} if origin is None else {_ORIGIN: origin}

    def ask(self) -> Genomes:
        self._asked = self.optimizer.ask(self._state)
        return self._genomes(self._asked)

    def tell(self, fitness: Floats, keys: Keys) -> None:
        self._state, self._fitness = self.optimizer.tell(self._state, fitness, keys), fitness

    def favourites(self, most: int) -> Genomes:
        return self._genomes(
            self.optimizer.favourites(self._state, self._asked, self._fitness, most)
        )

    def forget(self) -> None:
        """Fitness under a new lesson says nothing of a stall under the old one."""
        if self._patience:
            self._own[_WATCH][:, :_RESTARTS] = 0, 0, -np.inf

    def stalled(self) -> Flags | None:
        """Those whose mean fitness, over a spell that has just ended, was no better than before."""
        if not self._patience:
            return None
        total, count, best, restarts = self._own[_WATCH].T
        total += ordered_sum(self._fitness, 1)
        count += 1
        ended = count >= self._patience * _PATIENCE_GROWTH**restarts
        if not ended.any():
            return None
        stalled: Flags = ended & (total / count <= best)
        best[ended] = np.maximum(best, total / count)[ended]
        total[ended] = count[ended] = 0
        return stalled

    def restart(self, rows: Flags, keys: Keys) -> None:
        """From where the stage began."""
        origin = self._own[_ORIGIN][rows] if _ORIGIN in self._own else None
        fresh = self.optimizer.start(_core.substreams(keys[rows], 1), self._network, origin)
        for name, array in fresh.items():
            self._state[name] = self._state[name].copy()
            self._state[name][rows] = array
        self._own[_WATCH][rows, _BEST] = -np.inf
        self._own[_WATCH][rows, _RESTARTS] += 1

    def _genomes(self, numbers: Weights) -> Genomes:
        if self._wiring is not None:
            numbers = np.where(self._wiring, numbers, 0)
        return self._scaling.weights(numbers) if self._scaling else np.asarray(numbers, np.float32)
