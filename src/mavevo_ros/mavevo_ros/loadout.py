"""The parameters that say which vehicle a node serves, and with which controller."""

import shlex

from rclpy.node import Node

from mavevo.controller import Controller
from mavevo.errors import InputError
from mavevo.vehicles.profile import Robot, Vehicle, load_vehicle
from mavevo_ros.process import parameter
from mavevo_ros.topics import SIMULATION, is_simulated


def words(node: Node, name: str, description: str) -> list[str]:
    """A text parameter, split as a shell would."""
    try:
        return shlex.split(parameter(node, name, "", description))
    except ValueError as error:
        raise InputError(f"parameter {name}: {error}") from None


def simulation_only(node: Node, name: str, default: bool, description: str) -> bool:
    """A switch that keeps its default on a real vehicle."""
    value = parameter(node, name, default, description)
    if value != default and not is_simulated(node):
        raise InputError(f"parameter {name}: can be changed only under {SIMULATION}")
    return value


def lockstep(node: Node) -> bool:
    return simulation_only(node, "lockstep", False, "Wait for each step, with no timeouts")


class VehicleChoice:
    def __init__(self, node: Node) -> None:
        self.name = parameter(node, "vehicle", "", "A bundled profile's name, or a file")
        self._overrides = words(node, "vehicle_set", "Changes to the profile: key=value ...")
        self._is_simulated = is_simulated(node)

    def load(self) -> Vehicle:
        vehicle = load_vehicle(self.name, self._overrides)
        if isinstance(vehicle, Robot) and not self._is_simulated:
            for key in vehicle.list_simulated_faults():
                raise InputError(f"{vehicle.name}: {key}: has no effect outside {SIMULATION}")
        return vehicle


class ControllerChoice:
    def __init__(self, node: Node) -> None:
        self._file = parameter(node, "controller", "", "A file; by default a bundled one")
        self._task = parameter(node, "task", "", "By default the controller's")
        self.overrides = words(node, "task_set", "Changes to the task: key=value ...")

    def load(self, vehicle: Vehicle, with_overrides: bool = True) -> Controller:
        from mavevo.control.setup import choose_controller  # the watchdog must start quickly

        overrides = self.overrides if with_overrides else ()
        return choose_controller(vehicle, self._file, self._task, overrides)
