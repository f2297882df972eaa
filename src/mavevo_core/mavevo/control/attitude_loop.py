"""Holds a wing's posture with its control surfaces: the part that a real autopilot does."""

import math
from typing import NamedTuple

from mavevo.control.frames import clamp
from mavevo.control.guidance import Posture, Telemetry
from mavevo.vehicles.fit import GRAVITY


class Surfaces(NamedTuple):
    """From -1 to 1. They lift the left wing, raise the nose and swing it left."""

    aileron: float
    elevator: float
    rudder: float


class Gains(NamedTuple):
    """Of a surface's travel, per radian or per radian a second."""

    roll: float
    roll_rate: float
    pitch: float
    pitch_rate: float
    yaw_rate: float


class AttitudeLoop:
    _INTEGRAL_SECONDS = 1.5

    def __init__(self, gains: Gains) -> None:
        self._gains, self._elevator_trim = gains, 0.0

    def surfaces(self, wanted: Posture, state: Telemetry, seconds: float) -> Surfaces:
        gains, (rolling, diving, yawing) = self._gains, state.angular
        # A level turn at this bank takes these rates about the body's own axes.
        turn = -GRAVITY * math.tan(clamp(state.roll, 1.0)) / max(state.airspeed, 1.0)
        rising, swinging = -turn * math.sin(state.roll), turn * math.cos(state.roll)
        raising = gains.pitch * (wanted.pitch - state.pitch)
        trim = self._elevator_trim + raising * seconds / self._INTEGRAL_SECONDS
        self._elevator_trim = clamp(trim, 0.7)
        return Surfaces(
            clamp(gains.roll * (wanted.roll - state.roll) - gains.roll_rate * rolling, 1.0),
            clamp(raising + self._elevator_trim + gains.pitch_rate * (rising + diving), 1.0),
            clamp(gains.yaw_rate * (swinging - yawing), 1.0),
        )
