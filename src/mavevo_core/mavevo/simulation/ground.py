"""Foraging in SI units. The core pays the robots and moves the cubes, whoever moves the robots."""

import math
from collections.abc import Sequence
from typing import override

import numpy as np
from transforms3d.euler import euler2quat

from mavevo import _core
from mavevo.control.forage_pilot import Drive
from mavevo.control.frames import Attitude, Motion, clamp
from mavevo.control.readings import SCAN_AGE, Cubes, Odometry, Readings, Scan
from mavevo.forage.simulator import Simulator
from mavevo.forage.task import Forage
from mavevo.settings import Triple
from mavevo.simulation.lidar_faults import FaultyLidar
from mavevo.simulation.physics import Pose, Scene, Sensed
from mavevo.simulation.world import Opener, Result
from mavevo.streams import stream
from mavevo.vehicles.fit import scale
from mavevo.vehicles.profile import Robot

_RAY_DEGREES = 5.0  # about; the scan always has a ray where the task has one
_STILL = -1.0, -1.0


class Ground:
    """The fast simulator. Its robots have an ideal cube detector, which only boxes can block."""

    def __init__(self, robot: Robot, task: Forage, endless: bool = False) -> None:
        self.task, self._robot = task, robot
        self._simulator, self._drive = Simulator(task), Drive(robot, task)
        self.metres, self.seconds = scale(robot, task)
        self._limit = math.inf if endless else task.ticks
        spacing = max(task.ray_angle, 1.0) / max(1, round(task.ray_angle / _RAY_DEGREES))
        count = int(179.99 / spacing)
        self._angles = [ray * spacing / 180 for ray in range(-count, count + 1)]

    def begin(self, key: int, episode: int) -> None:
        count = self.task.robots
        self._world = self._simulator.new_worlds([_core.substream(key, episode)], hidden=0)
        self._active, self._moved = [True] * count, [Motion()] * count
        self.rewards = [0] * count  # of the last step
        self._ticks = self._points = self._step_count = 0
        self._faulty_lidars = [
            FaultyLidar(self._robot, self.seconds, stream(int(key), episode, "lidar", member))
            for member in range(count)
            if self._robot.list_simulated_faults()
        ]

    def is_active(self, member: int) -> bool:
        return self._active[member] and self._ticks < self._limit

    def leave(self, member: int, signalled: bool) -> None:
        self._active[member] = False

    def readings(self, member: int) -> Readings:
        odometry, scan, cubes = self._sense(member)
        centres = [(*at, 0.0) for at in cubes]
        readings: Readings = {"odom": odometry, "cubes": Cubes(0, centres), "scan": scan}
        if self._faulty_lidars:
            assert scan
            lidar = self._faulty_lidars[member]
            readings["scan"], readings[SCAN_AGE] = lidar.read_scan(scan, self._step_count)
        return readings

    def step(self, motions: list[Motion | None]) -> None:
        self._moved = [motion or Motion() for motion in motions]
        self._tick([m and [clamp(wheel, 1.0) for wheel in self._drive.wheels(m)] for m in motions])

    def result(self) -> Result:
        return Result(points=self._points / self.task.robots, steps=self._ticks * self.task.robots)

    def scene(self) -> Scene:
        return Scene(self._robot, self.task, self.seconds)

    def poses(self) -> list[Pose]:
        return [self._pose(member) for member in range(self.task.robots)]

    def things(self) -> list[Triple]:
        places = self._simulator.cubes(self._world)[0].tolist()
        return [(x * self.metres, y * self.metres, 0.0) for x, y, _ in places]

    def _tick(self, wheels: Sequence[Sequence[float] | None]) -> None:
        self.rewards = self._simulator.tick(self._world, wheels)
        self._points += sum(self.rewards)
        self._ticks += any(wheels)
        self._step_count += 1

    def _pose(self, member: int) -> Pose:
        x, y, heading, _ = self._simulator.robots(self._world)[0, member].tolist()
        return Pose((x * self.metres, y * self.metres, 0.0), math.pi * heading)

    def _sense(self, member: int) -> Sensed:
        """The scan is from the robot's centre, but turned as the profile's lidar is."""
        metres, pose, (forward, angular) = self.metres, self._pose(member), self._moved[member]
        turned = tuple(euler2quat(0, 0, pose.yaw).tolist())
        ranges, cubes = self._simulator.measure(self._world, member, self._angles)
        first, second = (math.pi * a - math.radians(self._robot.scan_yaw) for a in self._angles[:2])
        return Sensed(
            Odometry(0, "", pose.position, turned, (forward, 0.0, 0.0), angular),
            Scan(0, first, second - first, np.array(ranges) * metres),
            [(ahead * metres, left * metres) for ahead, left in cubes],
        )


class PhysicalGround(Ground):
    def __init__(self, robot: Robot, task: Forage, opener: Opener, endless: bool = False) -> None:
        super().__init__(robot, task, endless)
        self._opener = opener

    @override
    def begin(self, key: int, episode: int) -> None:
        super().begin(key, episode)
        self._physics = self._opener(self.scene())
        self._sensed = self._physics.begin(self.poses(), self.things())

    @override
    def step(self, motions: list[Motion | None]) -> None:
        robots = self._simulator.robots(self._world)[0]
        for robot, (odometry, _, _) in zip(robots, self._sensed, strict=True):
            (x, y, _), yaw = odometry.position, Attitude(odometry.orientation).yaw
            robot[:3] = x / self.metres, y / self.metres, yaw / math.pi
        self._tick([motion and _STILL for motion in motions])
        self._sensed = self._physics.step(motions, self.things())

    @override
    def _sense(self, member: int) -> Sensed:
        return self._sensed[member]
