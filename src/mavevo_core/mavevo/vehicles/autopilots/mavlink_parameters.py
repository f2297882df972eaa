"""Reads the autopilot parameters that the checks use, and keeps them current."""

import math
import struct
from collections import Counter, deque
from typing import Any

from mavevo.vehicles.autopilots.mavlink_connection import MavlinkConnection

_REQUEST_INTERVAL = 0.2
_REFRESH_COUNT = 4  # known parameters that are read again in each interval
_MAX_REQUEST_COUNT = 16  # in each interval; ArduPilot queues 20
_ABSENT_AFTER_REQUESTS = 4


class ParameterReader:
    """A parameter is requested from the first time that `get_value` names it."""

    def __init__(self, connection: MavlinkConnection) -> None:
        self._connection = connection
        self._values: dict[str, float] = {}
        self._names: deque[str] = deque()
        self._request_counts: Counter[str] = Counter()
        self._request_time = -math.inf

    def get_value(self, name: str) -> float | None:
        if name not in self._names:
            self._names.append(name)
        return self._values.get(name)

    def is_absent(self, name: str) -> bool:
        """Return whether the autopilot has answered for other parameters, but never for `name`."""
        is_unanswered = self._request_counts[name] > _ABSENT_AFTER_REQUESTS
        return is_unanswered and bool(self._values) and name not in self._values

    def handle_message(self, message: Any) -> None:
        if message.get_type() != "PARAM_VALUE":
            return
        connection, value = self._connection, message.param_value
        is_integer = message.param_type == connection.dialect.MAV_PARAM_TYPE_INT32
        if is_integer and connection.spec.firmware.has_bytewise_parameters:
            (value,) = struct.unpack("<i", struct.pack("<f", value))
        self._values[message.param_id] = value

    def send_requests(self, now: float) -> None:
        """Request new parameters, and the others in turn, since a ground station can set them."""
        if now - self._request_time < _REQUEST_INTERVAL:
            return
        self._request_time, connection = now, self._connection
        new_names = [n for n in self._names if n not in self._values and not self.is_absent(n)]
        self._names.rotate(_REFRESH_COUNT)
        names = dict.fromkeys([*new_names, *list(self._names)[:_REFRESH_COUNT]])
        for name in list(names)[:_MAX_REQUEST_COUNT]:
            self._request_counts[name] += 1
            connection.protocol.param_request_read_send(*connection.target, name.encode(), -1)
