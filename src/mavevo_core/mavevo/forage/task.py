"""The foraging task and its settings. Lengths are in the paper's units, time in ticks."""

import math
from dataclasses import dataclass, fields
from typing import override

from mavevo.errors import InputError
from mavevo.forage.arena import Arena
from mavevo.forage.simulator import Simulator
from mavevo.settings import redefault, setting
from mavevo.task import Assessment, Task

_LENGTH = {"minimum": 0.1, "maximum": 10_000}
_COUNT = {"minimum": 1, "maximum": 1_000_000}


@dataclass(frozen=True)
class ForageAssessment(Assessment):
    """Smaller than flight's, since one episode here costs as much as a whole generation."""

    candidates: int = redefault(Assessment, "candidates", 2)
    validation_episodes: int = redefault(Assessment, "validation_episodes", 4, maximum=1000)
    heldout_episodes: int = redefault(Assessment, "heldout_episodes", 25, minimum=1, maximum=1000)


@dataclass(frozen=True)
class Forage(Task):
    name = family = "forage"
    terms = ("points", "success", "steps")
    fixed = frozenset(
        {"arena", "robots", "ticks", "red_range", "cone_width", "proximity_range", "ray_angle"}
    )
    assessment = search_assessment = ForageAssessment

    episodes: int = redefault(Task, "episodes", 1)  # online evolution has no use for it
    arena: Arena = setting(Arena(), "empty, boxes, a file, or a mapping like a file's")
    box_scale: float = setting(1.0, "Multiplies every box's size", minimum=0.01, maximum=100)
    robots: int = setting(1, "In one arena, each with its own population", minimum=1, maximum=32)
    ticks: int = setting(5000, "Of one evaluation", **_COUNT)
    cube_sequence: int = setting(0, "Which sequence of places the cubes follow", minimum=0)
    robot_radius: float = setting(8.0, "The robot is a disc", **_LENGTH)
    cube_radius: float = setting(8.0, "So is a cube", **_LENGTH)
    nearby: float = setting(30.0, "A cube pays within this, centre to centre", **_LENGTH)
    ticks_per_point: int = setting(50, "Ticks nearby that earn a point", **_COUNT)
    points_per_cube: int = setting(10, "Points after which a cube is replaced", **_COUNT)
    red_range: float = setting(200.0, "Of the sensors that see cubes", **_LENGTH)
    cone_width: float = setting(30.0, "Of each of those, in degrees", minimum=1, maximum=119)
    proximity_range: float = setting(100.0, "Of the rays, from the robot's edge", **_LENGTH)
    ray_angle: float = setting(30.0, "Between the rays, in degrees", minimum=0, maximum=180)
    speed: float = setting(0.5, "Advance per tick, times r' + l'", minimum=0.001, maximum=1000)
    turn_rate: float = setting(0.1, "Radians per tick, times r' - l'", minimum=0, maximum=3)
    contact: str = setting("slide", "What touching something does", enum=["slide", "stop"])
    activation_gain: float = setting(2.45, "Neurons give tanh(gain x)", minimum=0.01, maximum=100)

    @override
    def conflict(self) -> tuple[str, str] | None:
        if 2 * self.speed >= self.robot_radius:
            return "speed", "must be under half of robot_radius, or the robot could jump into a box"
        if self.nearby <= self.robot_radius + self.cube_radius:
            return "nearby", "must exceed the two radii together, or no cube could ever pay"
        simulator = Simulator(self)
        try:
            worlds = simulator.new_worlds([simulator.training_key()], hidden=0)
        except InputError as error:
            return "arena", str(error)
        # The simulator moves whatever is badly placed.
        asked = [self.arena.start, *self.arena.first_cubes]
        placed = [simulator.robots(worlds)[0, 0], *simulator.cubes(worlds)[0]]
        for index, (point, thing) in reversed(list(enumerate(zip(asked, placed, strict=False)))):
            if math.dist(point, thing[:2]) > 0.01:
                key = f"first_cubes.{index - 1}" if index else "start"
                return f"arena.{key}", "overlaps a wall, a box, a cube or the robot"
        return None

    @override
    def list_unused_settings(self) -> dict[str, str]:
        return {} if self.arena.boxes else {"box_scale": "the arena has no boxes"}

    def boxes(self) -> list[tuple[float, float, float, float]]:
        """Each one's centre and size."""
        scale = self.box_scale
        return [
            (x, y, scale * width, scale * height) for (x, y), (width, height) in self.arena.boxes
        ]

    @override
    def label(self) -> str:
        changes = (f"{name} {value}" for name, value in self.changes().items())
        return ", ".join([self.arena.name, *changes])

    def changes(self) -> dict[str, object]:
        """The settings, the arena apart, that are not at their defaults."""
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        return {
            name: value for name, value, default in values if name != "arena" and value != default
        }

    @override
    def paper_generations(self) -> tuple[int, int, int]:
        return 100, 100, 100

    @property
    def tick_cost(self) -> int:
        """Its relative time."""
        return self.arena.cubes * (len(self.arena.boxes) + 6) + 10 * self.robots

    @property
    def most_points(self) -> float:
        """What a robot would earn in one evaluation if it were always near a cube."""
        return self.ticks / self.ticks_per_point
