"""The state machine that takes control of an aircraft, returns it, and yields to a pilot."""

from enum import StrEnum

from mavevo.control.frames import Motion
from mavevo.vehicles.autopilots.backend import AutopilotBackend, AutopilotStatus


class Phase(StrEnum):
    IDLE = "idle"
    ENTERING = "entering"  # the control mode is requested
    COMMANDING = "commanding"
    LEAVING = "leaving"  # the safe mode is requested, or a mode that a request displaced


class Handover:
    """Times are seconds on a monotonic clock."""

    def __init__(self, backend: AutopilotBackend) -> None:
        self.status = AutopilotStatus(faults=("the autopilot has not been polled",))
        self.phase = Phase.IDLE
        self.latch: str | None = None  # why control is refused until `reset`
        self._backend = backend
        self._ticket = 0  # of the last engagement; each gets one attempt
        self._has_left_control_mode = False

    def reset(self) -> None:
        self.latch = None

    def list_objections(self) -> list[str]:
        """Return the reasons not to command the aircraft, as of the last poll."""
        latch = [f"{self.latch}; call reset to allow control again"] if self.latch else []
        return [*latch, *self.status.faults]

    def has_ended(self, ticket: int) -> bool:
        """Return whether the engagement `ticket` was refused or ended. It is never resumed."""
        return ticket == self._ticket and self.phase in (Phase.IDLE, Phase.LEAVING)

    def poll(self, now: float) -> None:
        self.status = status = self._backend.poll_status(now)
        self.latch = status.interruption or self.latch
        self._has_left_control_mode |= bool(status.mode) and not status.is_in_control_mode
        match status.pending_request:
            case "control":
                self.phase = Phase.ENTERING
            case "safe":
                self.phase = Phase.LEAVING
            case None:
                self.phase = Phase.COMMANDING if status.has_control else Phase.IDLE

    def update(self, ticket: int, motion: Motion, now: float) -> None:
        """Follow `motion`. `ticket` identifies the engagement, and is 0 if there is no command."""
        if self.phase is Phase.IDLE:
            if ticket not in (0, self._ticket):
                self._ticket = ticket
                if not self.list_objections():
                    self._backend.request_mode("control")
                    self.phase = Phase.ENTERING
        elif self.phase is not Phase.LEAVING:
            if ticket != self._ticket or self.list_objections():
                # One neutral setpoint. Without further ones, the autopilot's timeout acts too.
                self._backend.send_setpoint(Motion(), now)
                self._request_safe_mode()
            else:
                is_commanding = self.phase is Phase.COMMANDING
                self._backend.send_setpoint(motion if is_commanding else Motion(), now)

    def end_orphaned_engagement(self) -> None:
        """Request the safe mode if a killed process left the autopilot in the control mode.

        Once another mode has been reported, the control mode is someone else's selection.
        """
        if self.phase is Phase.IDLE and self.status.mode and not self._has_left_control_mode:
            self._request_safe_mode()

    def _request_safe_mode(self) -> None:
        self._backend.request_mode("safe")
        self.phase = Phase.LEAVING
