"""The autopilot's mode reports in order of arrival, each with a bound on its age."""

import math
from collections import deque
from typing import Any, NamedTuple

_FAILSAFE_STATES = frozenset({5, 6, 8})  # MAV_STATE: CRITICAL, EMERGENCY, FLIGHT_TERMINATION
_SET_MODE_COMMAND = 176  # MAV_CMD_DO_SET_MODE
_ACCEPTED, _IN_PROGRESS = 0, 5  # MAV_RESULT
_SWITCH_CHANNELS = tuple(f"chan{number}_raw" for number in range(5, 17))
_MIN_SWITCH_TRAVEL = 100  # microseconds of pulse width between two reports
# ArduPilot acts 0.2 to 0.4 s after a switch moves. A turning knob must not block requests for good.
_SWITCH_DELAY, _MIN_SWITCH_INTERVAL = 0.45, 1.0
_MAX_EVENT_COUNT, _MAX_PROBE_COUNT = 256, 32


class ModeReport(NamedTuple):
    mode: int  # custom_mode
    failsafe: bool
    earliest_time: float  # the autopilot sent the report after this time; -inf if unknown


class ModeRejection(NamedTuple):
    result: int  # MAV_RESULT of a mode request


type ModeEvent = ModeReport | ModeRejection


class ModeMonitor:
    """Converts MAVLink messages to mode events. Times are seconds on a monotonic clock.

    The arrival time of a report says nothing about its age, because it may have waited in a radio
    or a socket. A probe is a TIMESYNC, which the autopilot echoes. On an ordered link, a heartbeat
    that follows the echo was sent after the probe was.
    """

    def __init__(self, component_id: int) -> None:
        self.mode: int | None = None
        self.failsafe = False  # according to the latest heartbeat
        self._component_id = component_id
        self._events: deque[ModeEvent] = deque(maxlen=_MAX_EVENT_COUNT)
        self._probe_stamps: deque[int] = deque(maxlen=_MAX_PROBE_COUNT)
        self._echoed_probe_time = self._switch_time = -math.inf
        self._pulse_widths: list[int] = []

    def is_switch_pending(self, now: float) -> bool:
        """Return whether the pilot has just moved a switch, which may be about to change mode."""
        return now - self._switch_time < _SWITCH_DELAY

    def register_probe(self, now: float) -> int:
        """Return the `ts1` field for a TIMESYNC that is sent at `now`."""
        self._probe_stamps.append(round(now * 1e9))
        return self._probe_stamps[-1]

    def pop_events(self) -> list[ModeEvent]:
        """Return and remove the events since the previous call, oldest first."""
        events = list(self._events)
        self._events.clear()
        return events

    def handle_message(self, message: Any, now: float) -> None:
        """Record `message`, which must come from the autopilot, if it concerns the mode."""
        match message.get_type():
            case "HEARTBEAT":
                self.mode = message.custom_mode
                self.failsafe = message.system_status in _FAILSAFE_STATES
                self._events.append(ModeReport(self.mode, self.failsafe, self._echoed_probe_time))
            case "CURRENT_MODE":
                # It has no failsafe flag and hides a failsafe that selects the intended mode,
                # so it gets no `earliest_time` and cannot authorise a request.
                self.mode = message.custom_mode
                failsafe = message.intended_custom_mode not in (0, self.mode)
                self._events.append(ModeReport(self.mode, failsafe, -math.inf))
            case "RC_CHANNELS":
                widths = [getattr(message, channel) for channel in _SWITCH_CHANNELS]
                pairs = zip(widths, self._pulse_widths, strict=False)
                has_moved = any(abs(new - old) > _MIN_SWITCH_TRAVEL for new, old in pairs)
                if has_moved and now - self._switch_time > _MIN_SWITCH_INTERVAL:
                    self._switch_time = now
                self._pulse_widths = widths
            case "TIMESYNC" if message.tc1 and message.ts1 in self._probe_stamps:
                self._echoed_probe_time = message.ts1 / 1e9
            case "COMMAND_ACK" if (
                message.command == _SET_MODE_COMMAND
                and message.target_component in (0, self._component_id)
                and message.result not in (_ACCEPTED, _IN_PROGRESS)
            ):
                self._events.append(ModeRejection(message.result))
