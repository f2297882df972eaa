"""How far a study has come, and how long it has left."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import TextIO, override

from mavevo.controller import Controller
from mavevo.families import method_of
from mavevo.replicate import Replicate
from mavevo.studies.model import Cell


@dataclass(frozen=True)
class Progress:
    fraction: float
    cells_done: int
    cells: int
    steps: int  # since this invocation began
    seconds: float
    seconds_left: float | None

    @property
    def finished(self) -> bool:
        return self.cells_done == self.cells

    @override
    def __str__(self) -> str:
        left = "?" if self.seconds_left is None else timedelta(seconds=round(self.seconds_left))
        rate = self.steps / max(self.seconds, 1e-9) / 1e6
        return (
            f"{self.fraction:4.0%}  {self.cells_done}/{self.cells} cells  "
            f"{rate:.0f} M steps/s  {left} left"
        )


class Listener:
    """Hears from a running study. This one does nothing."""

    def progress(self, progress: Progress) -> None:
        pass

    def champion(self, controller: Controller) -> None:
        """A cell has a new best controller."""

    def stop_requested(self) -> bool:
        return False


class Every:
    """Passes one reading in every so many seconds, and always the last."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._due = 0.0

    def __call__(self, progress: Progress) -> bool:
        if progress.seconds < self._due and not progress.finished:
            return False
        self._due = progress.seconds + self._seconds
        return True


class Printer(Listener):
    """One line that updates on a terminal; a line every few seconds in a log."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._live = stream.isatty()
        self._due = Every(0.2 if self._live else 5.0)

    @override
    def progress(self, progress: Progress) -> None:
        if self._due(progress):
            line = f"\x1b[K{progress}" if self._live else str(progress)
            ending = "\r" if self._live and not progress.finished else "\n"
            print(line, end=ending, file=self._stream, flush=True)


def _expected_steps(cell: Cell | None) -> float:
    """A guess at one replicate's total when `cell` ends."""
    if cell is None:
        return 0
    own = cell.generations * method_of(cell).workload(cell).generation_steps
    return min(_expected_steps(cell.parent) + own, cell.stage.total_steps)


def _effort(cell: Cell) -> float:
    """A guess at the relative time that `cell` takes."""
    steps = max(1, _expected_steps(cell) - _expected_steps(cell.parent))
    return steps * method_of(cell).workload(cell).step_cost


def share_done(cell: Cell, replicate: Replicate) -> float:
    if cell.has_finished(replicate):
        return 1
    allowance = max(1, cell.stage.total_steps - replicate.inherited_steps)
    return max(replicate.generation / cell.generations, replicate.steps / allowance)


class Meter:
    def __init__(self, cells: Collection[Cell]) -> None:
        self._efforts = {cell.name: _effort(cell) for cell in cells}
        self._done = dict.fromkeys(self._efforts, 0.0)
        self._worked = 0.0
        self._steps = 0
        self._started = time.monotonic()

    def update(self, cell: Cell, replicates: Collection[Replicate], new_steps: int = 0) -> None:
        """Without `new_steps`, the replicates were found so, and say nothing of the pace."""
        done = sum(share_done(cell, replicate) for replicate in replicates) / cell.study.replicates
        if new_steps:
            self._worked += (done - self._done[cell.name]) * self._efforts[cell.name]
            self._steps += new_steps
        self._done[cell.name] = done

    def read(self) -> Progress:
        seconds = time.monotonic() - self._started
        left = sum((1 - done) * self._efforts[name] for name, done in self._done.items())
        return Progress(
            fraction=1 - left / sum(self._efforts.values()),
            cells_done=sum(done == 1 for done in self._done.values()),
            cells=len(self._done),
            steps=self._steps,
            seconds=seconds,
            seconds_left=seconds * left / self._worked if self._worked else None if left else 0,
        )
