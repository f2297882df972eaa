"""`mavevo calibrate`, on synthetic flights whose true responses are known."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
import pytest

from mavevo import InputError, load_controller
from mavevo.bags.calibration import fit_profile
from mavevo.bags.journal import Event, Journal, Step
from mavevo.control import guidance
from mavevo.control.frames import Attitude, Motion
from mavevo.control.readings import Odometry
from mavevo.control.setup import Setup
from mavevo.settings import Place
from mavevo.vehicles.fit import dynamics
from mavevo.vehicles.profile import Aircraft, Robot
from support import ROOT

COPTER = Aircraft(name="copter", speed=5, turn_rate=30, lag=0.8, max_pitch=15)
GENOME = ROOT / "config/controllers/reach.json"
PERIOD = 0.05


class DelayedLag:
    """A delay and a first-order lag, in seconds, from an initial `value`."""

    def __init__(self, lag, delay, value=0.0):
        self.pending = deque([value] * round(delay / PERIOD))
        self.lag, self.value = lag, value

    def step(self, target):
        self.pending.append(target)
        self.value += (self.pending.popleft() - self.value) * PERIOD / (PERIOD + self.lag)
        return self.value


def record_flight(course, climb, *, vehicle=COPTER, noise=0.0, gain=1.0, climb_rate=0.3):
    """Record three spells from hover. `course` and `climb` are each a lag and a delay.

    The nose and the gyro follow a command at once. `noise` is in the velocity, in m/s.
    """
    journal = Journal([Setup(vehicle, None)], {"genome": GENOME.read_text()}, start=0)
    random, max_pitch = np.random.default_rng(1), math.radians(vehicle.max_pitch)
    for spell in range(3):
        yaw, pitch, turn_rate, pitch_rate = 2.0 * spell, 0.0, 0.0, 0.0
        course_angle, climb_angle = DelayedLag(*course, yaw), DelayedLag(*climb)
        start = spell * 30 * 10**9
        journal.events.append(Event(start, "engaged", "", ""))
        for index in range(400):
            speed = min(vehicle.speed, 2.5 * index * PERIOD)
            level, up = math.cos(climb_angle.value), math.sin(climb_angle.value)
            direction = level * math.cos(course_angle.value), level * math.sin(course_angle.value)
            velocity = speed * np.array([*direction, up]) + random.normal(0, noise, 3)
            state = guidance.Telemetry(
                (0, 0, 30), tuple(velocity), 0, 0, yaw, (0, 0, gain * turn_rate), speed
            )
            stamp = start + round(index * PERIOD * 1e9)
            odometry = guidance.odometry(vehicle, state)._replace(stamp=stamp)
            if index % 25 == 0:
                turn_rate = math.radians(vehicle.turn_rate) * random.choice([-1, 0, 1])
                pitch_rate = climb_rate * random.uniform(-1, 1)
            rates = Attitude(odometry.orientation).body_rates((turn_rate, pitch_rate))
            motion = Motion(vehicle.speed, rates)
            journal.sensors["odom"][stamp] = odometry
            journal.steps.append(
                Step(stamp, "", (stamp,), (0, 0, 0), (), (), (), motion, motion, 0)
            )
            yaw += gain * turn_rate * PERIOD
            pitch = max(-max_pitch, min(max_pitch, pitch + pitch_rate * PERIOD))
            course_angle.step(yaw)
            climb_angle.step(pitch)
    return journal


def fit(journal):
    return fit_profile(journal, Place("bag"))


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 0.01), (0.15, 0.05)])
def test_the_fit_is_to_the_course_and_not_the_gyro(noise, tolerance):
    # These are ArduCopter's lag and delay, whose gyro has a lag of 0.08 s.
    result = fit(record_flight((0.36, 0.6), (0.2, 0.1), noise=noise))
    heading, climb = result["axes"]["heading"], result["axes"]["climb"]
    assert (heading["lag"], heading["delay"]) == pytest.approx((0.36, 0.6), abs=tolerance)
    assert (climb["lag"], climb["delay"]) == pytest.approx((0.2, 0.1), abs=tolerance)
    fitted = result["fitted"]
    assert fitted["lag"] + fitted["delay"] == pytest.approx(0.96, abs=tolerance)
    assert 2 * fitted["lag"] + fitted["delay"] >= 2 * 0.36 + 0.6 - tolerance
    assert (fitted["speed"], fitted["turn_rate"]) == pytest.approx((5, 30), rel=0.02)
    task = load_controller(GENOME).task
    assert dynamics(replace(COPTER, **fitted), task)["delay"] > 0  # it raises if too long


@pytest.mark.parametrize(
    ("course", "climb", "expected"),
    [
        ((0.5, 0.2), (0.2, 0.1), (0.5, 0.2)),
        ((0.2, 0.1), (0.9, 0.15), (0.9, 0.15)),
        ((0.3, 0.4), (0.6, 0.0), (0.6, 0.1)),
    ],
)
def test_the_profile_covers_the_slower_axis(course, climb, expected):
    fitted = fit(record_flight(course, climb))["fitted"]
    assert (fitted["lag"], fitted["delay"]) == pytest.approx(expected, abs=0.02)


def test_a_level_flight_is_fitted_by_its_heading_alone():
    result = fit(record_flight((0.5, 0.2), (3, 1), noise=0.05, gain=0.7, climb_rate=0))
    assert list(result["axes"]) == ["heading"]
    expected = {"speed": 5, "turn_rate": 21, "lag": 0.5, "delay": 0.2}
    assert result["fitted"] == pytest.approx(expected, rel=0.02, abs=0.03)


def test_outliers_and_lost_messages_do_not_bias_the_fit():
    journal = record_flight((0.5, 0.2), (0.2, 0.1), noise=0.05)
    odometry = journal.sensors["odom"]
    stamps = list(odometry)
    for stamp in stamps[70::97]:
        odometry[stamp] = odometry[stamp]._replace(orientation=odometry[stamp - 10**9].orientation)
    for stamp in stamps[::31]:
        del odometry[stamp]
    fitted = fit(journal)["fitted"]
    assert (fitted["lag"], fitted["delay"]) == pytest.approx((0.5, 0.2), abs=0.04)


def test_a_course_that_ignores_its_commands_is_refused():
    with pytest.raises(InputError, match="do not follow its commands"):
        fit(record_flight((0.5, 0.2), (0.2, 0.1), noise=0.05, gain=-1))


def test_a_robot_gets_a_lag_and_its_achieved_speed():
    robot = Robot(name="robot", speed=0.3, turn_rate=60, lag=0.1)
    journal, random = Journal([Setup(robot, None)], start=0), np.random.default_rng(2)
    turn_rate, speed, yaw = DelayedLag(0.25, 0), DelayedLag(0.25, 0), 0.0
    for index, stamp in enumerate(range(0, 20 * 10**9, round(PERIOD * 1e9))):
        if index % 20 == 0:
            motion = Motion(random.uniform(0, 0.3), (0, 0, random.uniform(-1, 1)))
        orientation = math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        journal.sensors["odom"][stamp] = Odometry(
            stamp, "", (0, 0, 0), orientation, (speed.value, 0, 0), (0, 0, 0)
        )
        journal.steps.append(Step(stamp, "", (stamp,), (0, 0, 0), (), (), (), motion, motion, 0))
        yaw += turn_rate.step(0.9 * motion.angular[2]) * PERIOD
        speed.step(0.8 * motion.forward)
    assert fit(journal)["fitted"] == pytest.approx(
        {"lag": 0.25, "speed": 0.24, "turn_rate": 54}, rel=0.01
    )
