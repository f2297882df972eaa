"""Changes the autopilot's mode during one engagement, with priority for a pilot or a failsafe."""

import math
from dataclasses import dataclass

from mavevo.vehicles.autopilots.mavlink_connection import MavlinkConnection
from mavevo.vehicles.autopilots.mode_monitor import ModeEvent, ModeMonitor, ModeReport

MAX_REPORT_AGE = 0.3  # seconds; an older report does not authorise a request
_PROBE_INTERVAL = 0.05
_EXECUTION_TIMEOUT = 0.2  # for the autopilot to apply a request that it has received
_RESTORE_TIMEOUT = 3.0  # after a request; a mode that it displaced is not restored later


@dataclass
class _Request:
    mode: int
    send_time: float
    delivery_time: float = math.inf  # when the answer to a later probe arrived
    displaced_mode: int | None = None  # selected by others while the request was in flight


class ModeArbiter:
    """Sends a mode request only in reply to a recent heartbeat that shows the expected mode.

    MAVLink has no conditional mode change, so a pilot or a failsafe can still act between that
    heartbeat and the arrival of the request. The arbiter then restores the mode that they selected.
    """

    def __init__(self, connection: MavlinkConnection, monitor: ModeMonitor, mode: int) -> None:
        self.mode = mode  # at the start, or as set by the latest request that took effect
        self.verified = False  # whether a recent heartbeat has shown the expected mode
        self.request_count = 0
        self.intervention: str | None = None  # describes what a pilot or a failsafe did
        self._connection, self._spec, self._monitor = connection, connection.spec, monitor
        self._request: _Request | None = None
        self._restore_mode: int | None = None
        self._yielded = self._failsafe = False
        self._probe_time = self._request_time = self._restore_deadline = -math.inf
        self._report_time = -math.inf  # `earliest_time` of the last report, if it has just arrived

    @property
    def request_pending(self) -> bool:
        return self._request is not None

    @property
    def is_restoring(self) -> bool:
        return self._restore_mode is not None and not self._yielded

    def get_exit_mode(self) -> int | None:
        """Return the mode that must be selected to end the engagement, or None."""
        if self._yielded:
            return None
        if self._restore_mode is not None:
            return self._restore_mode
        return self._spec.safe_mode if self.mode == self._spec.control_mode else None

    def handle_events(self, events: list[ModeEvent], now: float) -> None:
        """Apply the events that have arrived since the previous call."""
        self._report_time = -math.inf
        if now > self._restore_deadline:
            self._restore_mode = None
        for event in events:
            if isinstance(event, ModeReport):
                self._handle_report(event, now)
            else:
                self._request = None
        self.verified |= now - self._report_time <= MAX_REPORT_AGE

    def select_mode(self, mode: int | None, now: float) -> None:
        """Advance a change to `mode`, or with None only probe. Call after each `handle_events`."""
        report_is_recent = now - self._report_time <= MAX_REPORT_AGE
        retry_is_due = now - self._request_time >= _EXECUTION_TIMEOUT
        is_busy = self._request is not None or self._monitor.is_switch_pending(now)
        if mode is not None and report_is_recent and retry_is_due and not is_busy:
            # This probe's heartbeat shows the mode that the request replaces.
            self._send_probe(now)
            self._send_request(mode)
            self._request, self._request_time = _Request(mode, now), now
            self.request_count += 1
        elif now - self._probe_time >= _PROBE_INTERVAL:
            self._send_probe(now)

    def _send_probe(self, now: float) -> None:
        """Request a heartbeat whose age the monitor can bound."""
        connection, dialect = self._connection, self._connection.dialect
        connection.protocol.timesync_send(0, self._monitor.register_probe(now))
        connection.send_command(dialect.MAV_CMD_REQUEST_MESSAGE, dialect.MAVLINK_MSG_ID_HEARTBEAT)
        self._probe_time = now

    def _send_request(self, mode: int) -> None:
        dialect = self._connection.dialect
        self._connection.send_command(
            dialect.MAV_CMD_DO_SET_MODE,
            dialect.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED,
            *self._spec.firmware.encode_mode(mode),
        )

    def _handle_report(self, report: ModeReport, now: float) -> None:
        request, self._report_time = self._request, report.earliest_time
        # A failsafe that leaves the control mode selected has taken no action to override.
        failsafe_acted = (
            report.failsafe and not self._failsafe and report.mode != self._spec.control_mode
        )
        self._failsafe |= report.failsafe
        if request and report.mode == request.mode and not failsafe_acted:
            self._complete_request(request, now)
        elif report.mode != self.mode or failsafe_acted:
            self._yield_to(report)
        # Not timed from `send_time`: a stalled link delivers the request and later probes at once.
        if request and report.earliest_time > request.send_time:
            request.delivery_time = min(request.delivery_time, now)
            if report.earliest_time > request.delivery_time + _EXECUTION_TIMEOUT:
                self._request = None  # it was lost, or the mode has changed again since

    def _complete_request(self, request: _Request, now: float) -> None:
        self.mode, self._request, self._restore_mode = request.mode, None, None
        self._request_time = -math.inf
        if request.displaced_mode is None:
            return
        self._yielded = False
        self.intervention = (
            f"{self._describe_selection(request.displaced_mode)} while a request for "
            f"{self._connection.get_mode_name(request.mode)} was in flight, so check the mode"
        )
        self._restore_deadline = request.send_time + _RESTORE_TIMEOUT
        if request.displaced_mode != request.mode and now <= self._restore_deadline:
            self._restore_mode = request.displaced_mode

    def _yield_to(self, report: ModeReport) -> None:
        if self._request:
            self._request.displaced_mode = report.mode
        self.mode, self._yielded = report.mode, True
        self.intervention = self._describe_selection(report.mode)

    def _describe_selection(self, mode: int) -> str:
        return f"a pilot or a failsafe selected {self._connection.get_mode_name(mode)}"
