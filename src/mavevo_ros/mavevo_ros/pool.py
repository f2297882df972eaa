"""The evaluator nodes in a namespace, as one study's evaluators.

A slice's result does not depend on who computes it. So one that is overdue is simply sent to
another evaluator as well, and the first answer counts.
"""

import array
import math
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue

import rclpy.task
from mavevo_msgs.msg import EvaluatorStatus
from mavevo_msgs.srv import Advance
from rclpy.client import Client
from rclpy.node import Node

from mavevo.errors import RunError
from mavevo.evolution import Slice
from mavevo.families import core_version
from mavevo.replicate import Replicate, unpack
from mavevo_ros import qos
from mavevo_ros.process import wall_timer

PATIENCE_SECONDS = 3.0  # before a slice is overdue, or a silent evaluator is passed over
MAX_FAILURES = 3  # of one slice, before the fault is taken to be the slice's


@dataclass
class _Job:
    request: Advance.Request
    result: Future[list[Replicate]] = field(default_factory=Future)
    sent_at: float = -math.inf
    failures: int = 0

    def settle(self, outcome: list[Replicate] | Exception) -> None:
        with suppress(InvalidStateError):  # answered by another evaluator, or cancelled
            if isinstance(outcome, Exception):
                self.result.set_exception(outcome)
            else:
                self.result.set_result(outcome)


@dataclass
class _Remote:
    client: Client
    accepted: bool
    heard_at: float = -math.inf
    asked_at: float | None = None  # while it owes an answer
    resting_until: float = -math.inf  # after a failure, so that the others get the slice
    lost: bool = False


class EvaluatorPool:
    """Only `capacity` and `submit` are called from outside the executor's thread."""

    def __init__(self, node: Node, timeout: float) -> None:
        self._node = node
        self._log = node.get_logger()
        self._timeout = timeout
        self._remotes: dict[str, _Remote] = {}
        self._inbox: SimpleQueue[_Job] = SimpleQueue()
        self._jobs: list[_Job] = []
        self._alive = 0
        self._progress_at = time.monotonic()
        self._wake = node.create_guard_condition(self._dispatch)
        node.create_subscription(EvaluatorStatus, "evaluators", self._hear, qos.HEARTBEAT)
        wall_timer(node, 0.25, self._dispatch)

    def capacity(self) -> int:
        return max(1, self._alive)

    def submit(self, work: Slice, threads: int) -> Future[list[Replicate]]:
        content = array.array("B", work.to_bytes())
        job = _Job(Advance.Request(core_version=core_version(), slice=content))
        self._inbox.put(job)
        self._wake.trigger()
        return job.result

    def _hear(self, status: EvaluatorStatus) -> None:
        now = time.monotonic()
        if status.service not in self._remotes:
            accepted = status.core_version == core_version()
            client = self._node.create_client(Advance, status.service)
            self._remotes[status.service] = _Remote(client, accepted)
            if accepted:
                self._log.info(f"evaluator {status.service} joined")
            else:
                self._log.error(
                    f"evaluator {status.service} is refused: "
                    f"its core is {status.core_version}, not {core_version()}"
                )
        remote = self._remotes[status.service]
        remote.heard_at, remote.lost = now, False
        if remote.asked_at is not None and now - remote.asked_at > PATIENCE_SECONDS:
            remote.asked_at = None  # it is idle, so the request or the answer went missing
        if not remote.accepted and remote.asked_at is None and remote.client.service_is_ready():
            remote.asked_at = now  # an empty request, from which it learns why it gets no work
            remote.client.call_async(Advance.Request(core_version=core_version()))
        self._dispatch()

    def _dispatch(self) -> None:
        now = time.monotonic()
        self._jobs = [job for job in self._jobs if not job.result.done()]
        if not self._jobs:
            self._progress_at = now
        while not self._inbox.empty():
            self._jobs.append(self._inbox.get())

        for service, remote in self._remotes.items():
            if remote.accepted and not remote.lost and now - remote.heard_at > PATIENCE_SECONDS:
                remote.lost = True
                self._log.warning(f"evaluator {service} is silent; others take over its work")
        alive = [remote for remote in self._remotes.values() if remote.accepted and not remote.lost]
        self._alive = len(alive)
        idle = (
            remote
            for remote in alive
            if remote.asked_at is None
            and now > remote.resting_until
            and remote.client.service_is_ready()
        )
        due = (job for job in self._jobs if now - job.sent_at > PATIENCE_SECONDS)
        for job, remote in zip(due, idle, strict=False):
            job.sent_at = remote.asked_at = now
            remote.client.call_async(job.request).add_done_callback(
                partial(self._take, job, remote)
            )

        if now - self._progress_at > self._timeout:
            for job in self._jobs:
                job.settle(RunError(f"no evaluator has answered for {self._timeout:g} s"))

    def _take(self, job: _Job, remote: _Remote, answer: rclpy.task.Future) -> None:
        now, response = time.monotonic(), answer.result()
        self._wake.trigger()
        remote.asked_at, remote.heard_at, remote.lost = None, now, False
        if not response.error:
            self._progress_at = now
            job.settle(unpack(bytes(response.replicates))[1])
            return
        self._log.warning(f"evaluator {remote.client.srv_name} failed: {response.error}")
        remote.resting_until = now + PATIENCE_SECONDS
        job.sent_at = -math.inf
        job.failures += 1
        if job.failures >= MAX_FAILURES:
            job.settle(RunError(f"evaluators keep failing: {response.error}"))
