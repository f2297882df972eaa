"""All but the genome that decides how a vehicle is driven. A bag holds it, for replay."""

from dataclasses import dataclass, replace
from typing import Any, cast

from mavevo import __version__, bundled
from mavevo.catalogue import TASKS
from mavevo.control.flight_pilot import FlightPilot
from mavevo.control.forage_pilot import ForagePilot
from mavevo.control.pilot import Objection, Pilot
from mavevo.controller import Controller
from mavevo.controller_files import load_controller
from mavevo.documents import Document
from mavevo.evaluation import retarget
from mavevo.fence import Fence
from mavevo.flight.controller import FlightController
from mavevo.flight.tasks import FlightTask
from mavevo.forage.controller import ForageController
from mavevo.forage.task import Forage
from mavevo.settings import Place, Triple, check, check_version, choose
from mavevo.studies.overrides import Overrides
from mavevo.task import Task
from mavevo.vehicles.fit import misfit, scale
from mavevo.vehicles.profile import Aircraft, Robot, Vehicle, parse_vehicle
from mavevo.vehicles.site import DEFAULT_FRAME, Site, parse_site

BAG_VERSION = 1
_SWITCHES = ("simulated", "shadow", "overrides", "team")


@dataclass(frozen=True)
class Setup:
    vehicle: Vehicle
    site: Site | None
    simulated: bool = False
    shadow: bool = False  # computes, and commands nothing
    overrides: bool = True  # whether the safety layer may change commands
    team: bool = False  # whether it has teammates to avoid, whatever its task

    @property
    def fence(self) -> Fence | None:
        return self.site.fence if self.site else None

    def pilot(self, controller: Controller) -> Pilot:
        vehicle, pilot = self.vehicle, self._pilot(controller)
        if 2.5 * pilot.period > vehicle.command_timeout:
            raise Place(vehicle.name, ("command_timeout",)).error(
                f"must be at least {2.5 * pilot.period:.2f}, for steps of {pilot.period:.2f} s"
            )
        return pilot

    def objections(self, controller: Controller) -> list[Objection]:
        if not (self.simulated or self.shadow) and (cause := misfit(self.vehicle, controller)):
            advice = f"see `mavevo evolve {controller.task.name} --vehicle`"
            detail = f"the controller is not for {self.vehicle.name}: {cause} ({advice})"
            return [Objection("profile", detail)]
        return []

    def check_task_overrides(self, original: Controller, overridden: Controller) -> None:
        """Raise `InputError` if overrides of its task would get a controller past `objections`.

        That check reads the task as a record of what the controller was evolved with.
        """
        if self.simulated or self.shadow or self.objections(overridden):
            return
        if objections := self.objections(original):
            raise Place("task_set").error(f"cannot change the fact that {objections[0].detail}")
        if scale(self.vehicle, overridden.task) != scale(self.vehicle, original.task):
            raise Place("task_set").error(
                "changes the units of length or time that the controller was evolved with"
            )

    def get_site_frame(self, odometry_frame: str) -> str:
        """Return the frame of the site's fence and goals.

        A site that names none is in `map` for an aircraft, and in the odometry's for a robot.
        """
        default = DEFAULT_FRAME if isinstance(self.vehicle, Aircraft) else odometry_frame
        return (self.site.frame or default) if self.site else odometry_frame

    def goal(self, name: str) -> Triple | None:
        """One of the site's."""
        if not name:
            return None
        if not isinstance(self.vehicle, Aircraft):
            raise Place("goal").error("has no effect, because only an aircraft has a goal")
        if not (self.site and self.site.goals):
            raise Place("goal").error(f"{name!r} needs a site that has goals")
        return choose(self.site.goals, name.lower(), Place("goal"))

    def document(self) -> Document:
        return {
            "version": BAG_VERSION,
            "mavevo": __version__,
            "vehicle": self.vehicle.file(),
            "site": self.site and self.site.document(),
            **{name: getattr(self, name) for name in _SWITCHES},
        }

    @staticmethod
    def parse(document: Any, place: Place) -> "Setup":
        check_version(document, BAG_VERSION, place)
        check(document, {"required": ["version", "vehicle", "site", *_SWITCHES]}, place)
        vehicle = parse_vehicle(document["vehicle"], place / "vehicle")
        if isinstance(vehicle, Aircraft) and "loiter_radius" not in document["vehicle"]:
            vehicle = replace(vehicle, loiter_radius=0.0)  # 0.3.0's guard left no room for it
        return Setup(
            vehicle,
            parse_site(document["site"], place / "site") if document["site"] else None,
            **{name: bool(document[name]) for name in _SWITCHES},
        )

    def _pilot(self, controller: Controller) -> Pilot:
        scale(self.vehicle, controller.task)
        if isinstance(controller, ForageController):
            robot = cast(Robot, self.vehicle)
            return ForagePilot(controller, robot, self.fence, overrides=self.overrides)
        return FlightPilot(
            cast(FlightController, controller),
            cast(Aircraft, self.vehicle),
            self.fence,
            overrides=self.overrides,
            team=self.team,
            simulated=self.simulated,
            shadow=self.shadow,
        )


def choose_controller(
    vehicle: Vehicle, file: str, task: str, overrides: Overrides = ()
) -> Controller:
    """The one in `file`, or else the bundled one that was evolved for the vehicle, if any was."""
    task = task.lower()
    if file:
        controller = load_controller(file)
    else:
        task = task or ("reach" if isinstance(vehicle, Aircraft) else "forage")
        scale(vehicle, choose(TASKS, task, Place("task"))())
        names = (name for name in bundled.controllers() if name.endswith(f"-{task}"))
        candidates = [load_controller(bundled.PREFIX + name) for name in names if vehicle.lag]
        fitting = (candidate for candidate in candidates if not misfit(vehicle, candidate))
        controller = next(fitting, None) or load_controller(bundled.PREFIX + task)
    target = retarget(controller.task, task or None, overrides)
    scale(vehicle, target)
    return controller.for_task(target)


def simulated_site(vehicle: Vehicle, task: Task) -> Site:
    """The flight volume; or a fence well outside the arena, whose walls the robot can see."""
    metres = scale(vehicle, task).metres
    if isinstance(task, FlightTask):
        return Site(Fence.box(task.volume).scaled(metres), None, {})
    width, height = cast(Forage, task).arena.size
    east, north = width * metres + 1, height * metres + 1
    return Site(Fence(((-1, -1), (east, -1), (east, north), (-1, north))), None, {})
