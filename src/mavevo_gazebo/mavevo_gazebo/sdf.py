"""Writes a scene as a Gazebo world. Only numbers go into it, and it needs no downloaded model."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mavevo.control.setup import choose_controller
from mavevo.controller import Controller
from mavevo.errors import InputError
from mavevo.evaluation import evaluation_key
from mavevo.settings import Triple
from mavevo.simulation.episodes import make_world
from mavevo.simulation.physics import Pose, Scene
from mavevo.storage.outputs import write_outputs
from mavevo.vehicles.fit import GRAVITY, scale
from mavevo.vehicles.profile import Robot, Vehicle, load_vehicle
from mavevo_gazebo import layout

_COLOURS = "0 0.45 0.75", "0.95 0.7 0.1", "0.55 0.35 0.75", "0.1 0.65 0.65"  # none is a cube's red


def _numbers(values: float | Sequence[float]) -> str:
    return " ".join(f"{v:.10g}" for v in (values if isinstance(values, Sequence) else [values]))


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), undefined=StrictUndefined
)
_TEMPLATES.filters["numbers"] = _numbers


def world_text(
    scene: Scene, starts: list[Pose], things: list[Triple], bridged: bool = False
) -> str:
    """A `bridged` world runs by itself, and has what ros_gz needs."""
    vehicle = scene.vehicle
    text = _TEMPLATES.get_template("world.sdf.j2").render(
        scene=scene,
        task=scene.task,
        vehicle=vehicle,
        model=layout.model_of(scene),
        names=layout.names_of(scene),
        starts=starts,
        things=things,
        bridged=bridged,
        shown=bridged or scene.gui,
        step=scene.seconds / layout.iterations_of(scene),
        metres=scale(vehicle, scene.task).metres,
        robot=isinstance(vehicle, Robot) and layout.RobotSensors(vehicle),
        wing={"lift_to_drag": layout.LIFT_TO_DRAG},
        gravity=GRAVITY,
        colours=_COLOURS,
    )
    return re.sub(r"\s*\n", "\n", text).lstrip() + "\n"


def opening_world(vehicle: Vehicle, controller: Controller, seed: int = 1) -> str:
    """The bridged world of `mavevo evaluate`'s first episode."""
    world = make_world(vehicle, controller, opener=None)
    world.begin(evaluation_key(seed), 0)
    return world_text(world.scene(), world.poses(), world.things(), bridged=True)


def bundled_worlds() -> dict[str, str]:
    aircraft, robot = load_vehicle("ideal-aircraft"), load_vehicle("ideal-robot")
    worlds = {"flight": opening_world(aircraft, choose_controller(aircraft, "", "rendezvous"))}
    for arena in "empty", "boxes":
        worlds[arena] = opening_world(robot, choose_controller(robot, "", "", [f"arena={arena}"]))
    return worlds


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the bundled worlds as SDF files.")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--overwrite", action="store_true", help="replace files that differ")
    options = parser.parse_args()
    files = {f"{name}.sdf": text.encode() for name, text in bundled_worlds().items()}
    try:
        write_outputs("mavevo_gazebo.sdf", options.directory, files, options.overwrite)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
