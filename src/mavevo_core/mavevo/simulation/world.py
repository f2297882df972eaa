"""An episode of a task, as vehicles sense it and steer in it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from mavevo.control.frames import Motion
from mavevo.control.readings import Readings
from mavevo.settings import Triple
from mavevo.simulation.physics import Physics, Pose, Scene


class Result(NamedTuple):
    progress: float = 0.0  # flight, in the task's units
    success: float = 0.0
    half_success: float = 0.0
    steps: float = 0.0  # of all vehicles
    approach: float = 0.0  # flight: see Measures
    nearness: float = 0.0
    precision: float = 0.0
    arrivals: float = 0.0
    command_effort: float = 0.0
    command_change: float = 0.0
    points: float = 0.0  # foraging, per robot


class World(Protocol):
    seconds: float  # of one step

    def begin(self, key: int, episode: int) -> None: ...

    def is_active(self, member: int) -> bool:
        """Whether it is still in the episode."""

    def leave(self, member: int, signalled: bool) -> None: ...

    def readings(self, member: int) -> Readings:
        """With no stamps."""

    def step(self, motions: list[Motion | None]) -> None:
        """A vehicle with no motion is in its safe state."""

    def result(self) -> Result: ...

    def scene(self) -> Scene:
        """With `poses` and `things`, what another simulator needs to know of this episode."""

    def poses(self) -> list[Pose]: ...

    def things(self) -> list[Triple]: ...


type Opener = Callable[[Scene], Physics]  # a world asks it for physics as each episode begins
