"""The flight benchmarks of docs/performance.md, as Markdown. Run on an idle machine."""

import subprocess
from pathlib import Path

import numpy as np

import mavevo
from mavevo import _core
from mavevo.arrays import Genomes
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import Reach
from mavevo.streams import as_keys
from timing import MAVEVO, Timed, main, median_seconds, peer, row, table, timed_launch, timed_study


def evolve(out: Path, task: str, jobs: int, *options: str) -> Timed:
    command = [*MAVEVO, "evolve", task, f"--out={out}", f"--jobs={jobs}", "--quiet", *options]
    return timed_study([*command, "--optimizer=paper"], out, cores=jobs)


def last_populations(out: Path) -> Genomes:
    run = mavevo.open_run(out)
    (cell,) = run.study.cells.values()
    return np.stack([replicate.state["genomes"] for replicate in run.cell(cell).replicates])


def stepping(genomes: Genomes, peers: str) -> float:
    """All simulators fly the same genomes from the same starts. Returns mavevo's best rate."""
    simulator, episodes = Simulator(Reach(), ARCHITECTURES[10]), 16
    flat = genomes.reshape(-1, 1, genomes.shape[-1])
    keys = as_keys(range(len(flat)))
    starts = np.array([simulator.start(int(k), e)[:7] for k in keys for e in range(episodes)])
    starts[:, 6] *= np.pi
    inputs = {"genomes": flat[:, 0].repeat(episodes, axis=0), "starts": starts}

    results = {}
    for name in _core.instruction_sets():
        _core.use_instruction_set(name)
        totals = simulator.fly(flat, keys, episodes)
        seconds = median_seconds(lambda: simulator.fly(flat, keys, episodes))
        steps, outcome = int(totals.steps.sum()), int(totals.success.sum())
        results[f"mavevo, {name}"] = {"steps": steps, "outcome": outcome, "rate": steps / seconds}
    best = max(result["rate"] for result in results.values())
    for name in "Numba", "JAX":
        results[name] = peer(peers, f"flight_{name.lower()}", inputs)

    table("Stepping, one core", "simulator", "M steps/s", "times Numba", "steps", "successes")
    for name, result in sorted(results.items(), key=lambda item: -item[1]["rate"]):
        ratio = result["rate"] / results["Numba"]["rate"]
        row(name, f"{result['rate'] / 1e6:.1f}", f"{ratio:.1f}", result["steps"], result["outcome"])
    return best


def show(name: str, timed: Timed, base: float, wall_base: float) -> None:
    rates = f"{timed.rate / 1e6:.0f}", f"{timed.rate / base:.2f}"
    wall = f"{timed.wall:.1f}", f"{timed.wall_rate / wall_base:.2f}"
    row(name, *rates, *wall, f"{timed.megabytes:.0f}")


def whole_runs(scratch: Path, peers: str) -> None:
    one = evolve(scratch / "one", "reach", 1)
    two = evolve(scratch / "two", "reach", 2)
    core_rate = stepping(last_populations(scratch / "one"), peers)
    table("Whole runs", "run", "M steps/s", "ratio", "wall s", "ratio by wall time", "MB")
    show("reach, 1 thread, against stepping", one, core_rate, core_rate)
    show("reach, 2 threads, against 1", two, one.rate, one.wall_rate)

    out = scratch / "command"
    default = timed_study(
        [*MAVEVO, "run", "bundled:incremental", f"--out={out}", "--quiet", "--jobs=2"], out
    )
    out = scratch / "command-one"
    line = [*MAVEVO, "run", "bundled:incremental", f"--out={out}", "--quiet", "--jobs=1"]
    alone = timed_study(line, out, cores=1)
    show("default study, 2 threads, against 1", default, alone.rate, alone.wall_rate)
    if timed := timed_launch("bundled:incremental", scratch / "launch"):
        show("default study, launch, against command", timed, default.rate, default.wall_rate)
    if timed := timed_launch(f"{scratch}/two/study.yaml", scratch / "launch-one"):
        show("reach, launch, against 2 threads", timed, two.rate, two.wall_rate)


def shapes(scratch: Path) -> None:
    table("Other shapes, two threads", "mavevo evolve", "M steps/s", "wall s", "MB")
    for index, line in enumerate(
        [
            "reach --arch 2 --generations 5000",
            "reach --arch 2 --generations 50000",
            "reach --arch 11 --generations 2000",
            "follow --arch 12 --generations 2000",
            "rendezvous --arch 10 --generations 300",
            "reach --arch 10 --generations 5000 --replicates 1",
            "reach --arch 10 --generations 200 --replicates 1 --set optimizer.population=3000",
        ]
    ):
        task, *options = line.split()
        timed = evolve(scratch / f"shape{index}", task, 2, *options)
        row(f"`{line}`", f"{timed.rate / 1e6:.0f}", f"{timed.wall:.1f}", f"{timed.megabytes:.0f}")


def evaluation() -> None:
    table("Evaluating bundled:reach, two threads", "episodes", "Python, s", "command, s")
    for episodes in 1000, 1_000_000:
        command = [*MAVEVO, "evaluate", "bundled:reach", f"--episodes={episodes}", "--jobs=2"]
        inside = median_seconds(
            lambda n=episodes: mavevo.evaluate("bundled:reach", episodes=n, jobs=2)
        )
        outside = median_seconds(lambda line=command: subprocess.check_output(line))
        row(f"{episodes:,}", f"{inside:.3f}", f"{outside:.2f}")


def benchmark(scratch: Path, peers: str) -> None:
    whole_runs(scratch, peers)
    shapes(scratch)
    evaluation()


if __name__ == "__main__":
    main(benchmark, __doc__)
