"""A vehicle's steps as columns of numbers, and CSV files of those and of its events."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

import numpy as np

from mavevo.arrays import Floats
from mavevo.bags.journal import Journal, Step
from mavevo.control.frames import Attitude, Motion
from mavevo.control.readings import Odometry

MOTIONS = ("requested", "commanded", "achieved")
PARTS = ("speed", "turn_rate", "pitch_rate")
_COLUMNS = (
    *("seconds", "x", "y", "z", "yaw", "pitch", "goal_x", "goal_y", "goal_z"),
    *(f"{motion}_{part}" for motion in MOTIONS for part in PARTS),
    "overrides",
)
_UNKNOWN = Odometry(0, "", (math.nan,) * 3, (math.nan,) * 4, (math.nan,) * 3, (math.nan,) * 3)


def columns(journal: Journal, divergence: Sequence[float]) -> dict[str, Floats]:
    """SI units and radians. What the bag lacks is NaN."""
    flies = journal.setups[0].vehicle.family == "flight"
    site_odometry = journal.compute_site_odometry()

    def row(step: Step) -> list[float]:
        odometry = site_odometry.get(step.sensor_stamps[0 if flies else -1], _UNKNOWN)
        attitude, achieved = (
            Attitude(odometry.orientation),
            Motion(odometry.linear[0], odometry.angular),
        )
        values = [journal.seconds(step.stamp), *odometry.position, attitude.yaw, attitude.pitch]
        values += step.goal if flies else [math.nan] * 3
        for motion in step.requested, step.command, achieved:
            values += motion.forward, *attitude.rates(motion.angular)[:2]
        return [*values, step.overrides]

    rows = np.array(list(map(row, journal.steps))).reshape(-1, len(_COLUMNS))
    table = {**dict(zip(_COLUMNS, rows.T, strict=True)), "divergence": np.array(divergence)}
    for field in "inputs", "outputs":
        lists = [getattr(step, field) for step in journal.steps]
        for index in range(max(map(len, lists), default=0)):
            values = [values[index] if index < len(values) else math.nan for values in lists]
            table[f"{field[:-1]}_{index}"] = np.array(values)
    return table


def steps_csv(journal: Journal, table: dict[str, Floats]) -> bytes:
    numbers = zip(*(column.tolist() for column in table.values()), strict=True)
    rows = ([*row, step.genome] for row, step in zip(numbers, journal.steps, strict=True))
    return _csv([*table, "genome"], rows)


def events_csv(journal: Journal) -> bytes:
    rows = ((journal.seconds(event.stamp), *event[1:]) for event in journal.events)
    return _csv(["seconds", "kind", "rule", "detail"], rows)


def _csv(heads: list[str], rows: Iterable[Sequence[float | str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(heads)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: float | str) -> float | str:
    if isinstance(value, str):  # a spreadsheet would run text that begins like a formula
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if math.isnan(value) else value
