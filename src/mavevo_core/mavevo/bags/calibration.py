"""`mavevo calibrate`: fits a vehicle's profile to what it did with its commands.

A network steers by the odometry's orientation, so the fit is to that. A multicopter's gyro follows
a command several times sooner than its course does.
"""

import math
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mavevo.arrays import Floats
from mavevo.bags import tables
from mavevo.bags.journal import Journal, journals
from mavevo.bags.reading import Bag
from mavevo.bags.response import Response, Segment, fit_response
from mavevo.control.frames import Attitude
from mavevo.controller_files import parse_controller
from mavevo.documents import Document, as_yaml
from mavevo.flight.tasks import MAX_DELAY
from mavevo.settings import Place, choose
from mavevo.storage.outputs import write_outputs
from mavevo.vehicles.fit import scale
from mavevo.vehicles.profile import Aircraft, Vehicle, parse_vehicle

_LEAST_STEPS = 40
_LEAST_EXPLAINED = 0.5
_GAP = 5  # steps without a command, after which a new spell of control begins
_LEAST_TURN = 0.1  # of the profile's rate, as the commands' standard deviation
_MIN_SPELL_STEPS = 10
_MIN_CLIMB_DEVIATION = math.radians(1)  # the standard deviation of the commanded climb angle
_CRUISE_FRACTION = 0.9  # of the median speed, at which a start from hover is over

type _Table = dict[str, Floats]
type _Spell = tuple[_Table, NDArray[np.bool_]]  # its steps, and which of them are to be fitted


def calibrate(path: Path, out: Path | None, namespace: str, overwrite: bool) -> Document:
    place = Place(str(path))
    if overwrite and not out:
        raise Place("overwrite").error("has no effect without --out")
    if out and out.exists() and not overwrite:
        raise Place(str(out)).error("exists; name a new file, or pass --overwrite")
    found = {n: j for n, j in journals(Bag(path)).items() if j.steps and not j.missing()}
    if not found:
        raise place.error("has no controller's steps; `mavevo replay` says what is missing")
    if len(found) > 1 and not namespace:
        raise place.error(f"has several vehicles; choose with --namespace from {', '.join(found)}")
    journal = choose(found, f"/{namespace.strip('/')}" if namespace else min(found), place)
    result = fit_profile(journal, place)
    profile = replace(journal.setups[0].vehicle, **result["fitted"]).file()
    parse_vehicle(profile, Place(f"{path}: the fitted profile"))
    if out:
        del profile["name"]
        write_outputs("calibrate", out.parent, {out.name: as_yaml(profile).encode()}, overwrite)
    return result


def fit_profile(journal: Journal, place: Place) -> Document:
    """Return the `fitted` and `recorded` settings, and the response of each of the `axes`."""
    if any(setup.shadow for setup in journal.setups):
        raise place.error("is of a shadow, whose commands the vehicle never had")
    vehicle = journal.setups[0].vehicle
    spells = _split_spells(journal)
    turn_rates = [rate for table, valid in spells for rate in table["commanded_turn_rate"][valid]]
    min_deviation = _LEAST_TURN * math.radians(vehicle.turn_rate)
    if len(turn_rates) < _LEAST_STEPS or np.std(turn_rates) < min_deviation:
        raise place.error("has too little turning to fit; record a longer run with some turns")

    segments = [
        Segment(t["seconds"], _integrate(t, "commanded_turn_rate"), np.unwrap(t["yaw"]), valid)
        for t, valid in spells
    ]
    heading = fit_response(segments, with_delay=isinstance(vehicle, Aircraft))
    if heading.explained < _LEAST_EXPLAINED:
        raise place.error(
            f"its turns do not follow its commands: a fit explains {max(heading.explained, 0):.0%}"
        )
    axes = {"heading": heading}
    # A vehicle that overshoots is not asked for faster turns than it was.
    fitted = {"turn_rate": round(min(heading.gain, 1.0) * vehicle.turn_rate, 3), "lag": heading.lag}
    if isinstance(vehicle, Aircraft):
        if climb := _fit_climb(vehicle, spells):
            axes["climb"] = climb
        max_delay = _get_max_delay(journal, replace(vehicle, turn_rate=fitted["turn_rate"]))
        fitted["lag"], fitted["delay"] = _combine_axes(list(axes.values()), max_delay)
        fitted["speed"] = _fit_airspeed(journal, spells)
    else:
        fitted["speed"] = min(_fit_distance(spells).gain, 1.0) * vehicle.speed
    values: dict[str, Any] = {key: round(float(value), 3) for key, value in sorted(fitted.items())}
    return {
        "fitted": values,
        "recorded": {key: getattr(vehicle, key) for key in values},
        "explained": heading.explained,
        "steps": len(turn_rates),
        "axes": {name: response._asdict() for name, response in axes.items()},
    }


def _split_spells(journal: Journal) -> list[_Spell]:
    """Split the steps whose odometry is in the bag at each engagement, and at each gap."""
    table = tables.columns(journal, [0.0] * len(journal.steps))
    table["step_index"] = np.arange(len(journal.steps), dtype=float)
    (known,) = np.isfinite(table["yaw"] + table["commanded_turn_rate"]).nonzero()
    if len(known) < _MIN_SPELL_STEPS:
        return []
    times = table["seconds"][known]
    intervals = np.diff(times)
    engagements = sorted(journal.seconds(e.stamp) for e in journal.events if e.kind == "engaged")
    breaks = np.diff(np.searchsorted(engagements, times, side="right")) != 0
    breaks |= (intervals <= 0) | (intervals > _GAP * np.median(intervals))
    flies = isinstance(journal.setups[0].vehicle, Aircraft)
    cruise_speed = np.median(table["achieved_speed"][known])
    spells = []
    for rows in np.split(known, np.flatnonzero(breaks) + 1):
        speeds, valid = table["achieved_speed"][rows], np.ones(len(rows), bool)
        if flies:  # a slow multicopter's course is noise, and its odometry has its nose instead
            accelerated = np.logical_or.accumulate(speeds >= _CRUISE_FRACTION * cruise_speed)
            valid = accelerated & (speeds > cruise_speed / 2)
        if valid.sum() >= _MIN_SPELL_STEPS:
            spells.append(({name: column[rows] for name, column in table.items()}, valid))
    return spells


def _integrate(table: _Table, column: str) -> Floats:
    """Return the integral of a command that is held from each step until the next."""
    return np.append(0.0, np.cumsum(table[column][:-1] * np.diff(table["seconds"])))


def _fit_climb(aircraft: Aircraft, spells: list[_Spell]) -> Response | None:
    """Return None if the flight was level, or its climb angle did not follow the commands."""
    descent_limit = math.inf if aircraft.airframe == "ideal" else math.radians(aircraft.max_pitch)
    climb_limit = descent_limit
    if aircraft.max_climb < aircraft.speed:
        climb_limit = min(climb_limit, math.asin(aircraft.max_climb / aircraft.speed))
    segments = []
    for table, valid in spells:
        # Guidance saturates its target angle, so a command beyond a limit has no effect.
        targets = accumulate(
            np.diff(_integrate(table, "commanded_pitch_rate")).tolist(),
            lambda angle, change: max(-descent_limit, min(climb_limit, angle + change)),
            initial=float(table["pitch"][0]),
        )
        angles = np.unwrap(table["pitch"])
        segments.append(Segment(table["seconds"], np.array(list(targets)), angles, valid))
    if max(segment.commanded[segment.valid].std() for segment in segments) < _MIN_CLIMB_DEVIATION:
        return None
    response = fit_response(segments, with_delay=True)
    return response if response.explained >= _LEAST_EXPLAINED else None


def _fit_distance(spells: list[_Spell]) -> Response:
    segments = []
    for table, valid in spells:
        times, commanded = table["seconds"], _integrate(table, "commanded_speed")
        distances = np.append(0.0, np.cumsum(table["achieved_speed"][1:] * np.diff(times)))
        segments.append(Segment(times, commanded, distances, valid))
    return fit_response(segments, with_delay=False)


def _get_max_delay(journal: Journal, vehicle: Vehicle) -> float:
    """Return the longest delay that the recorded task can simulate, rounded down to 1 ms."""
    genome, text = next(iter(journal.genomes.items()))
    step_seconds = scale(vehicle, parse_controller(text, f"genome {genome}").task).seconds
    return math.floor(1000 * MAX_DELAY * step_seconds) / 1000


def _combine_axes(responses: list[Response], max_delay: float) -> tuple[float, float]:
    """Return one lag and delay, whose sum and lag are at least those of every axis.

    The guard's margins grow with `lag + delay` and `2 * lag + delay`, so they cover each axis.
    Any delay beyond `max_delay` counts as lag.
    """
    total = max(response.lag + response.delay for response in responses)
    delay = min(total - max(response.lag for response in responses), max_delay)
    return total - delay, delay


def _fit_airspeed(journal: Journal, spells: list[_Spell]) -> float:
    """Velocity over the ground is the airspeed along the nose, plus a steady wind."""
    rows, velocities = [], []
    for index in np.concatenate([table["step_index"][valid] for table, valid in spells]):
        odometry = journal.sensors["odom"][journal.steps[int(index)].sensor_stamps[0]]
        attitude = Attitude(odometry.orientation)
        rows.append(np.column_stack([attitude.forward, np.eye(3)[:, :2]]))
        velocities.append(attitude.to_world(*odometry.linear))
    # With few headings the two cannot be told apart, so a little weight says that the air is still.
    design = np.vstack([*rows, [[0, 0.1, 0], [0, 0, 0.1]]])
    return float(np.linalg.lstsq(design, np.append(velocities, [0, 0]), rcond=None)[0][0])
