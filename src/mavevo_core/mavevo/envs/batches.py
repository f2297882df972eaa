"""Many episodes on the core, with commands from outside. Every environment is a view of one."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, cast, override

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from mavevo import _core, graph
from mavevo.arrays import Flags, Genomes
from mavevo.catalogue import TASKS
from mavevo.documents import Document, tidy
from mavevo.errors import InputError
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.simulator import SUCCESS_BONUS, Simulator
from mavevo.flight.tasks import FlightTask
from mavevo.forage import simulator as foraging
from mavevo.forage.task import Forage
from mavevo.settings import Place, build, check
from mavevo.streams import stream

MAX_EPISODES = 1 << 20
_FLYING, _SIGNALLED, _OUTSIDE, _EXHAUSTED = range(4)  # Fate in cpp/flight/model.hpp


class Step(NamedTuple):
    """By [episode, vehicle]."""

    observations: Genomes
    rewards: Genomes
    terminated: Flags
    truncated: Flags
    successes: Flags | None  # by episode, for a task that has them


class Batch(ABC):
    """An episode that has ended ignores its next commands, and begins afresh."""

    crew: int
    observation_space: Box[Any]
    action_space: Box[Any]

    def __init__(self, count: int) -> None:
        check(count, {"type": "integer", "minimum": 1, "maximum": MAX_EPISODES}, Place("num_envs"))
        self.count = count

    @abstractmethod
    def reset(self, key: int) -> Genomes: ...

    @abstractmethod
    def _step(self, commands: Genomes) -> Step: ...

    def step(self, actions: ArrayLike) -> Step:
        commands = np.asarray(actions, np.float32)
        shape = (self.count, self.crew, *self.action_space.shape)
        if commands.size != math.prod(shape) or commands.shape[-1] != shape[-1]:
            raise InputError(
                f"actions: expected {shape[-1]} numbers a vehicle, found {commands.shape}"
            )
        if not np.isfinite(commands).all():
            raise InputError("actions: has a number that is not finite")
        return self._step(commands.reshape(shape))


def draw_key(random: np.random.Generator) -> int:
    return stream("environment", int(random.integers(2**63)))


def _task(name: str, settings: Document) -> Any:
    return build(TASKS[name], tidy(settings, name), Place(name))


class Flights(Batch):
    """The reward is the distance gained, and the paper's bonus for the signal that succeeds."""

    def __init__(self, count: int, task: str, arch: int = 10, **settings: Any) -> None:
        super().__init__(count)
        check(arch, {"enum": list(ARCHITECTURES)}, Place("arch"))
        own, architecture = cast(FlightTask, _task(task, settings)), ARCHITECTURES[arch]
        self._simulator, self.crew, names = (
            Simulator(own, architecture),
            own.crew,
            architecture.inputs(own),
        )
        # The last step can leave the volume, and noise adds to what is sensed.
        farthest = 1.1 * math.hypot(*own.volume) + 2 * (own.speed + own.noise)
        low = np.array([-1 * (name in ("bearing", "elevation", "roll")) for name in names])
        high = np.array(
            [farthest / own.distance_scale if name == "distance" else 1 for name in names]
        )
        self.observation_space = Box(low.astype(np.float32), high.astype(np.float32))
        self.action_space = Box(-1, 1, (len(architecture.outputs()),))

    @override
    def reset(self, key: int) -> Genomes:
        self._remote = self._simulator.remote(self.count, key)
        return self._remote.inputs.copy()

    @override
    def _step(self, commands: Genomes) -> Step:
        remote = self._remote
        rewards, flew, had_succeeded = (
            remote.distances.copy(),
            remote.fates == _FLYING,
            remote.successes.copy(),
        )
        remote.step(commands)
        fates, successes = remote.fates, remote.successes.copy()
        rewards -= remote.distances
        rewards[successes > had_succeeded] += SUCCESS_BONUS
        rewards *= flew
        terminated = (fates == _SIGNALLED) | (fates == _OUTSIDE)
        return Step(remote.inputs.copy(), rewards, terminated, fates == _EXHAUSTED, successes)


class Forages(Batch):
    """The reward is the points earned. An episode is a fresh world, for the task's `ticks`."""

    def __init__(self, count: int, **settings: Any) -> None:
        super().__init__(count)
        self._task = cast(Forage, _task("forage", settings))
        self._simulator, self.crew = foraging.Simulator(self._task), self._task.robots
        self.observation_space = Box(0, 1, (len(graph.SENSORS),))
        self.action_space = Box(-1, 1, (len(graph.OUTPUTS),))

    @override
    def reset(self, key: int) -> Genomes:
        self._key, self._ticks = key, 0
        keys = [_core.substream(key, episode) for episode in range(self.count)]
        self._remote = self._simulator.remote(self._simulator.new_worlds(keys, hidden=0))
        return self._remote.readings.copy()

    @override
    def _step(self, commands: Genomes) -> Step:
        never = np.zeros(commands.shape[:2], bool)
        if self._ticks == self._task.ticks:
            observations = self.reset(_core.substream(self._key, MAX_EPISODES))
            return Step(observations, np.zeros(never.shape, np.float32), never, never.copy(), None)
        self._ticks += 1
        self._remote.step(commands)
        over = np.full_like(never, self._ticks == self._task.ticks)
        return Step(
            self._remote.readings.copy(), self._remote.points.astype(np.float32), never, over, None
        )
