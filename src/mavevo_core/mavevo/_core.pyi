from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

def instruction_sets() -> list[str]: ...
def instruction_set() -> str: ...
def use_instruction_set(name: str) -> None: ...
def substream(key: int, index: int) -> int: ...
def draws(key: int, count: int) -> NDArray[np.float64]: ...
def substreams(keys: ArrayLike, indices: ArrayLike) -> NDArray[np.uint64]: ...
def uniform(keys: NDArray[np.uint64], count: int) -> NDArray[np.float32]: ...

class Guard:
    def __init__(
        self,
        walls: list[tuple[float, float, float]],
        edges: ArrayLike,
        boundary: ArrayLike,
        **settings: float,
    ) -> None: ...

class FlightModel:
    def __init__(
        self,
        axes: int,
        hidden: Sequence[int],
        discrete: bool,
        crew: int,
        volume: tuple[float, float, float],
        goal_offset: tuple[float, float, float],
        goal_spread: tuple[float, float, float],
        starts: Sequence[tuple[float, float, float]],
        start_spread: tuple[float, float, float],
        guard: Guard | None,
        **settings: float,
    ) -> None: ...
    def fly(
        self,
        weights: NDArray[np.float32],
        keys: NDArray[np.uint64],
        order: NDArray[np.int64],
        episodes: int,
        first_episode: int,
        shared_episodes: bool,
        threads: int,
    ) -> NDArray[np.float64]: ...
    def trace(
        self, weights: NDArray[np.float32], start: NDArray[np.float32]
    ) -> tuple[bytes, NDArray[np.float64]]: ...
    def start(self, key: int, episode: int) -> NDArray[np.float32]: ...
    def think(self, weights: NDArray[np.float32], inputs: ArrayLike) -> NDArray[np.float32]: ...

class FlightRemote:
    inputs: NDArray[np.float32]
    distances: NDArray[np.float32]
    fates: NDArray[np.uint8]
    successes: NDArray[np.bool_]
    def __init__(self, model: FlightModel, count: int, key: int) -> None: ...
    def step(self, commands: NDArray[np.float32]) -> None: ...

class FlightPilot:
    def __init__(self, model: FlightModel, weights: list[float]) -> None: ...
    def decide(
        self,
        body: Sequence[float],
        goal: Sequence[float],
        teammates: Sequence[Sequence[float]],
        claimed: bool,
        turning: float,
    ) -> tuple[list[float], list[float], list[float], float, int, float]: ...

class FlightEpisode:
    def __init__(self, model: FlightModel, key: int, number: int) -> None: ...
    def body(self, member: int) -> list[float]: ...
    def rates(self, member: int) -> list[float]: ...
    def flying(self, member: int) -> bool: ...
    def goal(self) -> list[float]: ...
    def wind(self) -> list[float]: ...
    def claimed(self) -> bool: ...
    def result(self) -> list[float]: ...
    def leave(self, member: int, signalled: bool) -> None: ...
    def step(self, commands: Sequence[Sequence[float] | None]) -> None: ...
    def put(self, member: int, position: Sequence[float]) -> None: ...
    def referee(self, commands: Sequence[Sequence[float] | None]) -> None: ...

class ForageModel:
    def __init__(
        self,
        size: tuple[float, float],
        boxes: list[tuple[float, float, float, float]],
        cubes: int,
        robots: int,
        slide: bool,
        **settings: float,
    ) -> None: ...
    def run(
        self,
        worlds: NDArray[np.float32],
        sequences: NDArray[np.uint64],
        activity: NDArray[np.float32],
        links: NDArray[np.float64],
        sizes: list[int],
        ticks: int,
        threads: int,
    ) -> NDArray[np.int64]: ...
    def settle(self, worlds: NDArray[np.float32], sequences: NDArray[np.uint64]) -> bool: ...
    def sense(self, world: NDArray[np.float32], robot: int) -> NDArray[np.float32]: ...
    def think(
        self, links: NDArray[np.float64], readings: ArrayLike, activity: NDArray[np.float32]
    ) -> NDArray[np.float32]: ...
    def measure(
        self, world: NDArray[np.float32], robot: int, angles: Sequence[float]
    ) -> tuple[list[float], list[list[float]]]: ...
    def perceive(
        self, ranges: Sequence[float], cubes: Sequence[Sequence[float]]
    ) -> list[float]: ...
    def tick(
        self,
        world: NDArray[np.float32],
        sequence: NDArray[np.uint64],
        wheels: Sequence[Sequence[float] | None],
    ) -> list[int]: ...

class ForageRemote:
    readings: NDArray[np.float32]
    points: NDArray[np.int64]
    def __init__(
        self, model: ForageModel, worlds: NDArray[np.float32], sequences: NDArray[np.uint64]
    ) -> None: ...
    def step(self, wheels: NDArray[np.float32]) -> None: ...
