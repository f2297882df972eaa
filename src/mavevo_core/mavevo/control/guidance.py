"""From rates of turn and pitch to what each airframe can follow, and from its state to odometry.

To the network, the nose is the direction of flight through the air. So the pitch in the odometry is
the angle of climb: a multicopter's tilt and sideslip, and a wing's angle of attack, are left out.
"""

import math
from typing import NamedTuple

from transforms3d.euler import euler2quat

from mavevo.control.frames import Attitude, Motion, clamp
from mavevo.control.readings import Odometry
from mavevo.settings import Triple
from mavevo.vehicles.fit import GRAVITY
from mavevo.vehicles.profile import Aircraft

_MAX_TRIM, _TRIM_SECONDS = math.radians(10), 3.0
_PITCH_ALLOWANCE = math.radians(0.5)  # beyond max_pitch, for the angle of attack
# A wing that sideslips turns more slowly than its bank implies, by a fraction measured in flight.
_MIN_TURN_EFFICIENCY, _EFFICIENCY_SECONDS, _MIN_ESTIMATION_BANK = 0.6, 2.0, math.radians(12)
_THRUST_PER_SPEED, _THRUST_PER_DISTANCE, _THRUST_PER_CLIMB = 0.08, 0.02, 1.5


class Telemetry(NamedTuple):
    """An airframe's true state. Places and velocities are east, north and up."""

    position: Triple
    velocity: Triple
    roll: float  # lifts the left wing
    pitch: float  # raises the nose
    yaw: float  # left of east
    angular: Triple  # about the body's forward, left and up
    airspeed: float


class Posture(NamedTuple):
    """What a wing is asked to hold."""

    roll: float
    pitch: float
    thrust: float  # from 0 to 1


def climb_angle(aircraft: Aircraft, state: Telemetry) -> float:
    speed = state.airspeed if aircraft.airframe == "wing" else aircraft.speed
    return math.asin(clamp(state.velocity[2] / max(aircraft.speed / 2, speed), 0.9))


def odometry(aircraft: Aircraft, state: Telemetry) -> Odometry:
    """The caller gives it a stamp and a frame's name."""
    roll, yaw, (east, north, _) = state.roll, state.yaw, state.velocity
    if aircraft.airframe != "wing":
        roll = 0.0
        if math.hypot(east, north) > aircraft.speed / 2:
            yaw = math.atan2(north, east)
    orientation = tuple(euler2quat(roll, -climb_angle(aircraft, state), yaw).tolist())
    linear = Attitude(orientation).to_body(*state.velocity)
    return Odometry(0, "", state.position, orientation, linear, state.angular)


def _measure_turn_efficiency(state: Telemetry) -> float | None:
    """Return the rate of turn over that of a coordinated turn, or None if the bank is small."""
    if not (abs(state.roll) > _MIN_ESTIMATION_BANK and state.airspeed > 0):
        return None
    _, pitch_rate, yaw_rate = state.angular
    turn_rate = pitch_rate * math.sin(state.roll) + yaw_rate * math.cos(state.roll)
    efficiency = -turn_rate * state.airspeed / (GRAVITY * math.tan(state.roll))
    return max(_MIN_TURN_EFFICIENCY, min(1.0, efficiency))


class Guidance:
    """One spell of control. A motion of zero asks for a hover, or for straight and level flight."""

    def __init__(self, aircraft: Aircraft, state: Telemetry) -> None:
        self._aircraft, self._climb = aircraft, climb_angle(aircraft, state)
        self._trim, self._thrust_trim = self._attack(state), 0.0
        self._turn_efficiency = _measure_turn_efficiency(state) or 1.0

    def get_climb_rate(self) -> float:
        """Return the commanded vertical speed."""
        return self._aircraft.speed * math.sin(self._climb)

    def velocity(self, motion: Motion, state: Telemetry, seconds: float) -> tuple[Triple, float]:
        """For a multicopter: its velocity, and its rate of turn."""
        turn, speed = (
            self._follow(motion, state, seconds),
            min(motion.forward, self._aircraft.speed),
        )
        level, rising = speed * math.cos(self._climb), speed * math.sin(self._climb)
        return (level * math.cos(state.yaw), level * math.sin(state.yaw), rising), turn

    def posture(self, motion: Motion | None, state: Telemetry, seconds: float) -> Posture:
        """For a wing, which banks to turn. With no motion it circles, as in a loiter."""
        aircraft, turn = self._aircraft, self._follow(motion or Motion(), state, seconds)
        if motion is None:
            turn = -math.radians(aircraft.turn_rate)
        self._trim += (self._attack(state) - self._trim) * seconds / _TRIM_SECONDS
        if efficiency := _measure_turn_efficiency(state):
            change = efficiency - self._turn_efficiency
            self._turn_efficiency += change * seconds / _EFFICIENCY_SECONDS
        bank = math.atan(turn * state.airspeed / (GRAVITY * self._turn_efficiency))
        roll = clamp(-bank, math.radians(aircraft.max_bank))
        shortfall = aircraft.speed - state.airspeed
        self._thrust_trim = clamp(
            self._thrust_trim + _THRUST_PER_DISTANCE * shortfall * seconds, 0.3
        )
        thrust = aircraft.cruise_throttle + self._thrust_trim
        thrust += _THRUST_PER_SPEED * shortfall + _THRUST_PER_CLIMB * self._climb
        # Feedback on the climb angle would oscillate with an autopilot's own pitch loop.
        pitch = clamp(self._climb + self._trim, math.radians(aircraft.max_pitch) + _PITCH_ALLOWANCE)
        return Posture(roll, pitch, max(0.0, min(1.0, thrust)))

    def _follow(self, motion: Motion, state: Telemetry, seconds: float) -> float:
        """Moves the wanted angle of climb on, and returns the rate of turn."""
        aircraft = self._aircraft
        rates = Attitude(odometry(aircraft, state).orientation).rates(motion.angular)
        turn, pitch, _ = (clamp(rate, math.radians(aircraft.turn_rate)) for rate in rates)
        steepest = math.asin(min(1.0, aircraft.max_climb / aircraft.speed))
        climb = clamp(self._climb + pitch * seconds, math.radians(aircraft.max_pitch))
        self._climb = min(climb, steepest) if motion.forward else 0.0
        return turn

    def _attack(self, state: Telemetry) -> float:
        return clamp(state.pitch - climb_angle(self._aircraft, state), _MAX_TRIM)
