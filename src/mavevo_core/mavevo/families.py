"""Where the families of tasks differ. Everything else about running a study, they share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from mavevo import __version__
from mavevo.ancestry import Ancestry
from mavevo.controller import Controller
from mavevo.documents import Document
from mavevo.flight.controller import FlightController
from mavevo.flight.course import FlightCourse
from mavevo.flight.fingerprint import RULES, hash_rule
from mavevo.flight.fingerprint import fingerprint as flight_fingerprint
from mavevo.forage import evolution as online
from mavevo.forage.controller import ForageController
from mavevo.forage.course import ForageCourse
from mavevo.forage.fingerprint import fingerprint as forage_fingerprint
from mavevo.forage.fingerprint import hash_scoring
from mavevo.generational.course import Course
from mavevo.generational.loop import Generational
from mavevo.gym.controller import GymController
from mavevo.gym.course import GymCourse
from mavevo.optimizers.base import AskTell
from mavevo.replicate import RECENT_GENERATIONS, Replicate
from mavevo.studies.lesson import Lesson
from mavevo.studies.model import Cell, Study, Workload
from mavevo.user_modules import hash_source


class Method(Protocol):
    """A way to evolve a cell."""

    def start(self, cell: Cell, number: int, ancestry: Ancestry | None) -> Replicate: ...

    def advance(
        self, cell: Cell, replicates: list[Replicate], lesson: Lesson, seconds: float, threads: int
    ) -> list[Replicate]: ...

    def champion(self, cell: Cell, replicate: Replicate, provenance: Document) -> Controller: ...

    def workload(self, cell: Cell) -> Workload: ...


@dataclass(frozen=True)
class Family:
    course: type[Course]
    fingerprint: Callable[[], str]
    controller: type[Controller]
    window: int  # the paper's figures are over this many last generations


FAMILIES = {
    "flight": Family(FlightCourse, flight_fingerprint, FlightController, RECENT_GENERATIONS),
    "forage": Family(ForageCourse, forage_fingerprint, ForageController, online.WINDOW),
    # An environment's rules are its own, so no fingerprint can vouch for them.
    "gym": Family(GymCourse, lambda: "", GymController, RECENT_GENERATIONS),
}


def family_of(study: Study) -> Family:
    return FAMILIES[study.family]


def method_of(cell: Cell) -> Method:
    if isinstance(cell.stage.optimizer, AskTell):
        return Generational(family_of(cell.study).course)
    return online


def model_fingerprints() -> str:
    """Hashes of what the models compute, so that a changed build cannot pass for the same."""
    return ".".join(filter(None, (family.fingerprint() for family in FAMILIES.values())))


def hash_rules(family: str) -> dict[str, str]:
    """Return a hash of each rule of `family` that its fingerprint leaves out, by rule name."""
    if family == "flight":
        return {rule: hash_rule(rule) for rule in RULES}
    return {"scoring": hash_scoring()} if family == "forage" else {}


def core_version() -> str:
    """What an evaluator must share with its manager."""
    rule_hashes = "".join(value for family in FAMILIES for value in hash_rules(family).values())
    return f"{__version__}+{model_fingerprints()}.{hash_source(rule_hashes.encode())}"
