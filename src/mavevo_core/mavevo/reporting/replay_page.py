"""The page of a replayed bag: where each vehicle went, and how it followed its commands."""

import numpy as np
from matplotlib.figure import Figure

from mavevo.arrays import Floats
from mavevo.bags.journal import Journal
from mavevo.bags.tables import MOTIONS
from mavevo.bags.world import extract_world
from mavevo.documents import Document, as_yaml
from mavevo.reporting.page import template
from mavevo.reporting.svg import COLOURS, image
from mavevo.reporting.world_plot import draw_heights, draw_plan

_POINTS = 3000  # of one line
_MOST_EVENTS = 200  # on the page; the CSV file has them all
_LINES = dict(zip(MOTIONS, ("#aaaaaa", COLOURS[0], COLOURS[1]), strict=True))


def render(
    name: str, summary: Document, journals: dict[str, Journal], tables: dict[str, dict[str, Floats]]
) -> str:
    vehicles = [
        {
            "namespace": namespace,
            "journal": journal,
            "findings": summary["vehicles"][namespace],
            "events": journal.events[:_MOST_EVENTS],
            "path": _path(journal, tables[namespace]),
            "motion": journal.steps and _motion(journal, tables[namespace]),
            "setup": as_yaml(journal.setups[-1].document()),
        }
        for namespace, journal in journals.items()
    ]
    return template("replay").render(name=name, summary=summary, vehicles=vehicles)


def _thinned(values: Floats, breaks: Floats) -> Floats:
    """With a gap in the line at each of `breaks`, which are indices."""
    kept = np.arange(0, len(values), max(1, len(values) // _POINTS))
    gapped: Floats = np.insert(values[kept], np.searchsorted(kept, breaks), np.nan, axis=0)
    return gapped


def _path(journal: Journal, table: dict[str, Floats]) -> str:
    """All of the odometry, so it shows the time after a hand-over too."""
    setup, readings = journal.setups[-1], list(journal.compute_site_odometry().values())
    track = np.array([(journal.seconds(r.stamp), *r.position) for r in readings])
    moves, spans = np.linalg.norm(np.diff(track[:, 1:], axis=0), axis=1), np.diff(track[:, 0])
    (leaps,) = (moves > 2 * setup.vehicle.ground_speed * spans + setup.vehicle.max_jump).nonzero()
    seconds, x, y, z = _thinned(track, leaps + 1.0).T
    starts, ends = (_locate_events(journal, track, kind) for kind in ("engaged", "handed_over"))
    overridden = table["overrides"] > 0
    every = max(1, int(overridden.sum()) // 1000)
    world, flies = extract_world(journal), setup.vehicle.family == "flight"

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        above = figure.add_subplot(1, 1 + flies, 1, xlabel="x, m", ylabel="y, m")
        draw_plan(above, world)
        above.plot(x, y, color=COLOURS[0], linewidth=1, label="path")
        if overridden.any():
            marks = table["x"][overridden][::every], table["y"][overridden][::every]
            above.plot(*marks, ".", color=COLOURS[4], markersize=3, label="safety layer acting")
        for rows, marker, label in (starts, "o", "engaged"), (ends, "x", "handed over"):
            if len(rows):
                above.plot(*rows[:, 1:3].T, marker, color=COLOURS[1], markersize=4, label=label)
        above.set_aspect("equal", adjustable="datalim")
        above.legend(loc="upper left", bbox_to_anchor=(1, 1))
        if flies:
            side = figure.add_subplot(1, 2, 2, xlabel="seconds", ylabel="height, m")
            draw_heights(side, world)
            side.plot(seconds, z, color=COLOURS[0], linewidth=1)
            side.plot(ends[:, 0], ends[:, 3], "x", color=COLOURS[1], markersize=4)

    return image("path", (11, 4.6) if flies else (8, 5.5), draw)


def _locate_events(journal: Journal, track: Floats, kind: str) -> Floats:
    """Return the row of `track` that was the latest at each event of this `kind`."""
    times = [journal.seconds(event.stamp) for event in journal.events if event.kind == kind]
    rows: Floats = track[np.maximum(np.searchsorted(track[:, 0], times, side="right") - 1, 0)]
    return rows


def _motion(journal: Journal, table: dict[str, Floats]) -> str:
    starts = [journal.seconds(event.stamp) for event in journal.events if event.kind == "engaged"]
    breaks = np.searchsorted(table["seconds"], starts).astype(float)
    seconds = _thinned(table["seconds"], breaks)
    parts = {"speed": "speed, m/s", "turn_rate": "turn, rad/s"}
    if journal.setups[-1].vehicle.family == "flight":
        parts["pitch_rate"] = "pitch, rad/s"

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        rows = len(parts) + 1
        for row, (part, label) in enumerate(parts.items(), start=1):
            axes = figure.add_subplot(
                rows, 1, row, ylabel=label, sharex=next(iter(figure.axes), None)
            )
            for motion, colour in _LINES.items():
                values = _thinned(table[f"{motion}_{part}"], breaks)
                axes.plot(seconds, values, color=colour, linewidth=0.9, label=motion)
        figure.axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
        axes = figure.add_subplot(
            rows, 1, rows, xlabel="seconds", ylabel="divergence", sharex=figure.axes[0]
        )
        # The worst of each stretch, so that thinning hides none.
        edges = np.arange(0, len(table["seconds"]), max(1, len(table["seconds"]) // _POINTS))
        axes.plot(
            table["seconds"][edges], np.fmax.reduceat(table["divergence"], edges), color=COLOURS[2]
        )

    return image("signals", (11, 1.5 * len(parts) + 1.8), draw)
