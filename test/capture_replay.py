"""Gives a fake airframe the setpoints of a captured flight, and compares the two responses."""

import math

import numpy as np

from airframes import AIRFRAMES, Wing

# The largest root-mean-square errors.
_MAX_ERRORS = {"course": 8.0, "vertical speed": 0.7, "ground speed": 1.0}  # degrees, and m/s


def compute_errors(records, airframe_class, model):
    """Return the error of each quantity in `_MAX_ERRORS`, at each captured position."""
    airframe, setpoint, errors = airframe_class(model, (0, 0, 0), (0, 0)), None, []
    latest, previous_time = {}, None
    for time, message in records:
        name = message.get_type()
        latest[name] = message
        if name.startswith("SET_"):
            setpoint = message
        if name != "GLOBAL_POSITION_INT" or not (setpoint and "ATTITUDE" in latest):
            continue
        velocity = [message.vx / 100, message.vy / 100, message.vz / 100]
        if previous_time is None:
            airframe.velocity, airframe.yaw = velocity, math.atan2(velocity[1], velocity[0])
            if airframe_class is Wing:
                airframe.airspeed, airframe.pitch = math.hypot(*velocity), latest["ATTITUDE"].pitch
        else:
            airframe.step(setpoint, time - previous_time)
            north, east, down = airframe.velocity
            course_error = math.atan2(east, north) - math.atan2(velocity[1], velocity[0])
            speed_error = math.hypot(north, east) - math.hypot(*velocity[:2])
            course_error = math.degrees(math.remainder(course_error, math.tau))
            errors.append((course_error, down - velocity[2], speed_error))
        previous_time = time
    return np.array(errors)


def assert_matches_capture(name, records):
    errors = compute_errors(records, *AIRFRAMES[name])
    assert len(errors) > 200
    measured = dict(zip(_MAX_ERRORS, np.sqrt(np.mean(errors**2, axis=0)), strict=True))
    assert {key: error for key, error in measured.items() if error > _MAX_ERRORS[key]} == {}
