"""Evaluators on a Ray cluster. Slices and users' code travel as bytes, so no disk is shared."""

import logging
import math
import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import Future
from typing import Any

from mavevo.errors import EXPECTED, InputError, RunError
from mavevo.evolution import Slice, advance
from mavevo.extras import require_extra
from mavevo.families import core_version
from mavevo.replicate import Replicate, pack, unpack
from mavevo.studies.model import Study

_RETRIES = 10  # of a slice whose worker died
_COUNT_SECONDS = 2.0  # between looks at which nodes have come and gone


class Cluster:
    """It joins the cluster that it is told of, and neither looks for one nor starts one."""

    def __init__(self, study: Study, most: int | None) -> None:
        self._ray = ray = require_extra("ray", "ray")
        self._sources = {code.digest: code.source() for code in study.code()}
        self._most, self._joined = most, not ray.is_initialized()
        if self._joined:
            if os.environ.get("RAY_ADDRESS", "") in ("", "local"):
                raise InputError("RAY_ADDRESS: set it to the HOST:PORT of a running Ray cluster")
            on_termination = signal.getsignal(signal.SIGTERM)
            ray.init(logging_level=logging.ERROR)
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_termination)  # Ray has put its own there
        self._work = ray.remote(num_cpus=1, max_retries=_RETRIES)(_work)
        self._cpus: dict[str, int] = {}  # by node
        self._sent_to: dict[Future[list[Replicate]], str] = {}
        self._counted_at = -math.inf

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at > _COUNT_SECONDS:
            alive = (node for node in self._ray.nodes() if node["Alive"])
            self._cpus = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in alive}
            self._counted_at = time.monotonic()
        total = sum(self._cpus.values())
        return max(1, min(total, self._most or total))

    def submit(self, work: Slice, threads: int) -> Future[list[Replicate]]:
        result: Future[list[Replicate]] = Future()
        result.set_running_or_notify_cancel()

        def finish(answer: Future[bytes | Exception]) -> None:
            try:
                outcome = answer.result()
            except Exception as error:  # Ray has many ways to lose a task
                outcome = RunError(f"Ray could not run {work.cell.name}: {error}")
            if isinstance(outcome, Exception):
                result.set_exception(outcome)
            else:
                result.set_result(unpack(outcome)[1])

        placed = self._work.options(scheduling_strategy=self._place(result))
        task = placed.remote(core_version(), work.to_bytes(), self._sources)
        task.future().add_done_callback(finish)
        return result

    def _place(self, result: Future[list[Replicate]]) -> Any:
        """On the node with most room. Ray's own view of that lags, which leaves cores idle."""
        self._sent_to = {sent: node for sent, node in self._sent_to.items() if not sent.done()}
        busy = Counter(self._sent_to.values())
        self._sent_to[result] = node = max(self._cpus, key=lambda n: self._cpus[n] - busy[n])
        strategies = self._ray.util.scheduling_strategies
        return strategies.NodeAffinitySchedulingStrategy(
            node, soft=True, _spill_on_unavailable=True
        )

    def close(self) -> None:
        if self._joined:
            self._ray.shutdown()


def _work(version: str, content: bytes, sources: dict[str, bytes]) -> Any:
    """A user's mistake is returned, not raised, so that Ray does not bury it in a traceback."""
    try:
        if version != core_version():
            raise RunError(f"a Ray worker has mavevo {core_version()}, not {version}")
        work = Slice.from_bytes(content)
        for code in work.cell.study.code():
            code.admit(sources[code.digest])
        return pack({}, advance(work))
    except EXPECTED as error:
        return error
