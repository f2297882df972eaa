"""A controller's loop: engages when it is safe to, steps, and hands over when it is not."""

import math
import time
from functools import partial
from typing import Any, NamedTuple

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_srvs.srv import Trigger

from mavevo.control.frame_resolver import FrameResolver, PlanarGoal, Resolution
from mavevo.control.pilot import Objection, Pilot
from mavevo.control.readings import Goal
from mavevo.control.senses import Pacer, Senses
from mavevo.control.setup import Setup
from mavevo.flight.tasks import FlightTask
from mavevo.settings import Triple
from mavevo.vehicles.fit import scale
from mavevo_ros import cdr, topics, wiring
from mavevo_ros.downlink import Downlink
from mavevo_ros.process import create_safety_timer, safety_clock, wall_timer
from mavevo_ros.reporter import Reporter
from mavevo_ros.stop_monitor import StopMonitor
from mavevo_ros.tf_listener import create_tf_listener

_STATUS_SECONDS = 0.5
_EXPIRY_MARGIN_SECONDS = 0.001


class Options(NamedTuple):
    lockstep: bool
    recorded: bool  # engages only once a recorder is listening


class Supervisor:
    def __init__(self, node: Node, setup: Setup, pilot: Pilot, options: Options) -> None:
        self._node, self.setup, self._options = node, setup, options
        self.pilot, self.reporter = pilot, Reporter(node, setup)
        self.active = False  # in the lifecycle's sense
        self.state = "disengaged"
        self._now, self._sim_time = safety_clock(node), node.get_parameter("use_sim_time").value
        goal_moves = pilot.controller.task.name == "follow"
        self._senses = Senses(setup.vehicle, pilot.topics, goal_moves, cdr.DECODERS)
        self._frames = FrameResolver(setup, create_tf_listener(node))
        self._downlink = Downlink(node, setup, options.lockstep, self._check)
        self._pacer = Pacer(pilot.period, 0.0)
        self._stepped = -1  # the stamp of the last lock-step
        self._stop_monitor = StopMonitor(setup, self._downlink, self._senses, self._now)
        self._warned = False
        self._stamp = Time()

        for name in pilot.topics:
            topic = topics.SENSORS[name] if options.lockstep else topics.SENSORS[name].sensed()
            topics.subscribe(node, topic, partial(self._sense, name), raw=name in cdr.DECODERS)
        if "goal" in pilot.topics and not options.lockstep:
            topics.subscribe(node, topics.PLANAR_GOAL, self._take_planar_goal)
        # It fires only when sensors are too slow to set off every step, or have stopped.
        self._timer = node.create_timer(1.25 * pilot.period, self._tick, autostart=False)
        # It fires when a reading would become stale, which can be long before the next step.
        self._expiry_timer = create_safety_timer(node, 1.0, self._check_expiry)
        self._expiry_timer.cancel()
        wall_timer(node, _STATUS_SECONDS, self.report)
        node.create_service(Trigger, "engage", self._engage)
        node.create_service(Trigger, "stop", self._stop)

    def report(self) -> None:
        self._confirm()
        self.reporter.status(self.state, [] if self.state == "engaged" else self._objections())

    def hand_over(self, rule: str, detail: str) -> None:
        if self.state != "engaged":
            return
        self._downlink.release(self._stamp_now())
        self.state, self._warned = "stopping", False
        self._stop_monitor.start()
        self.reporter.event(self._stamp, "handed_over", rule, detail)
        self.report()

    def set_goal(self, position: Triple | None) -> None:
        """Replace the goal with one in the site's frame that never expires, or remove it."""
        senses = self._senses
        for values in senses.readings, senses.arrivals, senses.faults:
            values.pop("goal", None)
        if position:
            senses.readings["goal"], senses.arrivals["goal"] = Goal(0, "", position), math.inf

    def is_awaiting_confirmation(self) -> bool:
        """Whether the last hand-over has been neither confirmed nor reported as unconfirmed."""
        self._confirm()
        return self.state == "stopping" and not self._warned

    def _objections(self) -> list[Objection]:
        """All the reasons not to engage."""
        senses, options = self._senses, self._options
        found = [] if self.active else [Objection("lifecycle", "the node is not active")]
        if self.state == "stopping":
            found.append(Objection("stopping", "the safe state is not confirmed yet"))
        found += self.setup.objections(self.pilot.controller)
        if unsound := senses.objections(None if options.lockstep else self._now()):
            found += unsound
        elif options.lockstep and not self._is_new_step():
            found.append(Objection("stale", "the simulator has not sent a new step"))
        else:
            readings, _, violations = self._resolve_frames()
            found += violations or self.pilot.objections(readings, engaging=True)
        found += [Objection("invalid", fault) for fault in wiring.rivals(self._node, "odom", 1)]
        if options.recorded and not self.reporter.is_recorded():
            found.append(Objection("recorder", "the recorder is not listening"))
        return found + self._downlink.objections(engaged=False)

    def _resolve_frames(self) -> Resolution:
        now, engaged = self._now(), self.state == "engaged"
        readings = self._senses.get_readings(None if self._options.lockstep else now)
        clock = self._get_stamp_clock(now)
        return self._frames.resolve_readings(readings, now, clock, engaged)

    def _get_stamp_clock(self, now: float) -> float | None:
        """Return the time in seconds that stamps are compared with, or None in lock-step."""
        return None if self._options.lockstep else now if self._sim_time else time.time()

    def _engage(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self.state != "engaged":
            if objections := self._objections():
                response.message = "; ".join(map(str, objections))
                self.reporter.event(
                    self._stamp_now(),
                    "refused",
                    objections[0].rule,
                    response.message.partition(": ")[2],
                )
                return response
            self.state, self._pacer = "engaged", Pacer(self.pilot.period, self._now())
            self.pilot.recall(())
            self._downlink.open()
            self.reporter.event(self._stamp_now(), "engaged")
            self.report()
            self._pacer.due(self._now())
            self._step()
            self._schedule_expiry_check()
        response.success, response.message = True, "engaged"
        return response

    def _stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.hand_over("stop", "requested")
        response.success, response.message = True, self.state
        return response

    def _sense(self, topic: str, message: Any) -> None:
        now, lockstep, engaged = self._now(), self._options.lockstep, self.state == "engaged"
        if not self._senses.take(topic, message, now, self._get_stamp_clock(now), engaged):
            self._check()
            return
        if topic == "odom":
            self._frames.base_frame = cdr.read_child_frame(message)
        elif topic == "scan":
            self._frames.scan_frame = cdr.read_frame(message)
        if not engaged:
            self._confirm()
        elif lockstep:
            if self._is_new_step():
                self._step()
        elif topic == self.pilot.topics[0] and self._pacer.due(now, early=True):
            self._step()

    def _take_planar_goal(self, message: Any) -> None:
        senses = self._senses
        if senses.take("goal", message, self._now(), None, self.state == "engaged"):
            senses.readings["goal"] = PlanarGoal(*senses.readings["goal"])
        self._check()

    def _is_new_step(self) -> bool:
        stamps = {reading.stamp for reading in self._senses.readings.values()}
        return len(stamps) == 1 and self._stepped not in stamps

    def _tick(self) -> None:
        self._check()
        while self.state == "engaged" and self._pacer.due(self._now()):
            self._step()
        if self.state == "stopping" and not self._warned:
            self._downlink.release(self._stamp_now())
            self._confirm()

    def _step(self) -> None:
        resolution = self._resolve_frames()
        if resolution.objections:
            self.hand_over(*resolution.objections[0])
            return
        pilot, readings = self.pilot, resolution.readings
        decision, stamp = pilot.step(readings), self._stamp_now()
        if decision.signalled_at is None:
            self._downlink.send(stamp, decision.command)
        # The command is on its way, so nothing below adds to its latency.
        if self._options.lockstep:
            self._stepped = readings["odom"].stamp
        else:
            self._timer.reset()
        self.reporter.step(stamp, pilot, resolution, decision)
        if decision.signalled_at is not None:
            self._arrive(decision.signalled_at, readings["odom"].frame)
        elif objections := pilot.objections(readings, engaging=False):
            self.hand_over(*objections[0])
        self._check()

    def _arrive(self, distance: float, frame: str) -> None:
        task = self.pilot.controller.task
        assert isinstance(task, FlightTask)
        inside = distance <= task.goal_radius * scale(self.setup.vehicle, task).metres
        self.reporter.arrival(self._stamp, frame, distance, inside)
        self.hand_over("arrival", f"{distance:.1f} m from the goal")

    def _check(self) -> None:
        if self.state == "engaged":
            now = None if self._options.lockstep else self._now()
            if objections := self._senses.objections(now) or self._downlink.objections(
                engaged=True
            ):
                self.hand_over(*objections[0])

    def _check_expiry(self) -> None:
        self._check()
        self._schedule_expiry_check()

    def _schedule_expiry_check(self) -> None:
        if self.state != "engaged" or self._options.lockstep:
            self._expiry_timer.cancel()
            return
        if self._senses.is_scan_overdue(now := self._now()):
            self._step()  # the guard commands zero now, and not at the next scheduled step
        expiry_time = self._senses.compute_expiry_time(now)
        delay = max(0.0, expiry_time - self._now()) + _EXPIRY_MARGIN_SECONDS
        self._expiry_timer.timer_period_ns = round(delay * 1e9)
        self._expiry_timer.reset()

    def _confirm(self) -> None:
        if self.state != "stopping":
            return
        if self._options.lockstep or self._stop_monitor.is_safe():
            self.state = "disengaged"
            self._timer.cancel()
            self.reporter.event(self._stamp_now(), "confirmed")
            self.report()
        elif not self._warned and self._stop_monitor.has_timed_out():
            self._warned = True
            self.reporter.event(
                self._stamp_now(), "unconfirmed", "stopping", "take control of the vehicle"
            )

    def _stamp_now(self) -> Time:
        if self._options.lockstep and "odom" in self._senses.readings:
            nanoseconds = self._senses.readings["odom"].stamp
        else:
            nanoseconds = (
                self._node.get_clock().now().nanoseconds if self._sim_time else time.time_ns()
            )
        self._stamp.sec, self._stamp.nanosec = divmod(nanoseconds, 1_000_000_000)
        return self._stamp
