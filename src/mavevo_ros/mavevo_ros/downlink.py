"""A controller's end of the way to the vehicle: through the watchdog, and on to any autopilot."""

import math
import time
from collections.abc import Callable

from builtin_interfaces.msg import Time
from mavevo_msgs.msg import AutopilotState, Command, WatchdogStatus
from rclpy.node import Node

from mavevo.control.frames import Motion
from mavevo.control.pilot import Objection
from mavevo.control.setup import Setup
from mavevo.vehicles.autopilot_specs import AUTOPILOT_SPECS
from mavevo.vehicles.profile import Aircraft, has_autopilot
from mavevo_ros import topics
from mavevo_ros.backup_stop import BackupStop
from mavevo_ros.process import wall_timer

_SILENCE_SECONDS = 0.35  # both report ten times a second


class Downlink:
    """In shadow mode it has no publisher, and no objections."""

    def __init__(
        self, node: Node, setup: Setup, lockstep: bool, on_news: Callable[[], None]
    ) -> None:
        self._shadow, self._lockstep, self._on_news = setup.shadow, lockstep, on_news
        self._profile = setup.vehicle.digest()
        self.has_autopilot = has_autopilot(setup.vehicle) and not setup.simulated
        self._unconfirmed_modes = {""}
        if isinstance(setup.vehicle, Aircraft) and self.has_autopilot:
            spec = AUTOPILOT_SPECS[setup.vehicle.autopilot]
            self._unconfirmed_modes.add(spec.mode_names[spec.control_mode])
        self._command = Command()
        self._watchdog, self._autopilot = WatchdogStatus(), AutopilotState()
        self._watchdog_at = self._autopilot_at = self._released_at = -math.inf
        if not self._shadow:
            self._commands = topics.publisher(node, topics.COMMAND)
            self._backup_stop = BackupStop(node, setup.vehicle)
            self._silence_timer = wall_timer(node, _SILENCE_SECONDS, self._on_watchdog_timeout)
            topics.subscribe(node, topics.WATCHDOG, self._hear_watchdog)
            if self.has_autopilot:
                topics.subscribe(node, topics.AUTOPILOT, self._hear_autopilot)

    def open(self) -> None:
        self._command.ticket, self._command.release = self._watchdog.ticket, False

    def send(self, stamp: Time, motion: Motion) -> None:
        if not self._shadow:
            self._command.stamp = stamp
            topics.fill_twist(self._command.twist, motion)
            self._commands.publish(self._command)

    def release(self, stamp: Time) -> None:
        if not self._command.release:
            self._command.release, self._released_at = True, time.monotonic()
        self.send(stamp, Motion())

    def is_teleoperated(self) -> bool:
        """Return whether an operator is sending commands, and so has control of the vehicle."""
        return not self._shadow and self._backup_stop.teleop_monitor.is_active()

    def autopilot_has_it(self) -> bool:
        """Return whether the autopilot itself has reported a mode that ignores setpoints."""
        state = self._autopilot
        # A report from the moment of release could be older than the engagement.
        is_recent = self._autopilot_at > self._released_at + 0.05
        return is_recent and state.phase == "idle" and state.mode not in self._unconfirmed_modes

    def objections(self, engaged: bool) -> list[Objection]:
        if self._shadow:
            return []
        now, status, found = time.monotonic(), self._watchdog, []
        if self.has_autopilot:
            silent = now - self._autopilot_at > _SILENCE_SECONDS
            details = ["the MAVLink node is silent"] if silent else self._autopilot.objections
            found += [Objection("autopilot", detail) for detail in details]
        if now - self._watchdog_at > _SILENCE_SECONDS and not (self._lockstep and status.ticket):
            details = ["the watchdog is silent"]
        elif status.profile != self._profile:
            details = ["the watchdog has a different vehicle profile"]
        elif engaged:
            details = [status.cause] * (status.ticket != self._command.ticket)
        elif status.ticket == self._command.ticket:
            details = ["the watchdog has not ended the last engagement"]
        else:
            details = status.objections
        return found + [Objection("watchdog", detail) for detail in details]

    def _hear_watchdog(self, status: WatchdogStatus) -> None:
        self._watchdog, self._watchdog_at = status, time.monotonic()
        self._silence_timer.reset()
        if status.ticket != self._command.ticket:
            self._on_news()

    def _on_watchdog_timeout(self) -> None:
        """Stop the vehicle if the watchdog went silent before it ended this engagement."""
        self._silence_timer.cancel()
        ticket = self._command.ticket
        if ticket and ticket == self._watchdog.ticket and not self._lockstep:
            self._backup_stop.start()
            self._on_news()

    def _hear_autopilot(self, state: AutopilotState) -> None:
        self._autopilot, self._autopilot_at = state, time.monotonic()
        if state.objections:
            self._on_news()
