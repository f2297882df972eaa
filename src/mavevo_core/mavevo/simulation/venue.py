"""Another simulator, and the vehicle to run in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from mavevo.simulation.world import Result
from mavevo.vehicles.profile import Vehicle

if TYPE_CHECKING:
    from mavevo.controller import Controller


class Trial(NamedTuple):
    controller: "Controller"
    key: int
    episode: int


@dataclass(frozen=True)
class Venue:
    simulator: str
    vehicle: Vehicle

    def run(self, trials: Sequence[Trial], jobs: int) -> list[Result]:
        from mavevo.simulation.episodes import run_trials  # it needs the whole control stack

        return run_trials(self, trials, jobs)
