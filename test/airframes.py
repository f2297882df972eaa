"""The fake autopilot's flight models, fitted to the captures in test/captures."""

import math
from typing import NamedTuple

from pymavlink.dialects.v20 import all as mavlink

from mavevo.control.guidance import Posture
from mavevo.simulation import jsbsim

_GRAVITY = 9.81


def get_angles(setpoint):
    """Return the roll and pitch of a SET_ATTITUDE_TARGET."""
    w, x, y, z = setpoint.q
    return math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)), math.asin(2 * (w * y - z * x))


def approach(value, target, time_constant, time_step):
    return value + (target - value) * time_step / (time_constant + time_step)


class Airframe:
    """North, east, down, in metres and radians."""

    def __init__(self, model, position, wind):
        self.model, self.position, self.velocity, self.wind = model, list(position), [0.0] * 3, wind
        self.roll = self.pitch = self.yaw = self.yaw_rate = self.airspeed = 0.0

    def step(self, setpoint, time_step):
        self._follow(setpoint, time_step)
        self.yaw = math.remainder(self.yaw + self.yaw_rate * time_step, math.tau)
        self.position = [
            p + v * time_step for p, v in zip(self.position, self.velocity, strict=True)
        ]


class MulticopterModel(NamedTuple):
    horizontal_lag: float
    vertical_lag: float
    yaw_lag: float


class Multicopter(Airframe):
    mav_type = mavlink.MAV_TYPE_QUADROTOR

    def _follow(self, setpoint, time_step):
        model = self.model
        *target, rate = (
            (setpoint.vx, setpoint.vy, setpoint.vz, setpoint.yaw_rate) if setpoint else [0] * 4
        )
        lags = model.horizontal_lag, model.horizontal_lag, model.vertical_lag
        axes = zip(self.velocity, target, lags, strict=True)
        self.velocity = [approach(*axis, time_step) for axis in axes]
        self.yaw_rate = approach(self.yaw_rate, rate, model.yaw_lag, time_step)
        self.airspeed = math.hypot(*self.velocity)
        self.pitch = -0.04 * self.airspeed


class WingModel(NamedTuple):
    cruise_speed: float
    cruise_throttle: float
    max_acceleration: float  # from no throttle to full
    attack_angle: float  # pitch in level flight
    turn_efficiency: float  # of a coordinated turn at the same bank
    roll_lag: float
    pitch_frequency: float  # of the autopilot's closed pitch loop, in radians a second
    pitch_damping: float
    climb_lag: float  # of the flight path behind the nose


class Wing(Airframe):
    """It turns only by banking. With no setpoint it circles at its cruise speed."""

    mav_type = mavlink.MAV_TYPE_FIXED_WING
    _LOITER_BANK, _MAX_TIME_STEP = 0.5, 0.02

    def __init__(self, model, position, wind):
        super().__init__(model, position, wind)
        self.pitch, self.airspeed = model.attack_angle, model.cruise_speed
        self.climb_angle = self._pitch_rate = 0.0

    def _follow(self, setpoint, time_step):
        model = self.model
        roll, pitch = get_angles(setpoint) if setpoint else (self._LOITER_BANK, model.attack_angle)
        self.roll = approach(self.roll, roll, model.roll_lag, time_step)
        step_count = math.ceil(time_step / self._MAX_TIME_STEP)
        for _ in range(step_count):
            self._follow_pitch(pitch, time_step / step_count)
        if setpoint:
            drag = model.cruise_throttle * (self.airspeed / model.cruise_speed) ** 2
            acceleration = model.max_acceleration * (setpoint.thrust - drag)
            self.airspeed += (acceleration - _GRAVITY * math.sin(self.climb_angle)) * time_step
        else:
            self.airspeed = approach(self.airspeed, model.cruise_speed, 0.5, time_step)
        self.yaw_rate = model.turn_efficiency * _GRAVITY * math.tan(self.roll) / self.airspeed
        level_speed = self.airspeed * math.cos(self.climb_angle)
        self.velocity = [
            level_speed * math.cos(self.yaw) + self.wind[0],
            level_speed * math.sin(self.yaw) + self.wind[1],
            -self.airspeed * math.sin(self.climb_angle),
        ]

    def _follow_pitch(self, target, time_step):
        model, frequency = self.model, self.model.pitch_frequency
        damping = 2 * model.pitch_damping * frequency * self._pitch_rate
        self._pitch_rate += (frequency**2 * (target - self.pitch) - damping) * time_step
        self.pitch += self._pitch_rate * time_step
        climb_angle = self.pitch - model.attack_angle
        self.climb_angle = approach(self.climb_angle, climb_angle, model.climb_lag, time_step)


AIRFRAMES = {
    "arducopter": (Multicopter, MulticopterModel(0.7, 0.87, 0.2)),
    "px4-multicopter": (Multicopter, MulticopterModel(0.85, 0.3, 0.2)),
    "arduplane": (Wing, WingModel(22.6, 0.48, 11, -0.05, 0.71, 0.3, 6, 0.4, 0.15)),
    "px4-fixed-wing": (Wing, WingModel(15, 0.76, 30, -0.006, 1.0, 0.5, 6, 1.0, 0.22)),
}


class Cub:
    """JSBSim's, in six degrees of freedom. It hangs in the air until its first setpoint."""

    mav_type = mavlink.MAV_TYPE_FIXED_WING
    _SECONDS = 0.02

    def __init__(self, pose, wind):
        self._cub, self._owed = jsbsim.Cub(pose, 30, wind, self._SECONDS, seed=1), None
        self.step(None, 0)

    def step(self, setpoint, seconds):
        if setpoint or self._owed is not None:
            self._owed = (self._owed or 0) + seconds
            posture = (
                Posture(*get_angles(setpoint), setpoint.thrust)
                if setpoint
                else Posture(0.4, 0, 0.7)
            )
            while self._owed >= self._SECONDS:
                self._cub.hold(posture)
                self._owed -= self._SECONDS
        state = self._cub.state
        self.position, self.velocity = ((y, x, -z) for x, y, z in (state.position, state.velocity))
        self.roll, self.pitch, self.yaw = state.roll, state.pitch, math.pi / 2 - state.yaw
        self.yaw_rate, self.airspeed = -state.angular[2], state.airspeed
