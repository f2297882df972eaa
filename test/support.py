"""Helpers that several test files share."""

import copy
import json
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from pathlib import Path
from unittest import mock

import mavevo
from mavevo.evaluators import Threads
from mavevo.progress import Listener
from mavevo.scheduler import Scheduler
from mavevo.storage.run_folder import claim
from mavevo.studies.loading import load_study

ROOT = Path(__file__).parent.parent
MAVEVO = [sys.executable, "-m", "mavevo"]

_SMALL = {
    "seed": 3,
    "replicates": 3,
    "architectures": [2],
    "optimizer": "paper",
    "stages": {
        "reach": {"generations": 30},
        "follow": {"generations": 60},
        "team": {"task": "rendezvous", "energy": 1500, "total_steps": 6_000_000},
    },
    "treatments": {
        "team": ["reach", "team"],
        "direct": ["follow"],
        "incremental": ["reach", "follow"],
    },
}


def small_study(**changes):
    return copy.deepcopy(_SMALL) | changes


def small_forage(**changes):
    """Every option on, so that all of a replicate's state matters."""
    stage = {"task": "forage", "robots": 2, "ticks": 600, "generations": 12}
    cures = {"reevaluation": 0.2, "early_stop": 0.9, "early_stop_checks": 7}
    return {
        "seed": 3,
        "replicates": 18,
        "optimizer": {
            "name": "online",
            "population": 3,
            "structure_rate": 1,
            "share_range": 200,
            "carry_on": True,
            **cures,
        },
        "assessment": {"heldout_episodes": 2},
        "stages": {"empty": stage, "boxes": stage | {"arena": "boxes"}},
        "treatments": {"direct": ["boxes", "boxes"], "incremental": ["empty", "boxes"]},
    } | changes


def run(study, out, pictures=False, **options):
    """Figures are drawn, but saving them takes longer than most studies here, so it is left out."""
    with nullcontext() if pictures else mock.patch("matplotlib.figure.Figure.savefig"):
        return mavevo.run(study, out, progress=False, **options)


def evolved(study, out):
    """Each cell's replicates. It leaves out the report, which takes longer than a small study."""
    resolved = load_study(study)
    for code in resolved.code():
        code.admit()
    with claim(out, resolved) as folder, closing(Threads(1)) as threads:
        Scheduler(folder, threads, Listener()).run()
    return {name: folder.cell(cell).replicates for name, cell in folder.study.cells.items()}


def save(document, path):
    """JSON is YAML too."""
    path.write_text(json.dumps(document))
    return path


def command(*arguments, prefix=(), **options):
    line = [*prefix, *MAVEVO, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, **options)


def outcome(folder):
    """Everything in a run that must not depend on how it was run."""
    stored = mavevo.open_run(folder)
    summary = json.loads((stored.path / "summary.json").read_text())
    del summary["seconds"]
    cells = {
        name: [
            (
                {name: array.tobytes() for name, array in r.state.items()},
                r.champions.tobytes(),
                stored.history(name, r.number).tobytes(),
            )
            for r in stored.cell(cell).replicates
        ]
        for name, cell in stored.study.cells.items()
    }
    champions = {p.parent.name: p.read_bytes() for p in stored.path.glob("cells/*/champion.json")}
    return summary, cells, champions, (stored.path / "best.json").read_bytes()


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def wait_until(condition, seconds=60, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return value


def has_history(folder):
    return any(path.stat().st_size for path in folder.glob("cells/*/history-000.bin"))
