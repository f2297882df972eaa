"""The seam to simulators that move the vehicles themselves. mavevo keeps the task's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mavevo.control.frames import Motion
from mavevo.control.readings import Odometry, Scan
from mavevo.errors import RunError
from mavevo.fence import Point
from mavevo.flight.tasks import FlightTask
from mavevo.settings import Triple
from mavevo.task import Task
from mavevo.vehicles.profile import Vehicle

FAST = "fast"
SIMULATORS = (FAST, "gazebo", "jsbsim")
_GROUP = "mavevo.simulators"


class Pose(NamedTuple):
    position: Triple
    yaw: float
    pitch: float = 0.0  # raises the nose


class Sensed(NamedTuple):
    odometry: Odometry
    scan: Scan | None = None
    cubes: Sequence[Point] = ()


def crew_size(task: Task) -> int:
    return task.crew if isinstance(task, FlightTask) else int(task.document()["robots"])


@dataclass(frozen=True)
class Scene:
    vehicle: Vehicle
    task: Task
    seconds: float  # of one step
    wind: Triple = (0.0, 0.0, 0.0)
    seed: int = 0
    gui: bool = False
    namespace: str = ""  # of the simulator node, if there is one


class Physics(Protocol):
    """In SI units. `things` are the places of the goal or the cubes, which the rules decide."""

    def begin(self, poses: list[Pose], things: list[Triple]) -> list[Sensed]: ...

    def step(self, motions: list[Motion | None], things: list[Triple]) -> list[Sensed]:
        """A vehicle with no motion goes to its safe state."""

    def close(self) -> None: ...


def engine(name: str) -> Callable[[Scene], Physics]:
    from importlib.metadata import EntryPoint, entry_points  # slow to import

    for point in (
        EntryPoint("jsbsim", "mavevo.simulation.jsbsim:Cubs", _GROUP),
        *entry_points(group=_GROUP),
    ):
        if point.name == name:
            try:
                found: Callable[[Scene], Physics] = point.load()
            except ImportError as error:
                raise RunError(f"{name} cannot be loaded: {error}") from None
            return found
    raise RunError(f"{name} is not installed; build mavevo_gazebo with colcon, and source it")
