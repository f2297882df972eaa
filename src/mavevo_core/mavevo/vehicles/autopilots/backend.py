"""The interface between the hand-over state machine and one kind of autopilot link."""

from dataclasses import dataclass
from typing import Literal, Protocol

from mavevo.control.frames import Motion
from mavevo.control.readings import Odometry

type ModeRequest = Literal["control", "safe"]


@dataclass(frozen=True)
class AutopilotStatus:
    mode: str = ""  # as the autopilot last reported it; empty before its first report
    armed: bool = False
    is_in_control_mode: bool = False  # whoever selected that mode
    has_control: bool = False  # whether a request for "control" has taken effect, and still holds
    pending_request: ModeRequest | None = None
    interruption: str | None = None  # why control was lost or denied since the previous poll
    faults: tuple[str, ...] = ()  # each forbids control
    odometry: Odometry | None = None  # if a position has arrived since the previous poll


class AutopilotBackend(Protocol):
    """Times are seconds on a monotonic clock. No method can arm, take off or land."""

    def poll_status(self, now: float) -> AutopilotStatus:
        """Process received messages and advance any pending request. Call it every 10 ms."""

    def request_mode(self, mode: ModeRequest) -> None:
        """Begin a change of mode. A pilot or a failsafe has priority over it."""

    def send_setpoint(self, twist: Motion, now: float) -> None:
        """Send one setpoint, which times out on the autopilot."""

    def close(self) -> None: ...
