"""Drives one forager or several in a simulator, and can evolve them as they go."""

from launch import LaunchDescription

from mavevo_gazebo.launching import start_gazebo
from mavevo_ros.launching import Argument, Launch, describe
from mavevo_ros.vehicle_launch import EVOLUTION_ARGUMENTS, simulate, simulation_arguments

_ARGUMENTS = {
    "arena": Argument("", "empty, boxes or a file; by default the controller's"),
    "robots": Argument("", "How many; by default as the controller was evolved"),
    **EVOLUTION_ARGUMENTS,
    "share": Argument("true", "Whether evolving robots swap genomes"),
    **simulation_arguments("ideal-robot"),
}


def generate_launch_description() -> LaunchDescription:
    return describe(_ARGUMENTS, _build)


def _build(launch: Launch) -> None:
    crew, names = simulate(
        launch, "forage", "", launch.assignments("task_set", "arena", "robots"), start_gazebo
    )
    for name in names if launch["evolve"] else ():
        crew.start_evolver(launch.flag("share"), name)
