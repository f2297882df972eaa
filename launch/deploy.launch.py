"""Runs a controller on a real vehicle. It starts disengaged: see docs/deployment.md."""

from launch import LaunchDescription

from mavevo.control.setup import Setup
from mavevo.extras import require_extra
from mavevo.flight.tasks import FlightTask
from mavevo.vehicles.profile import has_autopilot
from mavevo.vehicles.site import load_site
from mavevo_ros import topics
from mavevo_ros.launching import Argument, Launch, describe
from mavevo_ros.vehicle_launch import EVOLUTION_ARGUMENTS, Crew, vehicle_arguments

_ARGUMENTS = {
    **vehicle_arguments("", record=True),
    "site": Argument("", "A site file, or a bundled site's name"),
    "task": Argument("", "By default the controller's, or else reach or forage"),
    "goal": Argument("", "One of the site's goals; the goal topic or parameter can replace it"),
    "connection": Argument("", "To the autopilot; by default the profile's"),
    "system_id": Argument("", "Of the autopilot; by default the profile's"),
    "teammates": Argument("", "The other aircraft's namespaces: '/b /c'"),
    "shadow": Argument("false", "Compute and record, but command nothing"),
    "updates": Argument("false", "Whether to take genomes from the genome topic"),
    "detector": Argument("true", "Whether to find a robot's cubes in its camera's images"),
    **EVOLUTION_ARGUMENTS,
    "reward": Argument("true", "Whether to reward an evolving robot for time near a cube"),
    "share": Argument("false", "Whether an evolving robot swaps genomes with others"),
}


def generate_launch_description() -> LaunchDescription:
    return describe(_ARGUMENTS, _build)


def _build(launch: Launch) -> None:
    vehicle_set = launch.assignments("vehicle_set", "connection", "system_id")
    crew = Crew(launch, launch["task"], launch["task_set"], vehicle_set)
    launch.shared = {"use_sim_time": launch.flag("use_sim_time")}
    launch.remappings = [("shared_genomes", "/shared_genomes")]
    setup = Setup(crew.vehicle, load_site(launch["site"]) if launch["site"] else None)
    _check(launch, crew, setup)
    shadow, site = launch.flag("shadow"), {"site": launch["site"]}

    switches = {
        "shadow": shadow,
        "team": bool(launch["teammates"]),
        "updates": launch.flag("updates") or bool(launch["evolve"]),
    }
    crew.start_controller(site | switches | {"goal": launch["goal"]})
    if not shadow:
        launch.start("watchdog", crew.profile, respawn=True)
    if has_autopilot(crew.vehicle):
        launch.start(
            "mavlink", crew.profile | site | {"shadow": shadow}, respawn=True, respawn_delay=1.0
        )
    if launch["teammates"]:
        crew.start_vital("team", {"teammates": launch["teammates"]})
    if crew.task.family == "forage" and launch.flag("detector"):
        launch.start("detector", crew.profile)
    if launch["evolve"]:
        crew.start_evolver(launch.flag("share"))
        if launch.flag("reward"):
            crew.start_vital("reward", {})
    crew.start_observers([""], frame=setup.get_site_frame("odom"))


def _check(launch: Launch, crew: Crew, setup: Setup) -> None:
    if topics.in_simulation(launch.namespace):
        raise ValueError(f"namespace: {topics.SIMULATION} is kept for simulations")
    setup.goal(launch["goal"])
    if has_autopilot(crew.vehicle):
        require_extra("pymavlink.mavutil", "mavlink")
        if not (setup.site and setup.site.origin):
            raise ValueError("site: an autopilot needs a site file with an origin and a fence")
    flies = isinstance(crew.task, FlightTask)
    if launch["teammates"] and not flies:
        raise ValueError("teammates: only aircraft have them; a robot's lidar sees other robots")
    if launch["evolve"] and launch.flag("shadow"):
        raise ValueError("evolve: a genome that commands nothing cannot earn a score")
