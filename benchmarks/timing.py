"""Clocks and gauges shared by the benchmarks."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

MAVEVO = [sys.executable, "-m", "mavevo"]
# A child's peak memory is never less than its parent's at the fork, so the parent must be small.
_GAUGE = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def median_seconds(work: Callable[[], object], at_least: float = 2.0) -> float:
    """Of at least three repeats, and enough to fill `at_least` seconds."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < at_least:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


@dataclass(frozen=True)
class Timed:
    steps: int
    seconds: float  # of evolution, as summary.json gives it
    wall: float  # of the whole process: start-up and the report too
    megabytes: float  # peak resident memory of its largest process

    @property
    def rate(self) -> float:
        return self.steps / self.seconds

    @property
    def wall_rate(self) -> float:
        return self.steps / self.wall


def timed_study(
    command: list[str],
    out: Path,
    cores: int | None = None,
    environment: dict[str, str] | None = None,
) -> Timed:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started = time.perf_counter()
    kibibytes = subprocess.check_output(
        [sys.executable, "-S", "-c", _GAUGE, *command],
        env=environment,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    wall = time.perf_counter() - started
    summary = json.loads((out / "summary.json").read_text())
    return Timed(summary["steps"], summary["seconds"], wall, int(kibibytes) / 1024)


def timed_launch(study: str, out: Path, evaluators: int = 2) -> Timed | None:
    """Nothing where there is no `ros2`."""
    line = ["ros2", "launch", "mavevo", "incremental.launch.py", f"evaluators:={evaluators}"]
    return (
        timed_study([*line, f"study:={study}", f"out:={out}"], out)
        if shutil.which("ros2")
        else None
    )


def peer(python: str, module: str, inputs: dict[str, Any]) -> dict[str, float]:
    """Times a port in a process of its own."""
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, **inputs)
        line = [python, str(Path(__file__).with_name("peer.py")), module, file.name]
        return dict(json.loads(subprocess.check_output(line)))


def main(benchmark: Callable[[Path, str], None], description: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has the peers")
    python = parser.parse_args().peers
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(Path(scratch), python)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(title: str, *heads: str) -> None:
    print(f"\n{title}\n")
    row(*heads)
    row(*["---"] * len(heads))
