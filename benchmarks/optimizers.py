"""The optimisers' benchmarks of docs/performance.md, on one core. It needs the extra `evosax`.

The peer is evosax's CMA-ES on the JAX port. It gets all the help that mavevo's searches get: the
same scaling, fitness, shared episodes, shortened flights and validation.
"""

import os
import statistics
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from evosax.algorithms import CMA_ES

import flight_jax
import mavevo
from mavevo.evolution import first_state
from mavevo.flight.course import FlightCourse
from mavevo.flight.simulator import Simulator
from mavevo.generational.champions import milestones
from mavevo.generational.seeker import Seeker
from mavevo.streams import as_keys
from mavevo.studies.loading import load_study
from timing import main, row, table

SEEDS = range(1, 11)
TARGET = 0.99
UNSCALED_SIGMA = 10  # the best of 1, 3 and 10 on other seeds


class Peer:
    def __init__(self, unscaled_sigma: float | None = None) -> None:
        (cell,) = load_study({"stages": {"reach": {}}}).cells.values()
        self._stage, course = cell.stage, FlightCourse(cell)
        simulator = Simulator(cell.stage.task, course.controller(np.zeros(0), {}).architecture)
        starts = np.array([simulator.start(1, episode)[:7] for episode in range(21_000)])
        starts[:, 6] *= np.pi
        scales = np.ones(course.network.size) if unscaled_sigma else course.scaling().scales
        self._starts, self._scales = jnp.array(starts), jnp.array(scales, "float32")
        sigma = unscaled_sigma or cell.stage.optimizer.sigma
        self._strategy = CMA_ES(cell.stage.optimizer.population, jnp.zeros(course.network.size))
        self._params = self._strategy.default_params.replace(std_init=sigma)
        self._generation = jax.jit(self._advance)

    def _advance(self, key: jax.Array, state: object) -> tuple:
        lesson, (ask, pick, tell) = self._stage.lesson, jax.random.split(key, 3)
        numbers, state = self._strategy.ask(ask, state, self._params)
        starts = jax.random.choice(pick, self._starts[1000:], (lesson.task.episodes,))
        starts = jnp.tile(starts, (len(numbers), 1))
        genomes = (numbers * self._scales).repeat(lesson.task.episodes, axis=0)
        steps, closest, signalled = flight_jax.fly(genomes, starts, lesson.task.energy)
        way = jnp.linalg.norm(starts[:, :3] - starts[:, 3:6], axis=1) - 15
        terms = {
            "success": signalled <= 15,
            "steps": steps,
            "approach": 1 - jnp.maximum(closest - 15, 0) / way,
            "nearness": 15 / jnp.maximum(closest, 15),
            "precision": 15 / jnp.maximum(signalled, 15),
        }
        fitness = sum(weight * terms[name] for name, weight in lesson.fitness.terms)
        cost = -fitness.reshape(len(numbers), -1).mean(axis=1)
        return self._strategy.tell(tell, numbers, cost, state, self._params)[0], steps.sum()

    def _success(self, state: object, episodes: int) -> float:
        genomes = jnp.tile(state.mean * self._scales, (episodes, 1))
        return flight_jax.run(genomes, self._starts[:episodes])[1] / episodes

    def solve(self, seed: int) -> tuple[float, float]:
        """Seconds and training steps. It gives up after 100 million."""
        started, key, cost = time.perf_counter(), jax.random.key(seed), 0.0
        state = self._strategy.init(key, jnp.zeros_like(self._scales), self._params)
        for mark in (marks := milestones(self._stage.task))[marks <= 1e8]:
            while cost < mark:
                key, own = jax.random.split(key)
                state, steps = self._generation(own, state)
                cost += float(steps)
            if self._success(state, 100) >= 0.9 and self._success(state, 1000) >= TARGET:
                break
        return time.perf_counter() - started, cost


def race(scratch: Path) -> None:
    def ours(name: str, seed: int) -> tuple[float, float]:
        options = {"optimizer": name, "replicates": 1, "target_success": TARGET, "progress": False}
        summary = mavevo.evolve("reach", scratch / f"{name}{seed}", seed=seed, **options)
        return summary["seconds"], summary["steps"]

    racers = {"evosax's CMA-ES on JAX": Peer().solve}
    racers["the same, without our scaling"] = Peer(UNSCALED_SIGMA).solve
    racers |= {n: lambda seed, n=n: ours(n, seed) for n in ("sep-cma", "cma", "snes", "structural")}
    table("To 99% on reach, architecture 10", "optimiser", "median s", "M steps", "times faster")
    slowest = None
    for name, solve in racers.items():
        solve(0)  # compiles
        seconds, steps = map(statistics.median, zip(*map(solve, SEEDS), strict=True))
        slowest = slowest or seconds
        row(name, f"{seconds:.3f}", f"{steps / 1e6:.1f}", f"{slowest / seconds:.2g}")


def update_share(name: str, architecture: int, hidden: int) -> str:
    """The optimiser's time over the simulator's, for ten replicates that have learnt to fly."""
    study = {
        "architectures": architecture,
        "optimizer": name,
        "stages": {"reach": {"hidden": hidden}},
    }
    try:
        (cell,) = load_study(study).cells.values()
    except mavevo.InputError:  # too many weights for it
        return ""
    course, lesson, times = FlightCourse(cell), cell.stage.lesson, np.zeros(2)
    seeker = Seeker(course, [first_state(cell, number, None) for number in range(10)])
    for generation in range(60):
        keys, started = as_keys(range(10 * generation, 10 * generation + 10)), time.perf_counter()
        genomes, asked = seeker.ask(), time.perf_counter()
        fitness = course.score(lesson, genomes, keys, lesson.task.episodes, True).fitness
        flown = time.perf_counter()
        seeker.tell(fitness, keys)
        if generation >= 20:
            times += time.perf_counter() - flown + asked - started, flown - asked
    return f"{times[0] / times[1]:.2f}"


def benchmark(scratch: Path, _: str) -> None:
    race(scratch)
    shapes = {12: (4, 0), 73: (10, 10), 184: (11, 10), 2803: (10, 400)}
    table("Optimiser's time over simulator's", "optimiser", *(f"{n:,} weights" for n in shapes))
    for name in "sep-cma", "cma", "snes", "structural":
        row(name, *(update_share(name, *shape) for shape in shapes.values()))


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX makes its threads
    main(benchmark, __doc__)
