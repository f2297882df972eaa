"""Drives a forager: a scan and cubes in, the core's network, a body twist out."""

import math
from collections.abc import Sequence
from typing import override

import numpy as np

from mavevo import graph
from mavevo.control.frames import Motion
from mavevo.control.lidar import MAX_RAY_GAP, PATH_HALF_ANGLE, Lidar
from mavevo.control.pilot import Decision, Objection, Pilot
from mavevo.control.readings import SCAN_AGE, Readings, Scan
from mavevo.control.robot_guard import RobotGuard
from mavevo.fence import Fence
from mavevo.forage.controller import ForageController
from mavevo.forage.simulator import Simulator
from mavevo.forage.task import Forage
from mavevo.vehicles.fit import scale
from mavevo.vehicles.profile import Robot


class Drive:
    """Between the network's wheels, from -1 to 1, and a twist."""

    def __init__(self, robot: Robot, task: Forage) -> None:
        metres, seconds = scale(robot, task)
        self._forward = task.speed * metres / seconds / 2
        self._turn = task.turn_rate / seconds / 2

    def motion(self, left: float, right: float) -> Motion:
        return Motion((left + right + 2) * self._forward, (0.0, 0.0, (right - left) * self._turn))

    def wheels(self, motion: Motion) -> tuple[float, float]:
        both = motion.forward / self._forward - 2
        difference = motion.angular[2] / self._turn if self._turn else 0.0
        return (both - difference) / 2, (both + difference) / 2


class ForagePilot(Pilot):
    controller: ForageController
    topics = ("scan", "cubes", "odom")

    def __init__(
        self, controller: ForageController, robot: Robot, fence: Fence | None, *, overrides: bool
    ) -> None:
        self.controller, self._robot, self._fence = controller, robot, fence
        task = controller.task
        self._metres, self.period = scale(robot, task)
        self._core, self._drive = Simulator(task), Drive(robot, task)
        self._guard = RobotGuard(robot, fence, self.period) if overrides else None
        self._rays = math.radians(task.ray_angle), 0.0, -math.radians(task.ray_angle)
        neurons = len(graph.OUTPUTS) + len(graph.hidden_neurons(controller.genome))
        self._activity = np.zeros(neurons, np.float32)
        self._lidar: Lidar | None = None

    @override
    def step(self, readings: Readings) -> Decision:
        lidar, metres = self._get_lidar(readings["scan"]), self._metres
        memory = self._activity.tolist()
        ranges = [lidar.range_at(angle) / metres for angle in self._rays]
        cubes = [(x / metres, y / metres) for x, y, _ in readings["cubes"].centres]
        inputs = self._core.perceive(ranges, cubes)
        (outputs,) = self._core.think(self.controller.genome, [inputs], self._activity).tolist()
        requested = self._drive.motion(*outputs)
        command, overrides = requested, 0
        if self._guard:
            scan_age = readings.get(SCAN_AGE, 0.0)
            command, overrides = self._guard.protect(requested, readings["odom"], lidar, scan_age)
        return Decision(inputs, memory, outputs, requested, command, overrides)

    @override
    def objections(self, readings: Readings, engaging: bool) -> list[Objection]:
        found = []
        if self._fence is None:
            found.append(Objection("fence", "a robot needs a site with a fence"))
        elif self._fence.clearance(position := readings["odom"].position) < 0:
            found.append(Objection("fence", f"the robot {self._fence.describe_breach(position)}"))
        lidar = self._get_lidar(readings["scan"])
        if not all(map(lidar.covers, self._rays)):
            found.append(Objection("invalid", "scan does not cover the three proximity rays"))
        elif not lidar.can_cover_path():
            detail = (
                f"scan must cover {math.degrees(PATH_HALF_ANGLE):g} degrees to each side of the "
                f"path, with an angle_increment of at most {math.degrees(MAX_RAY_GAP):g} degrees"
            )
            found.append(Objection("invalid", detail))
        return found

    @override
    def recall(self, memory: Sequence[float]) -> None:
        self._activity[:] = memory if len(memory) == len(self._activity) else 0

    @override
    def inherit_state(self, previous: Pilot) -> None:
        """Take over the obstacles that `previous`, which drove the same robot, remembers."""
        if isinstance(previous, ForagePilot) and self._guard and previous._guard:
            self._guard.obstacle_memory = previous._guard.obstacle_memory

    def _get_lidar(self, scan: Scan) -> Lidar:
        """Return the same `Lidar` for the same `scan`, so that each scan is analysed once."""
        if self._lidar is None or self._lidar.scan is not scan:
            self._lidar = Lidar(scan, self._robot)
        return self._lidar
