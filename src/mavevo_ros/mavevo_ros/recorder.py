"""The recorder node. It is a process of its own, so a slow or full disk cannot hold up control."""

import itertools
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from mavevo.errors import InputError
from mavevo_ros import loadout, qos, topics
from mavevo_ros.bag_writers import BagWriter, bag_writer
from mavevo_ros.process import parameter, wall_timer

_FLUSH_SECONDS = 0.25
_PARTING_SECONDS = 1.0  # for the others' last words
_WRITE_ERRORS = (OSError, RuntimeError)  # rosbag2_py raises the second
_SENSORS = {"flight": [topics.ODOM], "forage": [topics.ODOM, topics.SCAN, topics.CUBES]}
_OF_A_VEHICLE = (
    *topics.SENSORS.values(),
    *(topics.WATCHDOG, topics.AUTOPILOT, topics.REWARD, topics.DIAGNOSTICS),
    *(topics.SETUP, topics.STATUS, topics.EVENTS, topics.ARRIVAL),
    *(topics.GENOME_IN_USE, topics.GENOME_RESULTS),
)


class Recorder:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        self._node, self._leave_at = node, math.inf
        if not (name := parameter(node, "bag", "", "The folder; a number is added if it exists")):
            raise InputError("parameter bag: missing")
        choice = loadout.VehicleChoice(node)
        names = loadout.words(node, "vehicles", "Namespaces below this one; by default this one")
        wanted = [topics.PROGRESS, topics.CHAMPIONS]
        # A controller engages once its steps are listened to, so those wait for its sensors.
        self._unheard: dict[str, set[str]] = {}
        if choice.name:
            vehicle, names = choice.load(), names or [""]
            own = [*_OF_A_VEHICLE, topics.cmd_vel(vehicle.stamped)]
            wanted = [topics.EPISODES, *(topic.of(name) for name in names for topic in own)]
            needed = [topics.SETUP, *_SENSORS[vehicle.family]]
            self._unheard = {name: {self._resolve(t.of(name)) for t in needed} for name in names}
        for topic in wanted:
            self._listen(topic)
        kinds = {self._resolve(t): t.kind for t in [*wanted, *map(topics.STEPS.of, self._unheard)]}

        first = Path(name).expanduser().absolute()
        folders = (
            first.with_name(f"{first.name}-{n}") if n > 1 else first for n in itertools.count(1)
        )
        self._folder, kind = next(f for f in folders if not f.exists()), bag_writer()
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        self._writer: BagWriter | None = kind(self._folder, kinds)
        node.get_logger().info(f"recording to {self._folder}")
        wall_timer(node, _FLUSH_SECONDS, lambda: self._attempt(lambda writer: writer.flush()))

    def stop(self) -> None:
        self._leave_at = min(self._leave_at, time.monotonic() + _PARTING_SECONDS)
        if time.monotonic() > self._leave_at:
            self._attempt(lambda writer: writer.close())
            self.exit_status = int(self._writer is None)

    def _resolve(self, topic: topics.Topic) -> str:
        return str(self._node.resolve_topic_name(topic.name))

    def _listen(self, topic: topics.Topic) -> None:
        latched = topic.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        heard = topic._replace(qos=qos.EVENTS if latched else qos.LOSSY_RECORD)
        topics.subscribe(self._node, heard, partial(self._write, self._resolve(topic)), raw=True)

    def _write(self, topic: str, data: bytes) -> None:
        for name, unheard in list(self._unheard.items()):
            unheard.discard(topic)
            if not unheard:
                del self._unheard[name]
                self._listen(topics.STEPS.of(name))
        now = self._node.get_clock().now().nanoseconds
        self._attempt(lambda writer: writer.write(topic, data, now))

    def _attempt(self, action: Callable[[BagWriter], None]) -> None:
        if not (writer := self._writer):
            return
        try:
            action(writer)
        except _WRITE_ERRORS as error:
            self._writer = None
            with suppress(*_WRITE_ERRORS, ValueError):  # ValueError: `action` has closed the file
                writer.close()
            self._node.get_logger().error(f"{self._folder}: {error}; recording has stopped")
