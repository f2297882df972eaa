"""The watchdog node: the only publisher of a vehicle's commands.

It passes on commands that carry its ticket, and draws a new ticket whenever an engagement ends. So
a controller that thaws, a link that comes back or a replayed command moves nothing. It yields to a
node that the profile lists in `teleop_nodes`, as soon as that node sends a command.
"""

import math
import secrets
import time

from mavevo_msgs.msg import Command, WatchdogStatus
from rclpy.node import Node

from mavevo.control.frames import Motion, clamp, motion_of
from mavevo.vehicles.profile import Aircraft
from mavevo_ros import loadout, topics, wiring
from mavevo_ros.process import safety_clock, wall_timer
from mavevo_ros.teleop_monitor import TeleopMonitor, mark_twist

_TICK_SECONDS = 0.05
_STOP_SECONDS = 1.0  # for which a stop is repeated; after that the topic is left to others
_PARTING_SECONDS = 0.3


class Watchdog:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        self._node, self._vehicle = node, loadout.VehicleChoice(node).load()
        self._lockstep = loadout.lockstep(node)
        # A real vehicle is never timed by a clock that something else could stop.
        self._now = safety_clock(node) if topics.is_simulated(node) else time.monotonic
        # Body rates mix an aircraft's yaw with its pitch or roll.
        mixing = 2 if isinstance(self._vehicle, Aircraft) else 1
        self._fastest = mixing * math.radians(self._vehicle.turn_rate)
        output = topics.cmd_vel(self._vehicle.stamped)
        self._message, self._output = output.kind(), topics.publisher(node, output)
        self._statuses = topics.publisher(node, topics.WATCHDOG)
        self._status = WatchdogStatus(profile=self._vehicle.digest(), objections=["it is starting"])
        self._heard_at = self._stop_until = 0.0
        self._leave_at = math.inf
        self._listeners = self._ticks = 0
        self._teleop_monitor = TeleopMonitor(node, self._vehicle, self._yield_to_teleop)
        self._end("the watchdog started again")
        topics.subscribe(node, topics.COMMAND, self._relay)
        wall_timer(node, _TICK_SECONDS, self._tick)

    def stop(self) -> None:
        if self._leave_at == math.inf:
            self._leave_at = time.monotonic() + _PARTING_SECONDS
            self._status.objections = ["it is shutting down"]
            self._end("the watchdog was shut down")

    def _relay(self, command: Command) -> None:
        status, (forward, angular) = self._status, motion_of(command)
        if command.ticket != status.ticket:
            if command.release and not status.driving and not self._teleop_monitor.is_active():
                self._send(Motion())
        elif command.release:
            self._end("released")
        elif status.objections:
            self._end(status.objections[0])
        elif not math.isfinite(forward + sum(angular)):
            self._end("a command was not finite")
        elif self._overdue():
            self._end("a command came too late")
        else:
            x, y, z = (clamp(rate, self._fastest) for rate in angular)
            self._send(Motion(max(0.0, min(forward, self._vehicle.speed)), (x, y, z)), command)
            self._heard_at = self._now()
            if not status.driving:
                status.driving = True
                self._statuses.publish(status)

    def _yield_to_teleop(self) -> None:
        if self._leave_at == math.inf and not self._status.objections:
            self._status.objections = self._teleop_monitor.list_objections()
            self._end(self._status.objections[0])
        self._stop_until = 0.0

    def _overdue(self) -> bool:
        timed = self._status.driving and not self._lockstep
        return timed and self._now() - self._heard_at > self._vehicle.command_timeout

    def _tick(self) -> None:
        if self._overdue():
            self._end(f"no command came for {self._vehicle.command_timeout} s")
        # A vehicle that has just appeared may still be obeying a watchdog that died.
        if (listeners := self._output.get_subscription_count()) > self._listeners:
            self._repeat_stop()
        self._listeners = listeners
        if not self._status.driving and time.monotonic() < self._stop_until:
            self._send(Motion())
        self._ticks += 1
        if time.monotonic() > self._leave_at:
            self.exit_status = 0
        elif self._ticks % 2 and self._leave_at == math.inf:
            self._inspect()

    def _inspect(self) -> None:
        node, status = self._node, self._status
        is_connected = self._listeners > wiring.count_teleop_monitors(node, self._vehicle)
        status.objections = [
            *self._teleop_monitor.list_objections(),
            *wiring.find_cmd_vel_rivals(node, self._vehicle, allowed=1),
            *wiring.rivals(node, topics.COMMAND.name, allowed=1),
            *wiring.listener_faults(node, self._vehicle.stamped),
        ] or ["the vehicle has not connected yet"] * (not is_connected)
        if status.driving and status.objections:
            self._end(status.objections[0])
        else:
            self._statuses.publish(status)

    def _end(self, cause: str) -> None:
        status, was_driving = self._status, self._status.driving
        # The last relayed command may have followed the operator's, so one zero must cancel it.
        if was_driving or not self._teleop_monitor.is_active():
            self._send(Motion())
        self._repeat_stop()
        status.ticket, status.driving, status.cause = 1 + secrets.randbits(63), False, cause
        self._statuses.publish(status)
        if was_driving and cause != "released":
            self._node.get_logger().warning(f"stopped the vehicle: {cause}")

    def _repeat_stop(self) -> None:
        if not self._teleop_monitor.is_active():
            self._stop_until = time.monotonic() + _STOP_SECONDS

    def _send(self, motion: Motion, answering: Command | None = None) -> None:
        message = twist = self._message
        if self._vehicle.stamped:
            # In lock-step the stamp tells the simulator which step this answers.
            keep = self._lockstep and answering
            message.header.stamp = keep.stamp if keep else self._node.get_clock().now().to_msg()
            message.header.frame_id, twist = "base_link", message.twist
        topics.fill_twist(twist, motion)
        mark_twist(twist)
        self._output.publish(message)
