"""A MAVLink connection to one autopilot, which keeps its telemetry streams at their rates."""

import io
import math
import socket
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mavevo.errors import RunError
from mavevo.extras import require_extra
from mavevo.vehicles.autopilot_specs import AUTOPILOT_SPECS
from mavevo.vehicles.profile import Aircraft

AUTOPILOT_COMPONENT, OWN_COMPONENT = 1, 191  # MAV_COMPONENT: AUTOPILOT1, ONBOARD_COMPUTER
_MAX_MESSAGES_PER_POLL = 200  # so that a flood cannot delay commands
_HEARTBEAT_INTERVAL = 1.0
_MIN_RATE_FRACTION = 0.7  # a slower stream is requested again
# MAVProxy lowers all rates to 4 Hz every 15 s, which shows first as a late position.
_MAX_POSITION_GAP, _MIN_REQUEST_INTERVAL = 0.09, 0.2
_STATE_REQUEST_INTERVAL = 0.05


class MavlinkConnection:
    """Times are seconds on a monotonic clock."""

    def __init__(self, aircraft: Aircraft) -> None:
        mavutil = require_extra("pymavlink.mavutil", "mavlink")
        self.dialect = require_extra("pymavlink.dialects.v20.all", "mavlink")
        self.aircraft, self.spec = aircraft, AUTOPILOT_SPECS[aircraft.autopilot]
        self.target = aircraft.system_id, AUTOPILOT_COMPONENT
        # pymavlink lets a second reader take over a port, which would starve the first.
        self._lock_socket = socket.socket(socket.AF_UNIX)
        try:
            self._lock_socket.bind(f"\0mavevo {aircraft.connection[-90:]}")
        except OSError:
            self._lock_socket.close()
            raise RunError(f"{aircraft.connection}: in use by another mavevo process") from None
        try:
            self._transport = mavutil.mavlink_connection(
                aircraft.connection, aircraft.baud, aircraft.system_id, OWN_COMPONENT
            )
        except OSError as error:
            self._lock_socket.close()
            raise RunError(f"{aircraft.connection}: {error}") from None
        self._output = io.BytesIO()
        # pymavlink starts in MAVLink 1, which has no CURRENT_MODE. This parser reads both versions.
        protocol = self.dialect.MAVLink(self._output, aircraft.system_id, OWN_COMPONENT)
        protocol.robust_parsing = True
        self._transport.mav, self._transport.first_byte = protocol, False
        table = self.spec.pymavlink_mode_table
        self._mode_names = {**(getattr(mavutil, table) if table else {}), **self.spec.mode_names}
        self.latest: dict[str, Any] = {}  # the newest message of each stream
        self.receive_times: dict[str, float] = {}
        self.other_system_ids: set[int] = set()
        self._message_counts: Counter[str] = Counter()
        self._heartbeat_time = self._request_time = self._state_request_time = -math.inf

    @property
    def protocol(self) -> Any:
        """pymavlink's encoder, whose `*_send` methods queue a message until `flush`."""
        return self._transport.mav

    def flush(self) -> None:
        """Send the queued messages together, since MAVProxy forwards one datagram in each loop."""
        if data := self._output.getvalue():
            self._transport.write(data)
            self._output.seek(0)
            self._output.truncate()

    def close(self) -> None:
        self._transport.close()
        self._lock_socket.close()

    def get_mode_name(self, mode: int) -> str:
        return str(self._mode_names.get(mode, f"mode {mode}"))

    def receive_messages(self, now: float) -> Iterator[Any]:
        """Yield the autopilot's waiting messages, and record those of its streams."""
        for _ in range(_MAX_MESSAGES_PER_POLL):
            if (message := self._transport.recv_msg()) is None:
                return
            name = message.get_type()
            if name == "BAD_DATA" or message.get_srcComponent() != AUTOPILOT_COMPONENT:
                continue
            if message.get_srcSystem() != self.aircraft.system_id:
                self.other_system_ids.add(message.get_srcSystem())
                continue
            if name == "ATTITUDE" and not math.isfinite(message.roll + message.pitch + message.yaw):
                continue
            if name in self.spec.firmware.streams:
                self.latest[name], self.receive_times[name] = message, now
                self._message_counts[name] += 1
            yield message

    def maintain_streams(self, now: float) -> None:
        """Send a heartbeat when due, and restore rates that a ground station or reboot lowered."""
        is_connected, streams = "HEARTBEAT" in self.latest, self.spec.firmware.streams
        if now - self._heartbeat_time >= _HEARTBEAT_INTERVAL / (1 if is_connected else 4):
            self._heartbeat_time, dialect = now, self.dialect
            self.protocol.heartbeat_send(
                dialect.MAV_TYPE_ONBOARD_CONTROLLER,
                dialect.MAV_AUTOPILOT_INVALID,
                0,
                0,
                dialect.MAV_STATE_ACTIVE,
            )
            for name, (rate, _) in streams.items():
                if is_connected and self._message_counts[name] < _MIN_RATE_FRACTION * (rate or 0):
                    self._request_stream(name)
            self._message_counts.clear()
        gap = now - self.receive_times.get("GLOBAL_POSITION_INT", -math.inf)
        if is_connected and gap > _MAX_POSITION_GAP:
            self._restore_streams(now)

    def send_command(self, command: int, *parameters: float) -> None:
        self.protocol.command_long_send(*self.target, command, 0, *[*parameters, *[0] * 7][:7])

    def _restore_streams(self, now: float) -> None:
        # ArduPilot applies a new rate only after one more period of the old one.
        if now - self._state_request_time >= _STATE_REQUEST_INTERVAL:
            self._state_request_time, dialect = now, self.dialect
            self.send_command(dialect.MAV_CMD_REQUEST_MESSAGE, dialect.MAVLINK_MSG_ID_ATTITUDE)
            position_id = dialect.MAVLINK_MSG_ID_GLOBAL_POSITION_INT
            self.send_command(dialect.MAV_CMD_REQUEST_MESSAGE, position_id)
        if now - self._request_time >= _MIN_REQUEST_INTERVAL:
            self._request_time = now
            for name in self.spec.firmware.streams:
                self._request_stream(name)

    def _request_stream(self, name: str) -> None:
        if rate := self.spec.firmware.streams[name].rate:
            message_id = getattr(self.dialect, f"MAVLINK_MSG_ID_{name}")
            self.send_command(self.dialect.MAV_CMD_SET_MESSAGE_INTERVAL, message_id, 1e6 / rate)
