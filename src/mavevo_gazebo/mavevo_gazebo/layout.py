"""What a world's file and the code that drives it must agree on."""

import math
from dataclasses import dataclass

from mavevo.errors import InputError
from mavevo.simulation.physics import Scene, crew_size
from mavevo.vehicles.profile import Aircraft, Robot

MAX_ROBOTS = 16  # each takes one of the renderer's visibility flags
LIFT_TO_DRAG = 5.0  # of the wing; low, so that it can descend with no brakes
_LONGEST_STEPS = {"ideal": 0.05, "wing": 0.0125, "multicopter": 0.0125, "robot": 0.025}


def model_of(scene: Scene) -> str:
    return scene.vehicle.airframe if isinstance(scene.vehicle, Aircraft) else "robot"


def names_of(scene: Scene) -> list[str]:
    if (count := crew_size(scene.task)) > MAX_ROBOTS:
        raise InputError(f"robots: Gazebo takes at most {MAX_ROBOTS}")
    return [f"vehicle_{number}" for number in range(1, count + 1)]


def iterations_of(scene: Scene) -> int:
    """Of physics, in one step of the scene."""
    return math.ceil(scene.seconds / _LONGEST_STEPS[model_of(scene)] - 1e-6)


@dataclass(frozen=True)
class RobotSensors:
    """Angles are in radians."""

    robot: Robot
    rate: int = 10
    rays: int = 180
    increment: float = math.tau / rays
    first_angle: float = -math.pi
    width: int = 160
    height: int = 120

    @property
    def scan_yaw(self) -> float:
        return math.radians(self.robot.scan_yaw)

    @property
    def field_of_view(self) -> float:
        return math.radians(self.robot.field_of_view)
