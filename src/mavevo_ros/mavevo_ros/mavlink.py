"""The MAVLink node: gives an autopilot's telemetry as odometry, and its twists as setpoints."""

import math
import time
from typing import Any

import pymap3d  # noqa: F401 (a late import would count towards the freeze timeout)
from mavevo_msgs.msg import AutopilotState, ControllerStatus, WatchdogStatus
from rclpy.node import Node
from std_srvs.srv import Trigger

from mavevo.control.frames import Motion, motion_of
from mavevo.errors import InputError
from mavevo.vehicles.autopilots.handover import Handover, Phase
from mavevo.vehicles.autopilots.mavlink_backend import MavlinkBackend
from mavevo.vehicles.profile import Aircraft, has_autopilot
from mavevo.vehicles.site import DEFAULT_FRAME, load_site
from mavevo_ros import loadout, topics
from mavevo_ros.process import parameter, wall_timer
from mavevo_ros.tf_broadcaster import TfBroadcaster

_POLL_SECONDS = 0.01
_SETPOINT_SECONDS, _STATE_SECONDS = 0.05, 0.1
_PARTING_SECONDS = 2.0
_FINAL_REPORT_SECONDS = 0.3  # on shutdown, so that the controller can confirm the safe state


class Mavlink:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        if topics.is_simulated(node):
            raise InputError(f"an autopilot may be real, so it is never under {topics.SIMULATION}")
        aircraft = loadout.VehicleChoice(node).load()
        if not (isinstance(aircraft, Aircraft) and has_autopilot(aircraft)):
            raise InputError(f"{aircraft.name}: has no autopilot")
        site_name = parameter(node, "site", "", "A bundled site's name, or a file")
        site = load_site(site_name)
        if site.origin is None:
            raise InputError(f"{site_name}: origin: missing, and an autopilot needs it")
        self._node, self._timeout = node, aircraft.command_timeout
        self._frame = site.frame or DEFAULT_FRAME
        self._handover = Handover(MavlinkBackend(aircraft, site))
        self._watchdog, self._motion = WatchdogStatus(), Motion()
        self._watchdog_at = self._motion_at = self._updated_at = self._stated_at = -math.inf
        self._leave_at, self._is_controller_stopping = math.inf, False
        self._state = AutopilotState()
        self._odometry = topics.publisher(node, topics.ODOM)
        self._broadcaster = TfBroadcaster(node, aircraft, self._frame)
        self._states = topics.publisher(node, topics.AUTOPILOT)
        if not parameter(node, "shadow", False, "Only listen to the autopilot"):
            topics.subscribe(node, topics.WATCHDOG, self._hear_watchdog)
            topics.subscribe(node, topics.STATUS, self._handle_controller_status)
            topics.subscribe(node, topics.cmd_vel(aircraft.stamped), self._hear_twist)
        node.create_service(Trigger, "reset", self._reset)
        wall_timer(node, _POLL_SECONDS, self._poll)

    def stop(self) -> None:
        now, is_idle = time.monotonic(), self._handover.phase is Phase.IDLE
        delay = _FINAL_REPORT_SECONDS if is_idle else _PARTING_SECONDS
        self._leave_at = min(self._leave_at, now + delay)
        if now > self._leave_at:
            self.exit_status = 0

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._handover.reset()
        response.success = True
        return response

    def _hear_watchdog(self, status: WatchdogStatus) -> None:
        self._watchdog, self._watchdog_at = status, time.monotonic()

    def _handle_controller_status(self, status: ControllerStatus) -> None:
        self._is_controller_stopping = status.state == "stopping"

    def _hear_twist(self, twist: Any) -> None:
        motion = motion_of(twist)
        self._motion = motion if math.isfinite(motion.forward + sum(motion.angular)) else Motion()
        self._motion_at = time.monotonic()
        self._update(self._motion_at)

    def _poll(self) -> None:
        now, handover = time.monotonic(), self._handover
        handover.poll(now)
        if odometry := handover.status.odometry:
            stamp = self._node.get_clock().now().to_msg()
            self._odometry.publish(message := topics.odometry_message(odometry, stamp, self._frame))
            self._broadcaster.publish_pose(message)
        if self._is_controller_stopping:
            handover.end_orphaned_engagement()
        if now - self._updated_at > 1.5 * _SETPOINT_SECONDS:
            self._update(now)
        if now - self._stated_at >= _STATE_SECONDS or self._state.phase != self._handover.phase:
            self._publish_state(now)

    def _update(self, now: float) -> None:
        """Twists count only while the watchdog says that they are its own."""
        fresh = now - min(self._watchdog_at, self._motion_at) < self._timeout
        wanted = fresh and self._watchdog.driving and self._motion.forward > 0
        ticket = self._watchdog.ticket if wanted and self._leave_at == math.inf else 0
        self._handover.update(ticket, self._motion, now)
        self._updated_at = now

    def _publish_state(self, now: float) -> None:
        handover = self._handover
        objections = handover.list_objections()
        # This node can time out a moment before the watchdog and the controller would.
        is_driving = self._watchdog.driving and now - self._watchdog_at < self._timeout
        if is_driving and not objections and handover.has_ended(self._watchdog.ticket):
            objections = ["the MAVLink node has ended this engagement"]
        self._state = AutopilotState(
            mode=handover.status.mode,
            armed=handover.status.armed,
            phase=handover.phase.value,
            objections=objections,
        )
        self._states.publish(self._state)
        self._stated_at = now
