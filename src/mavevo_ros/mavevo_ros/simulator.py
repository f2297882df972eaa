"""The simulator node: a simulator behind a vehicle's topics, in real time or lock-step.

It is also the operator: it engages the controllers as each episode begins, and stops them after.
"""

import atexit
import time
from functools import partial
from typing import Any

from mavevo_msgs.msg import Episode, SafetyEvent
from rclpy.node import Node
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from mavevo.control.frames import Motion, motion_of
from mavevo.control.readings import nanoseconds
from mavevo.errors import InputError
from mavevo.evaluation import evaluation_key
from mavevo.simulation.episodes import make_world
from mavevo.simulation.lasting import LastingPhysics
from mavevo.simulation.physics import FAST
from mavevo.vehicles.profile import Robot
from mavevo_ros import loadout, topics
from mavevo_ros.process import parameter, wall_timer
from mavevo_ros.worlds import Broadcast

_RETRY_SECONDS = 0.02
_SETTLING_STEPS = 3  # for a new start to reach the controllers, in real time


class _Member:
    def __init__(self, node: Node, name: str) -> None:
        self.engaged, self.awaited = False, False  # awaited: yet to engage in this episode
        self.motion: Motion | None = None
        self.refusal = "the controller does not answer"
        self._pending: Future | None = None
        self._asked_at = 0.0
        self._clients = {}
        for service in "engage", "stop":
            resolved = node.resolve_service_name(f"{name}/{service}".lstrip("/"))
            topics.check_side(node, resolved)
            self._clients[service] = node.create_client(Trigger, resolved)

    def ask(self, service: str) -> None:
        """Unless the last request is still out."""
        if self._pending and not self._pending.done() and time.monotonic() < self._asked_at + 1:
            return
        if self._clients[service].service_is_ready():
            self._pending, self._asked_at = (
                self._clients[service].call_async(Trigger.Request()),
                time.monotonic(),
            )
            self._pending.add_done_callback(self._answered)

    def _answered(self, answer: Future) -> None:
        self.refusal = answer.result().message
        self.awaited = self.awaited and self.refusal != "engaged"


class Simulator:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        if not topics.is_simulated(node):
            raise InputError(
                f"a simulation runs under {topics.SIMULATION}, away from real vehicles"
            )
        self._node, self._log, self._lockstep = node, node.get_logger(), loadout.lockstep(node)
        vehicle = loadout.VehicleChoice(node).load()
        controller = loadout.ControllerChoice(node).load(vehicle)
        if self._lockstep and not vehicle.stamped:
            raise InputError(f"{vehicle.name}: stamped: lock-step needs stamped commands")
        if self._lockstep and isinstance(vehicle, Robot) and vehicle.sim_scan_period:
            raise InputError(f"{vehicle.name}: sim_scan_period: lock-step needs a scan each step")
        self._key = evaluation_key(parameter(node, "seed", 1, "As for mavevo evaluate", minimum=0))
        self._wanted = parameter(node, "episodes", 0, "Exit after these; 0 for never", minimum=0)
        self._engages = parameter(node, "engage", True, "Engage the controllers at each start")
        self._patience = parameter(
            node, "patience", 30.0, "Seconds to wait for a controller", minimum=1
        )
        rate = parameter(node, "rate", 1.0, "Times real time", minimum=0.01, maximum=1000)
        self._clock = None
        if node.get_parameter("use_sim_time").value:
            self._clock = topics.publisher(node, topics.Topic("/clock", Clock))
        elif rate != 1:
            raise InputError("parameter rate: needs use_sim_time")

        sim = parameter(node, "sim", FAST, "Which physics")
        gui = parameter(node, "gui", False, "Whether Gazebo's window is to attach")
        self._physics = LastingPhysics(sim, gui, node.get_namespace())
        opener, endless = None if sim == FAST else self._physics.open, not self._wanted
        self._world = make_world(vehicle, controller, opener, endless)
        self._broadcast = Broadcast(node, self._world, vehicle, controller.task, endless)
        self._members = [_Member(node, name) for name in self._broadcast.names]
        for number, name in enumerate(self._broadcast.names):
            topics.subscribe(
                node, topics.cmd_vel(vehicle.stamped).of(name), partial(self._steer, number)
            )
            topics.subscribe(node, topics.EVENTS.of(name), partial(self._hear, number))
        self._results = topics.publisher(node, topics.EPISODES)
        self._ended: list[Episode] = []
        self._episode = self._time = 0
        atexit.register(self._physics.close)
        self._begin()
        wall_timer(node, _RETRY_SECONDS, self._tend)
        if not self._lockstep:
            wall_timer(node, self._world.seconds / rate, self._step)

    def stop(self) -> None:
        self.exit_status = int(self._episode < self._wanted)

    def _begin(self) -> None:
        self._world.begin(self._key, self._episode)
        self._age, self._stirred_at = 0, time.monotonic()
        for member in self._members:
            member.awaited, member.motion = True, None
        self._advance_time()

    def _active(self) -> list[int]:
        return [n for n in range(len(self._members)) if self._world.is_active(n)]

    def _advance_time(self) -> None:
        self._time += round(self._world.seconds * 1e9)
        self._publish()

    def _publish(self) -> None:
        stamp = topics.as_stamp(self._time if self._lockstep or self._clock else time.time_ns())
        if self._clock:
            self._clock.publish(Clock(clock=stamp))
        self._broadcast.sensors(
            stamp, self._active() if self._lockstep else list(range(len(self._members)))
        )

    def _steer(self, number: int, twist: Any) -> None:
        if not self._lockstep:
            self._members[number].motion = motion_of(twist)
        elif nanoseconds(twist.header.stamp) == self._time:
            self._members[number].motion = motion_of(twist)
            self._step_if_answered()

    def _hear(self, number: int, event: SafetyEvent) -> None:
        member = self._members[number]
        if event.kind == "engaged":
            member.engaged, member.awaited = True, False
        elif event.kind == "handed_over":
            member.engaged = False
            if event.rule != "stop":  # whoever asked for that may engage again
                self._world.leave(number, signalled=event.rule == "arrival")
            self._step_if_answered()
        self._stirred_at = self._stirred_at if event.kind == "refused" else time.monotonic()

    def _step_if_answered(self) -> None:
        active = self._active()
        if self._lockstep and active and all(self._members[n].motion is not None for n in active):
            self._step()

    def _step(self) -> None:
        motions: list[Motion | None] = [None] * len(self._members)
        if self._lockstep or not any(member.awaited for member in self._members):
            for number in self._active():
                member = self._members[number]
                motions[number] = member.motion if self._lockstep or member.engaged else None
        self._world.step(motions)
        self._broadcast.rewards()
        self._age += 1
        if self._lockstep:
            self._stirred_at = time.monotonic()
            for member in self._members:
                member.motion, member.awaited = None, False
        self._advance_time()

    def _tend(self) -> None:
        """Starts and ends episodes."""
        active, waiting = self._active(), []
        for number, member in enumerate(self._members):
            if member.engaged and number not in active:
                member.ask("stop")
            elif (
                member.awaited and self._engages and (self._lockstep or self._age > _SETTLING_STEPS)
            ):
                member.ask("engage")
                waiting.append(member.refusal)
            elif self._lockstep and member.engaged and member.motion is None:
                waiting.append("no command comes")
        if self._lockstep and any(member.awaited for member in self._members):
            self._publish()  # a controller that has only just started missed it
        if waiting and time.monotonic() - self._stirred_at > self._patience:
            self._log.error(f"gave up after {self._patience:g} s: {waiting[0]}")
            self.exit_status = 1
        elif not active and not any(member.engaged for member in self._members):
            self._end()

    def _end(self) -> None:
        if self._wanted and self._episode == self._wanted:
            self._log.info(f"{self._wanted:,} episodes: {self._broadcast.describe(self._ended)}")
            self.exit_status = 0
            return
        result = self._broadcast.result()
        result.number, self._episode = self._episode, self._episode + 1
        self._results.publish(result)
        self._log.info(f"episode {result.number}: {self._broadcast.describe([result])}")
        self._ended += [result] * bool(self._wanted)
        if self._episode != self._wanted:
            self._begin()
