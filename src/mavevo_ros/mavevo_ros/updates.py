"""New genomes for a running controller: checked on a thread, and swapped between two steps."""

import json
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from mavevo_msgs.msg import Champion, GenomeResult
from rclpy.node import Node
from std_msgs.msg import String

from mavevo.control.pilot import Pilot
from mavevo.control.setup import Setup
from mavevo.controller_files import genome_id, parse_controller
from mavevo.errors import InputError
from mavevo.vehicles.fit import scale
from mavevo_ros import topics
from mavevo_ros.supervisor import Supervisor

_MOST_WAITING = 128


class Updates:
    def __init__(
        self, node: Node, setup: Setup, supervisor: Supervisor, enabled: bool, watch: str
    ) -> None:
        self._node, self._setup, self._supervisor, self._enabled = node, setup, supervisor, enabled
        self._first = supervisor.pilot.controller
        self._results = topics.publisher(node, topics.GENOME_RESULTS)
        self._in_use = topics.publisher(node, topics.GENOME_IN_USE)
        self._checker = ThreadPoolExecutor(1)
        self._waiting: deque[tuple[str, Champion | None, Future[Pilot]]] = deque()
        self._checked = node.create_guard_condition(self._settle)
        self._best_champion = -1.0
        self._announce(json.dumps(self._first.document()))
        topics.subscribe(node, topics.GENOME, lambda message: self._receive(message.data, None))
        if watch:
            # A study drives nothing, so it may be on either side of /sim.
            name, kind, qos = topics.CHAMPIONS.of(watch)
            node.create_subscription(
                kind, name, lambda found: self._receive(found.controller, found), qos
            )

    def close(self) -> None:
        self._checker.shutdown(cancel_futures=True)

    def _receive(self, text: str, champion: Champion | None) -> None:
        if not self._enabled:
            self._answer(text, "updates are off; see the `updates` parameter")
        elif len(self._waiting) >= _MOST_WAITING:
            self._answer(text, "too many updates are waiting")
        elif not champion or champion.validation_success > self._best_champion:
            checked = self._checker.submit(self._prepare, text)
            self._waiting.append((text, champion, checked))
            checked.add_done_callback(lambda _: self._checked.trigger())

    def _prepare(self, text: str) -> Pilot:
        new, old, vehicle = parse_controller(text, "genome"), self._first, self._setup.vehicle
        if new.task.name != old.task.name:
            raise InputError(f"it is for {new.task.name}, not {old.task.name}")
        if new.outputs != old.outputs:
            raise InputError(f"it commands {', '.join(new.outputs)}, not {', '.join(old.outputs)}")
        if scale(vehicle, new.task) != scale(vehicle, old.task):
            raise InputError("its task has other units of length or time")
        if objections := self._setup.objections(new):
            raise InputError(objections[0].detail)
        return self._setup.pilot(new)

    def _settle(self) -> None:
        while self._waiting and self._waiting[0][2].done():
            text, champion, checked = self._waiting.popleft()
            if error := checked.exception():
                if not champion:  # a study has cells for other tasks too
                    self._answer(text, str(error))
                continue
            if champion:
                if champion.validation_success <= self._best_champion:
                    continue
                self._best_champion = champion.validation_success
                self._node.get_logger().info(
                    f"now running {champion.cell}, generation {champion.generation}: "
                    f"{champion.heldout_success:.1%} held-out success"
                )
            pilot = checked.result()
            pilot.inherit_state(self._supervisor.pilot)
            self._supervisor.pilot = pilot
            self._announce(text)
            self._answer(text, "")

    def _announce(self, text: str) -> None:
        self._supervisor.reporter.genome = genome_id(text)
        self._in_use.publish(String(data=text))
        self._supervisor.report()

    def _answer(self, text: str, refusal: str) -> None:
        self._results.publish(
            GenomeResult(id=genome_id(text), accepted=not refusal, reason=refusal)
        )
        if refusal:
            self._node.get_logger().warning(f"refused a genome: {refusal}", throttle_duration_sec=1)
