"""The foraging benchmarks of docs/performance.md, as Markdown. Run on an idle machine."""

from functools import partial
from pathlib import Path

import numpy as np

import mavevo
from mavevo import _core, graph
from mavevo.forage.evolution import parts, populations
from mavevo.forage.simulator import Simulator
from timing import MAVEVO, Timed, main, median_seconds, peer, row, table, timed_launch, timed_study

PORTS = {"Numba": "forage_numba", "neat-python": "forage_neat"}


def numbered(genome: graph.Links) -> list[list[int]]:
    """Link ends with the hidden neurons numbered on from the fixed ones."""
    numbers = {
        n: i for i, n in enumerate([*range(graph.FIRST_HIDDEN), *graph.hidden_neurons(genome)])
    }
    return [[numbers[end] for end in link] for link in genome[:, :2].tolist()]


def stepping(out: Path, name: str, peers: str) -> dict[str, dict[str, float]]:
    """All simulators run a cell's stored genomes once each, from the same layouts."""
    run = mavevo.open_run(out)
    cell = run.study.cells[name]
    genomes = [g for r in run.cell(cell).replicates for g in populations(cell, r)[0].genomes]
    task, keys = parts(cell)[0], range(len(genomes))
    simulator, results = Simulator(task), {}
    for instruction_set in _core.instruction_sets():
        _core.use_instruction_set(instruction_set)
        work = partial(simulator.score, genomes, keys, 1)
        steps = task.ticks * len(genomes)
        rate = steps / median_seconds(work)
        results[f"mavevo, {instruction_set}"] = {
            "steps": steps,
            "outcome": work().sum(),
            "rate": rate,
        }
    inputs = {
        "boxes": np.reshape(task.boxes(), (-1, 4)).astype(np.float32)
        * np.float32([1, 1, 0.5, 0.5]),
        "cubes": simulator.cubes(simulator.new_worlds([_core.substream(k, 0) for k in keys], 0)),
        "ends": np.array([link for genome in genomes for link in numbered(genome)], np.int32),
        "weights": np.concatenate(genomes)[:, 2].astype(np.float32),
        "starts": np.cumsum([0, *map(len, genomes)]),
    }
    return results | {name: peer(peers, module, inputs) for name, module in PORTS.items()}


def benchmark(scratch: Path, peers: str) -> None:
    def study(jobs: int, *line: str) -> tuple[Path, Timed]:
        out = scratch / f"run{len(list(scratch.iterdir()))}"
        return out, timed_study(
            [*MAVEVO, *line, f"--out={out}", f"--jobs={jobs}", "--quiet"], out, jobs
        )

    out, one = study(1, "run", "bundled:forage")
    arenas = [stepping(out, name, peers) for name in ("empty+empty", "boxes+boxes")]
    rates = {name: 2 / sum(1 / arena[name]["rate"] for arena in arenas) for name in arenas[0]}
    heads = "M ticks/s", "times Numba", "points, `empty`", "points, `boxes`"
    table("Stepping, one core, both arenas", "simulator", *heads)
    for name, rate in sorted(rates.items(), key=lambda item: -item[1]):
        points = (f"{5000 * arena[name]['outcome'] / arena[name]['steps']:.1f}" for arena in arenas)
        row(name, f"{rate / 1e6:.2f}", f"{rate / rates['Numba']:.2f}", *points)

    table("Whole runs", "run", "M ticks/s", "times Numba", "s", "wall s", "MB")
    runs = {"the paper's study, 1 thread": one, "2 threads": study(2, "run", "bundled:forage")[1]}
    if launched := timed_launch("bundled:forage", scratch / "launch"):
        runs["launch, 2 evaluators"] = launched
    for line in (
        "forage --arena boxes --replicates 1 --generations 2000",
        "forage --arena boxes --replicates 400",
        "forage --arena boxes --replicates 32 --generations 3000",
        "forage --arena boxes --replicates 32 --set stages.forage.robots=8",
    ):
        runs[f"`evolve {line}`, 2 threads"] = study(2, "evolve", *line.split())[1]
    for name, timed in runs.items():
        speed = f"{timed.rate / 1e6:.1f}", f"{timed.rate / rates['Numba']:.1f}"
        row(name, *speed, f"{timed.seconds:.1f}", f"{timed.wall:.1f}", f"{timed.megabytes:.0f}")


if __name__ == "__main__":
    main(benchmark, __doc__)
