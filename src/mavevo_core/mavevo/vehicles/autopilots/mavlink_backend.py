"""The `AutopilotBackend` for ArduPilot and PX4."""

import math

from mavevo.control import guidance
from mavevo.control.frames import Motion
from mavevo.control.readings import Odometry
from mavevo.vehicles.autopilots import mavlink_telemetry
from mavevo.vehicles.autopilots.backend import AutopilotStatus, ModeRequest
from mavevo.vehicles.autopilots.mavlink_connection import OWN_COMPONENT, MavlinkConnection
from mavevo.vehicles.autopilots.mavlink_setpoints import SetpointSender
from mavevo.vehicles.autopilots.mavlink_setup import SetupChecker
from mavevo.vehicles.autopilots.mode_arbiter import MAX_REPORT_AGE, ModeArbiter
from mavevo.vehicles.autopilots.mode_monitor import ModeMonitor
from mavevo.vehicles.autopilots.parameter_rules import FENCE_CEILING, FENCE_CIRCLE, FENCE_POLYGON
from mavevo.vehicles.profile import Aircraft
from mavevo.vehicles.site import Site

_ENTRY_TIMEOUT = 3.0
_MAX_ATTITUDE_AGE = 0.25  # an older attitude is not combined with a new position
_FENCE_RETRY_INTERVAL = 0.1
_NEUTRAL_SETPOINT_INTERVAL = 0.05


class MavlinkBackend:
    """Without a `site` that has an origin, it only checks the autopilot."""

    def __init__(self, aircraft: Aircraft, site: Site | None) -> None:
        self.connection = MavlinkConnection(aircraft)
        self.setup = SetupChecker(self.connection, site)
        self._site, self._spec = site, self.connection.spec
        self._monitor = ModeMonitor(OWN_COMPONENT)
        self._arbiter: ModeArbiter | None = None  # from a request until the engagement has ended
        self._sender: SetpointSender | None = None
        self._request: ModeRequest | None = None
        self._interruption: str | None = None
        self._is_fence_active = False
        self._position_stamp: int | None = None
        self._now = self._entry_time = self._fence_request_time = self._setpoint_time = -math.inf

    def close(self) -> None:
        self.connection.close()

    def poll_status(self, now: float) -> AutopilotStatus:
        self._now, connection, monitor = now, self.connection, self._monitor
        dialect = connection.dialect
        for message in connection.receive_messages(now):
            monitor.handle_message(message, now)
            self.setup.handle_message(message, now)
            if message.get_type() == "COMMAND_ACK":
                self._is_fence_active |= (message.command, message.result) == (
                    dialect.MAV_CMD_DO_FENCE_ENABLE,
                    dialect.MAV_RESULT_ACCEPTED,
                )
        self._advance_request()
        connection.flush()  # at once, because any delay widens the race with a pilot
        connection.maintain_streams(now)
        self.setup.update(now)
        connection.flush()
        interruption, self._interruption = self._interruption, None
        return AutopilotStatus(
            mode="" if monitor.mode is None else connection.get_mode_name(monitor.mode),
            armed=mavlink_telemetry.is_armed(connection),
            is_in_control_mode=monitor.mode == self._spec.control_mode,
            has_control=self._arbiter is not None and self._request is None,
            pending_request=self._request,
            interruption=interruption,
            faults=tuple(self.setup.faults or self._list_flight_faults()),
            odometry=self._read_new_odometry(),
        )

    def request_mode(self, mode: ModeRequest) -> None:
        if self._arbiter is None:
            assert self._monitor.mode is not None
            self._monitor.pop_events()  # these precede the request
            self._arbiter = ModeArbiter(self.connection, self._monitor, self._monitor.mode)
        self._request = mode
        if mode == "control":
            self._entry_time, self._sender = self._now, None
            self._is_fence_active = not self._spec.firmware.needs_fence_activation
            self.setup.fence_reader.start_download()
        self._advance_request()
        self.connection.flush()

    def send_setpoint(self, twist: Motion, now: float) -> None:
        assert self._site
        self._sender = self._sender or SetpointSender(self.connection, self._site, now)
        self._sender.send_setpoint(twist, now)
        self._setpoint_time = now
        self.connection.flush()

    def _advance_request(self) -> None:
        events, arbiter = self._monitor.pop_events(), self._arbiter
        if arbiter is None:
            return
        arbiter.handle_events(events, self._now)
        if arbiter.intervention:
            self._interruption, self._request = arbiter.intervention, "safe"
        if self._request == "control":
            self._advance_entry(arbiter)
        if self._request == "safe":
            exit_mode = arbiter.get_exit_mode()
            if exit_mode is None and not arbiter.request_pending:
                self._request = self._arbiter = None
            else:
                arbiter.select_mode(exit_mode, self._now)
            # Otherwise PX4's setpoint timeout would select a mode in place of the displaced one.
            is_due = self._now - self._setpoint_time >= _NEUTRAL_SETPOINT_INTERVAL
            if is_due and arbiter.is_restoring and arbiter.mode == self._spec.control_mode:
                self.send_setpoint(Motion(), self._now)

    def _advance_entry(self, arbiter: ModeArbiter) -> None:
        control_mode, elapsed_time = self._spec.control_mode, self._now - self._entry_time
        # The request is not repeated: the pilot may have reversed it before it was reported.
        request_failed = arbiter.request_count > 0 and not arbiter.request_pending
        if arbiter.mode == control_mode and arbiter.verified and self._is_fence_active:
            self._request = self._sender = None
        elif request_failed or elapsed_time > _ENTRY_TIMEOUT:
            self._interruption, self._request = self._describe_entry_failure(arbiter), "safe"
        elif elapsed_time >= self._spec.firmware.setpoint_lead_time:
            self._activate_fence()
            needs_request = self._is_fence_active and arbiter.mode != control_mode
            arbiter.select_mode(control_mode if needs_request else None, self._now)

    def _activate_fence(self) -> None:
        """Activate the configured fence types, since no message reports which ones are active."""
        if (
            not self._is_fence_active
            and self._now - self._fence_request_time > _FENCE_RETRY_INTERVAL
        ):
            self._fence_request_time, connection = self._now, self.connection
            fence_types = FENCE_CEILING | FENCE_CIRCLE | FENCE_POLYGON
            connection.send_command(connection.dialect.MAV_CMD_DO_FENCE_ENABLE, 1, fence_types)

    def _describe_entry_failure(self, arbiter: ModeArbiter) -> str:
        if not arbiter.verified:
            return f"it did not answer TIMESYNC and a heartbeat request within {MAX_REPORT_AGE} s"
        if not self._is_fence_active:
            return "it did not accept MAV_CMD_DO_FENCE_ENABLE"
        return f"it did not enter {self.connection.get_mode_name(self._spec.control_mode)}"

    def _list_flight_faults(self) -> list[str]:
        faults = list(mavlink_telemetry.list_flight_faults(self.connection, self._now))
        if self._monitor.failsafe:
            faults.append("it reports an active failsafe")
        mode, get_mode_name = self._monitor.mode, self.connection.get_mode_name
        if not (faults or self._arbiter or mode is None or mode in self._spec.entry_modes):
            entry_modes = " or ".join(map(get_mode_name, self._spec.entry_modes))
            faults.append(f"it is in {get_mode_name(mode)}; select {entry_modes} first")
        return faults

    def _read_new_odometry(self) -> Odometry | None:
        connection, origin = self.connection, self._site and self._site.origin
        if not (origin and connection.latest.keys() >= mavlink_telemetry.STATE_MESSAGES):
            return None
        stamp = connection.latest["GLOBAL_POSITION_INT"].time_boot_ms
        attitude_age = self._now - connection.receive_times["ATTITUDE"]
        if stamp == self._position_stamp or attitude_age >= _MAX_ATTITUDE_AGE:
            return None
        self._position_stamp = stamp
        state = mavlink_telemetry.read_telemetry(connection, origin)
        return guidance.odometry(connection.aircraft, state)
