"""Tasks and optimisers, by the names that files and options use. Other packages can add more."""

from importlib.metadata import entry_points
from typing import Any

from mavevo.flight.tasks import FLIGHT_TASKS
from mavevo.forage.task import Forage
from mavevo.gym.task import GymTask
from mavevo.optimizers.base import AskTell, Optimizer
from mavevo.optimizers.cma import SeparableCMA
from mavevo.optimizers.full_cma import FullCMA
from mavevo.optimizers.mu_plus_one import MuPlusOne, TunedMuPlusOne
from mavevo.optimizers.natural import SNES
from mavevo.optimizers.paper_ga import PaperGA
from mavevo.optimizers.structural import Structural
from mavevo.settings import Place, choose
from mavevo.task import Task

TASKS: dict[str, type[Task]] = {**FLIGHT_TASKS, Forage.name: Forage, GymTask.name: GymTask}

_SEARCHES: dict[str, type[Optimizer]] = {
    kind.name: kind for kind in (SeparableCMA, FullCMA, SNES, Structural)
}


def optimizers(family: str) -> dict[str, type[Optimizer]]:
    if family == "forage":
        return {"auto": TunedMuPlusOne, "paper": MuPlusOne, "online": MuPlusOne, **_SEARCHES}
    return {"auto": SeparableCMA, "paper": PaperGA, **_SEARCHES}


def task_names() -> list[str]:
    return [*TASKS, *(point.name.lower() for point in entry_points(group="mavevo.tasks"))]


def task_named(name: object, place: Place) -> type[Task]:
    return _named(TASKS, "mavevo.tasks", Task, name, place)


def optimizer_named(family: str, name: object, place: Place) -> type[Optimizer]:
    return _named(optimizers(family), "mavevo.optimizers", AskTell, name, place)


def _named[T](
    own: dict[str, type[T]], group: str, base: Any, name: object, place: Place
) -> type[T]:
    """A plug-in is imported only when it is named, and cannot replace one of mavevo's own."""
    if isinstance(name, str) and name in own:
        return own[name]
    points = {point.name.lower(): point for point in entry_points(group=group)}
    point = points[choose({key: key for key in (*own, *points)}, name, place)]
    try:
        kind: type[T] = point.load()
    except Exception as error:
        raise place.error(f"the plug-in {point.value} failed to load: {error!r}") from error
    if not (
        isinstance(kind, type) and issubclass(kind, base) and getattr(kind, "name", "") == name
    ):
        raise place.error(
            f"{point.value} must be a subclass of {base.__name__} whose name is {name!r}"
        )
    return kind
