"""Flies a controller, or a team of four, in a simulator."""

from launch import LaunchDescription

from mavevo_gazebo.launching import start_gazebo
from mavevo_ros.launching import Argument, Launch, describe
from mavevo_ros.vehicle_launch import simulate, simulation_arguments

_ARGUMENTS = {
    "task": Argument("", "reach, follow or rendezvous; by default the controller's, or reach"),
    **simulation_arguments("ideal-aircraft"),
}


def generate_launch_description() -> LaunchDescription:
    return describe(_ARGUMENTS, _build)


def _build(launch: Launch) -> None:
    simulate(launch, "flight", launch["task"], launch["task_set"], start_gazebo)
