"""The fast simulator: one task and architecture on the C++ core."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mavevo import _core
from mavevo.arrays import Floats, Genomes, Keys, Table
from mavevo.fence import Fence
from mavevo.flight.architecture import Architecture
from mavevo.flight.guard import guard
from mavevo.flight.tasks import FlightTask
from mavevo.machine import apply_instruction_set

SUCCESS_BONUS = 100
HALF_SUCCESS_BONUS = 50
_NO_LIMIT = 2.0  # half turns, which no pitch reaches
_EPISODES_PER_CALL = 20_000  # bounds memory, and the wait for Ctrl-C

# FlightSample in cpp/flight/model.hpp.
_SAMPLE = np.dtype(
    [("step", "f4"), ("aircraft", "f4")]
    + [(name, "f4", 3) for name in ("position", "forward", "left", "goal")]
    + [("inputs", "f4", 16), ("outputs", "f4", 4)]
)


class Measures(NamedTuple):
    """Arrays of one shape: per episode, or summed over episodes."""

    progress: Floats  # start distance less distance at the signal, averaged over the crew
    success: Floats
    half_success: Floats
    steps: Floats  # live steps of all aircraft
    # These are from 0 to 1, and averaged over the crew.
    approach: Floats  # the share of the way to the goal's edge that it came at its closest
    nearness: Floats  # the goal's radius over the closest distance; 1 inside the goal
    precision: Floats  # the same at the signal; 0 without one
    arrivals: Floats  # 1 for a signal inside the goal
    # Means over steps, axes and the crew, after the guard. They are 0 without `measures_commands`.
    command_effort: Floats  # the squared command, from 0 to 1
    command_change: Floats  # the absolute difference from the step before, from 0 to 2


@dataclass(frozen=True)
class Trace:
    samples: Table  # one row per step and flying aircraft, taken before it moves
    result: Measures


class TakeOffOrder:
    """Learns which places in a population tend to fly long, and starts those first.

    A long episode that starts late leaves the other lanes empty. Order never changes a result.
    """

    _RESORT_INTERVAL = 8

    def __init__(self, groups: int, genomes: int) -> None:
        # To begin with, last first: optimisers put their least tried genomes there.
        self._longest = np.tile(np.arange(genomes) / genomes, (groups, 1))
        self._seen = 0
        self._sort()

    def observe(self, steps: Floats) -> None:
        np.maximum(self._longest, steps, out=self._longest)
        self._seen += 1
        if self._seen % self._RESORT_INTERVAL == 0:
            self._sort()

    def _sort(self) -> None:
        self.indices = np.argsort(-self._longest, axis=None)


def _conditions(task: FlightTask) -> dict[str, float]:
    """In the core's units."""
    dive = task.pitch_limit / 180 if task.pitch_limit < 90 else _NO_LIMIT
    climb = math.asin(task.climb_limit) / math.pi if task.climb_limit < 1 else _NO_LIMIT
    flaws = {
        "wind": task.wind * task.speed,
        "lag": task.lag,
        "delay": task.delay,
        "noise": task.noise,
        "heading_noise": math.radians(task.heading_noise),
    }
    rough = any(flaws.values()) or min(task.bank_limit, dive, climb) < 1
    limits = {"turn_limit": task.bank_limit, "climb_limit": min(climb, dive), "dive_limit": dive}
    return {**flaws, **limits, "rough": rough}


class Simulator:
    def __init__(
        self,
        task: FlightTask,
        architecture: Architecture,
        threads: int = 1,
        fence: Fence | None = None,
        measures_commands: bool = False,
    ) -> None:
        """A guarded task is kept inside `fence`, which is by default its volume.

        `measures_commands` turns on the command terms of `Measures`, which cost time in each step.
        """
        apply_instruction_set()
        self.task = task
        self._threads = threads
        settings = task.document()
        self._model = _core.FlightModel(
            architecture.axes,
            architecture.network(task).widths,
            architecture.discrete,
            task.crew,
            task.volume,
            task.goal_offset,
            task.goal_spread,
            task.starts.places,
            task.start_spread,
            guard(task, fence or Fence.box(task.volume), architecture.axes == 3)
            if task.guarded
            else None,
            **_conditions(task),
            measures_commands=measures_commands,
            pitch_spread=task.pitch_spread / 180,
            speed=task.speed,
            max_turn=task.max_turn / 180,
            start_inset=task.start_inset,
            heading_spread=task.heading_spread / 180,
            goal_radius=task.goal_radius,
            energy=task.energy,
            distance_scale=task.distance_scale,
            distance_bin=task.distance_bin,
            goal_step=settings.get("goal_speed", 0) * task.speed,
            **{
                name: settings.get(name, 0)
                for name in ("flee_distance", "goal_margin", "teammate_range", "claim_window")
            },
        )

    def fly(
        self,
        genomes: Genomes,
        keys: Keys,
        episodes: int,
        shared: bool = False,
        order: TakeOffOrder | None = None,
    ) -> Measures:
        """Totals over episodes for genomes shaped [group, genome, weight], with a key per group.

        With `shared`, a group's genomes all meet the same episodes; otherwise each has its own.
        """
        totals = np.zeros((len(Measures._fields), *genomes.shape[:2]))
        for results in self.flights(genomes, keys, episodes, shared, order):
            # Sums of these values are exact, so neither their order nor the chunk size matters.
            totals += results.sum(axis=1)
        measures = Measures(*totals)
        if order:
            order.observe(measures.steps)
        return measures

    def flights(
        self, genomes: Genomes, keys: Keys, episodes: int, shared: bool, order: TakeOffOrder | None
    ) -> Iterator[Floats]:
        """Results by [measure, episode, group, genome], some episodes at a time."""
        chunk = max(1, _EPISODES_PER_CALL * self._threads // (genomes.shape[0] * genomes.shape[1]))
        indices = (order or TakeOffOrder(*genomes.shape[:2])).indices
        for first in range(0, episodes, chunk):
            count = min(chunk, episodes - first)
            yield self._model.fly(genomes, keys, indices, count, first, shared, self._threads)

    def fitness(self, totals: Measures, episodes: int) -> Floats:
        """The paper's fitness, scaled to the task's own number of episodes."""
        bonus = SUCCESS_BONUS * totals.success + HALF_SUCCESS_BONUS * totals.half_success
        return (totals.progress + self.task.episodes * bonus) / episodes

    def start(self, key: int, episode: int) -> Genomes:
        """FlightStart of cpp/flight/model.hpp: the goal, four poses and the conditions."""
        return self._model.start(key, episode)

    def episode(self, key: int, number: int) -> _core.FlightEpisode:
        """One that the caller steps, with commands from anywhere."""
        return _core.FlightEpisode(self._model, key, number)

    def remote(self, count: int, key: int) -> _core.FlightRemote:
        """So many episodes at once, with commands from the caller. Each begins again as it ends."""
        return _core.FlightRemote(self._model, count, key)

    def pilot(self, genome: Genomes) -> _core.FlightPilot:
        return _core.FlightPilot(self._model, genome.tolist())

    def trace(self, genome: Genomes, start: Genomes) -> Trace:
        samples, result = self._model.trace(genome, start)
        return Trace(np.frombuffer(samples, _SAMPLE), Measures(*result))

    def think(self, genome: Genomes, inputs: ArrayLike) -> Genomes:
        """One row of outputs per row of inputs: rotations from -1 to 1, then the signal's sum."""
        return self._model.think(genome, inputs)
