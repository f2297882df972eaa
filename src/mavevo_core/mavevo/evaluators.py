"""The seam between a study and whatever does its work, and the in-process side of it."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from mavevo.evolution import Slice, advance
from mavevo.replicate import Replicate


class Evaluators(Protocol):
    def capacity(self) -> int:
        """How many slices can be worked on at once, just now. At least 1."""

    def submit(self, work: Slice, threads: int) -> Future[list[Replicate]]:
        """Has `advance` run. `threads` is this slice's share of the capacity."""


class Threads:
    def __init__(self, count: int) -> None:
        self._count = count
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="mavevo")

    def capacity(self) -> int:
        return self._count

    def submit(self, work: Slice, threads: int) -> Future[list[Replicate]]:
        return self._pool.submit(advance, work, threads)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
