"""What turns a vehicle's readings into its next command."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntFlag
from typing import NamedTuple, override

from mavevo.control.frames import Motion
from mavevo.control.readings import Readings
from mavevo.controller import Controller


class Override(IntFlag):
    """The first three are those of cpp/flight/model.hpp."""

    FENCE = 1
    HEIGHT = 2
    TEAMMATE = 4
    OBSTACLE = 8


class Objection(NamedTuple):
    """A reason not to be engaged."""

    rule: str
    detail: str

    @override
    def __str__(self) -> str:
        return f"{self.rule}: {self.detail}"


class Decision(NamedTuple):
    inputs: Sequence[float]
    memory: Sequence[float]  # before this step: a recurrent network's activity, or a guard's state
    outputs: Sequence[float]
    requested: Motion  # by the network
    command: Motion  # after the safety layer
    overrides: int
    signalled_at: float | None = None  # metres from the goal, if the aircraft has arrived


class Pilot(ABC):
    controller: Controller
    topics: tuple[str, ...]  # that it reads; the first sets off a step
    period: float  # seconds between steps

    @abstractmethod
    def step(self, readings: Readings) -> Decision: ...

    @abstractmethod
    def objections(self, readings: Readings, engaging: bool) -> list[Objection]:
        """Given a reading of every topic. Some things are asked only when `engaging`."""

    @abstractmethod
    def recall(self, memory: Sequence[float]) -> None:
        """As a decision gave it. An empty one starts afresh."""

    def inherit_state(self, previous: "Pilot") -> None:  # noqa: B027 (optional hook)
        """Take over what `previous`, which this replaces, knows of the vehicle's surroundings."""
