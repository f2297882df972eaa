"""The three flight tasks and their settings. Lengths are in the paper's units, time in steps."""

import math
from dataclasses import dataclass
from typing import Any, override

from mavevo.documents import Document
from mavevo.settings import Place, Triple, check, redefault, setting
from mavevo.task import Task

MAX_DELAY, MAX_TEAM = 8, 4  # kMaxDelay and kTeamSize in cpp/flight/model.hpp

_SHARE = {"minimum": 0.01, "maximum": 1}
_LENGTH = {"minimum": 0.001, "maximum": 100_000}
_EXTENT = {"minimum": 0, "maximum": 100_000}
_ENERGY = {"minimum": 1, "maximum": 1_000_000}


@dataclass(frozen=True)
class Starts:
    places: tuple[Triple, ...] = ()

    @staticmethod
    def parse(value: Any, place: Place) -> "Starts":
        point = {"type": "array", "minItems": 3, "maxItems": 3, "items": {"type": "number"}}
        check(value, {"type": "array", "maxItems": MAX_TEAM, "items": point}, place)
        return Starts(tuple((float(x), float(y), float(z)) for x, y, z in value))

    def document(self) -> list[list[float]]:
        return list(map(list, self.places))


@dataclass(frozen=True)
class FlightTask(Task):
    family = "flight"
    command_terms = ("command_effort", "command_change")
    terms = (
        "progress",
        "success",
        "half_success",
        "steps",
        "approach",
        "nearness",
        "precision",
        "arrivals",
        *command_terms,
    )
    fixed = frozenset({"distance_scale", "distance_bin"})

    energy: int = setting(5000, "Steps an aircraft can fly", **_ENERGY)
    volume: Triple = setting((1000.0, 1500.0, 600.0), "Size along x, y and z", **_LENGTH)
    speed: float = setting(2.0, "Distance flown in a step", **_LENGTH)
    max_turn: float = setting(3.0, "Largest rotation in a step, in degrees", minimum=0, maximum=45)
    goal_radius: float = setting(15.0, "A signal this near the goal arrives", **_LENGTH)
    goal_offset: Triple = setting(
        (0.0, 0.0, 0.0), "From the volume's centre to the goals'", minimum=-100_000, maximum=100_000
    )
    goal_spread: Triple = setting(
        (300.0, 450.0, 150.0), "The goal starts within this of that centre", **_EXTENT
    )
    starts: Starts = setting(Starts(), "Up to four places, instead of the corners")
    start_inset: float = setting(75.0, "Distance of the starts from the side walls", **_EXTENT)
    start_spread: Triple = setting(
        (0.0, 0.0, 0.0), "A start is within this of its corner", **_EXTENT
    )
    heading_spread: float = setting(
        45.0, "Degrees either side of facing the centre at the start", minimum=0, maximum=180
    )
    pitch_spread: float = setting(
        0.0, "Degrees of pitch either way at the start", minimum=0, maximum=80
    )
    distance_scale: float = setting(1900.0, "Divides the continuous distance input", **_LENGTH)
    distance_bin: float = setting(15.0, "Width of a discrete distance bin", **_LENGTH)
    lag: float = setting(0.0, "Longest time constant in following a command", **_EXTENT)
    delay: float = setting(0.0, "Longest wait for a command to act", minimum=0, maximum=MAX_DELAY)
    noise: float = setting(0.0, "Largest error in the sensed position, on each axis", **_EXTENT)
    heading_noise: float = setting(0.0, "And in the heading, in degrees", minimum=0, maximum=15)
    bank_limit: float = setting(1.0, "Share of a full turn that its bank allows", **_SHARE)
    pitch_limit: float = setting(
        90.0, "Degrees that it can pitch either way", minimum=1, maximum=90
    )
    climb_limit: float = setting(1.0, "Share of its speed that it can climb at", **_SHARE)
    wind: float = setting(0.0, "Strongest wind, as a share of speed", minimum=0, maximum=0.5)
    guarded: bool = setting(False, "Whether the safety layer steers too, with these settings:")
    max_pitch: float = setting(60.0, "Steepest climb, in degrees", minimum=1, maximum=80)
    separation: float = setting(4.0, "To keep between teammates", **_EXTENT)
    reaction: float = setting(6.0, "Steps by which a reading may be late", **_EXTENT)

    @property
    def crew(self) -> int:
        return 1

    @override
    def conflict(self) -> tuple[str, str] | None:
        if self.wall_clearance() < 0:
            return "goal_spread", "lets the goal start outside the volume"
        if not self.starts.places and 2 * self.start_inset > min(self.volume[:2]):
            return "start_inset", "is more than half the volume's width"
        if 0 < len(self.starts.places) < self.crew:
            return "starts", f"must have a place for each of the {self.crew} aircraft"
        corner = self.start_inset, self.start_inset, self.volume[2] / 2
        room = [
            (min(at, size - at), spread)
            for start in self.starts.places or [corner]
            for at, size, spread in zip(start, self.volume, self.start_spread, strict=True)
        ]
        if any(gap < 0 for gap, _ in room):
            return "starts", "has a place outside the volume"
        if any(gap < spread for gap, spread in room):
            return "start_spread", "lets an aircraft start outside the volume"
        if self.guarded and self.max_turn == 0:
            return "guarded", "needs an aircraft that can turn"
        return None

    @override
    def list_unused_settings(self) -> dict[str, str]:
        unused = {}
        if self.starts.places:
            unused["start_inset"] = "`starts` replaces the corners"
        if self.crew == 1:
            unused["separation"] = f"{self.name} has no teammates"
        if not self.guarded:
            keys = "max_pitch", "separation", "reaction"
            unused |= dict.fromkeys(keys, "it configures the guard, and `guarded` is false")
        return unused

    def wall_clearance(self) -> float:
        """The least distance between a wall and the goal's start."""
        axes = zip(self.volume, self.goal_offset, self.goal_spread, strict=True)
        return min(size / 2 - abs(offset) - spread for size, offset, spread in axes)

    @override
    def paper_generations(self) -> tuple[int, int, int]:
        first = 10_000 if self.crew > 1 else 5000
        return first, 2 * first, 4 * first

    @override
    def search_generations(self) -> tuple[int, int, int]:
        return 250, 500, 1000

    @override
    def shaping(self) -> tuple[Document, Document]:
        """Coming close pays more than signalling early, and aimless flights are cut short."""
        fitness = {"success": 1, "steps": -2e-4, "approach": 1, "nearness": 1, "precision": 1}
        return fitness, {"episodes": 8, "energy": self._crossings(1.25)}

    def _crossings(self, count: float) -> int:
        """The steps to fly the volume's diagonal so many times, if the aircraft has them."""
        return min(self.energy, math.ceil(count * math.hypot(*self.volume) / self.speed))


@dataclass(frozen=True)
class Reach(FlightTask):
    name = "reach"


@dataclass(frozen=True)
class Follow(FlightTask):
    name = "follow"

    goal_speed: float = setting(0.5, "The goal's speed as a share of the aircraft's", **_EXTENT)
    flee_distance: float = setting(35.0, "The goal flees an aircraft nearer than this", **_EXTENT)
    goal_margin: float = setting(15.0, "The goal stays this far inside the volume", **_EXTENT)

    @override
    def conflict(self) -> tuple[str, str] | None:
        if self.wall_clearance() < self.goal_margin:
            return "goal_spread", "lets the goal start nearer a wall than goal_margin"
        if self.goal_speed * self.speed > min(self.volume) / 2 - self.goal_margin:
            return "goal_speed", "makes one step of the goal longer than half the room it has"
        return super().conflict()

    @override
    def label(self) -> str:
        return f"follow at {self.goal_speed:.3g}"


@dataclass(frozen=True)
class Rendezvous(FlightTask):
    name = "rendezvous"
    solved = 0.99

    episodes: int = redefault(Task, "episodes", 8)
    energy: int = redefault(FlightTask, "energy", 15_000)
    teammate_range: float = setting(25.0, "A flying teammate this near is sensed", **_EXTENT)
    claim_window: int = setting(75, "Steps that an arrival claims the goal for", **_EXTENT)
    team_size: int = setting(4, "Aircraft that share the controller", minimum=2, maximum=MAX_TEAM)

    @property
    @override
    def crew(self) -> int:
        return self.team_size

    @override
    def search_generations(self) -> tuple[int, int, int]:
        return 5000, 5000, 5000

    @override
    def shaping(self) -> tuple[Document, Document]:
        """A team that never waits succeeds in most episodes by luck. A short claim takes that luck
        away, and a lone signal earns nothing."""
        practice = {"energy": self._crossings(2.1), "claim_window": round(0.4 * self.claim_window)}
        return {"success": 1, "approach": 1, "nearness": 3}, {"episodes": 4, **practice}

    @override
    def first_milestone_power(self) -> int:
        return 7


FLIGHT_TASKS: dict[str, type[FlightTask]] = {
    task.name: task for task in (Reach, Follow, Rendezvous)
}
