"""Measures the summaries in results/, from which results_page.py writes docs/results.md.

Runs are kept in a folder, and resume. Everything runs on one thread, so that times compare.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import answer
import mavevo
from mavevo.flight.course import FlightCourse
from mavevo.flight.simulator import Simulator
from mavevo.streams import as_keys, stream

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "test/core"))
import flight_reference  # noqa: E402

# The paper's budgets for rendezvous would take seven hours more.
TEAM_SHARE = 20
PAPER_CUTS = {
    "stages.rendezvous.generations": {
        axis: count // TEAM_SHARE
        for axis, count in {"yaw": 10_000, "pitch": 20_000, "roll": 40_000}.items()
    },
    "stages.then-rendezvous.generations": 10_000 // TEAM_SHARE,
}
REFERENCE_EPISODES = 200
# Each study that evolves bundled controllers, and the prefix of their names.
BUNDLED = {
    "ideal-aircraft": "",
    "px4-fixed-wing": "fixed-wing-",
    "px4-multicopter": "multicopter-",
    "j3cub": "j3cub-",
    "ideal-robot": "",
    "turtlebot4": "turtlebot-",
}
_BY_REPLICATE = {"heldout_success", "total_cost", "met_target", "last_window"}


def run(study: str | dict, out: Path, **options: object) -> dict:
    summary = mavevo.run(study, out, jobs=1, progress=False, **options)
    for cell in summary["cells"]:
        cell["by_replicate"] = {k: v for k, v in cell["by_replicate"].items() if k in _BY_REPLICATE}
    return summary


def with_reference(summary: dict, out: Path) -> dict:
    """Adds each champion's success in the float64 reference, less that in the core."""
    stored, key = mavevo.open_run(out), stream("reference")
    for found in summary["cells"]:
        cell = stored.study.cells[found["name"]]
        genomes = np.array([r.champions["genome"][-1] for r in stored.cell(cell).replicates])
        task, architecture = (
            cell.stage.task,
            FlightCourse(cell).controller(genomes[0], {}).architecture,
        )
        simulator = Simulator(task, architecture)
        fast = simulator.fly(genomes[None], as_keys([key]), REFERENCE_EPISODES, True).success[0]
        starts = [simulator.start(key, n) for n in range(REFERENCE_EPISODES)] * len(genomes)
        flown = flight_reference.episodes(
            task, architecture, genomes.repeat(REFERENCE_EPISODES, axis=0), starts
        )
        exact = flown["success"].reshape(len(genomes), -1).sum(axis=1)
        found["by_replicate"]["reference_gap"] = ((exact - fast) / REFERENCE_EPISODES).tolist()
    return summary


def solo(out: Path) -> dict:
    return with_reference(run("bundled:solo", out), out)


def team(out: Path) -> dict:
    """The runs grow by one replicate at a time, which times each replicate alone."""
    cells = []
    for number in range(7, 13):
        study, folder = {"architectures": number, "stages": {"rendezvous": {}}}, out / str(number)
        summaries = [run(study | {"replicates": count}, folder) for count in range(1, 11)]
        (cell,) = with_reference(summaries[-1], folder)["cells"]
        cell["by_replicate"]["seconds"] = np.diff([0, *(s["seconds"] for s in summaries)]).tolist()
        cells.append(cell)
    return {"cells": cells}


def ask(optimizer: str, out: Path) -> dict:
    tuning = run(answer.tuning_study(optimizer), out / "tuning")
    sizes = answer.best_sizes(optimizer, tuning)
    summary = run(answer.answer_study(optimizer, sizes), out / "answer")
    return summary | {"step_sizes": sizes, "tuning_seconds": tuning["seconds"]}


def bundle(study: str, out: Path) -> dict:
    """Replaces the bundled controllers that this study evolves."""
    rows = []
    for cell in filter(lambda cell: cell["treatments"], run(f"bundled:{study}", out)["cells"]):
        name = BUNDLED[study] + cell["task"]
        file = shutil.copy(
            out / "cells" / cell["name"] / "champion.json", ROOT / f"config/controllers/{name}.json"
        )
        score = mavevo.evaluate(file, episodes=1000 if cell["task"] == "forage" else 10_000, jobs=1)
        rows.append(
            {
                "name": name,
                "cell": cell["name"],
                **{k: score[k] for k in score.keys() & {"success", "points"}},
            }
        )
    return {"study": study, "controllers": rows}


MEASUREMENTS: dict[str, Callable[[Path], dict]] = {
    "paper": partial(run, "bundled:paper", overrides=PAPER_CUTS),
    "solo": solo,
    "team": team,
    **{f"bundled-{study}": partial(bundle, study) for study in BUNDLED},
    **{f"answer-{name}": partial(ask, name) for name in answer.STEP_SIZES},
    **{
        name: partial(run, f"bundled:{name}")
        for name in (
            "incremental",
            "forage",
            "forage-auto",
            "forage-cures",
            "forage-robots",
            "forage-sensitivity",
        )
    },
}


def store(name: str, summary: dict) -> None:
    """One cell or comparison to a line, with six figures to a number."""
    rounded = json.loads(json.dumps(summary), parse_float=lambda text: float(f"{float(text):.6g}"))
    text = json.dumps(rounded)
    for opening in '{"name"', '{"challenger"':
        text = text.replace(opening, f"\n{opening}").replace(" \n", "\n")
    (ROOT / "results" / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=list(MEASUREMENTS), help=", ".join(MEASUREMENTS)
    )
    parser.add_argument("--runs", type=Path, default=ROOT / "runs/results")
    options = parser.parse_args()
    for name in options.names:
        store(name, MEASUREMENTS[name](options.runs / name))
