"""Flight episodes in SI units. The core referees them, whoever moves the aircraft."""

import math
from dataclasses import replace
from typing import override

import numpy as np
from transforms3d.euler import euler2quat
from transforms3d.quaternions import mat2quat

from mavevo.control.flight_pilot import LONGEST_PERIOD
from mavevo.control.frames import Attitude, Motion, clamp
from mavevo.control.readings import Goal, Odometry, Readings, Team, Teammate
from mavevo.flight.controller import FlightController
from mavevo.flight.simulator import Simulator
from mavevo.settings import Triple
from mavevo.simulation.physics import Pose, Scene, Sensed
from mavevo.simulation.world import Opener, Result
from mavevo.vehicles.fit import dynamics, scale
from mavevo.vehicles.profile import Aircraft


class Sky:
    """The fast simulator. An aircraft in its safe state waits where it is."""

    def __init__(self, aircraft: Aircraft, controller: FlightController) -> None:
        self._task = task = replace(controller.task, **dynamics(aircraft, controller.task))
        self._simulator = Simulator(task, controller.architecture, measures_commands=True)
        self._aircraft, self._axes = aircraft, controller.architecture.axes
        self._metres, self.seconds = scale(aircraft, task)
        self._turn_rate, self._members = math.radians(aircraft.turn_rate), range(task.crew)

    def begin(self, key: int, episode: int) -> None:
        self._episode = self._simulator.episode(key, episode)
        self._see([self._odometry(member, moving=False) for member in self._members])

    def is_active(self, member: int) -> bool:
        return self._episode.flying(member)

    def leave(self, member: int, signalled: bool) -> None:
        self._episode.leave(member, signalled)

    def readings(self, member: int) -> Readings:
        found: Readings = {"goal": Goal(0, "", *self.things())}
        if self._task.crew > 1:
            others = [
                Teammate(seen.position, attitude.to_world(*seen.linear), self.is_active(other))
                for other, (seen, attitude) in enumerate(self._seen)
                if other != member
            ]
            found["team"] = Team(0, "", others, self._episode.claimed())
        return found | {"odom": self._seen[member][0]}

    def step(self, motions: list[Motion | None]) -> None:
        commands = self._convert_motions(motions)
        if any(commands):
            self._episode.step(commands)
        self._see(
            [self._odometry(n, bool(c) and self.is_active(n)) for n, c in enumerate(commands)]
        )

    def result(self) -> Result:
        return Result(*self._episode.result())

    def scene(self) -> Scene:
        return Scene(self._aircraft, self._task, self.seconds)

    def poses(self) -> list[Pose]:
        return [Pose(seen.position, turned.yaw, turned.pitch) for seen, turned in self._seen]

    def things(self) -> list[Triple]:
        return [self._in_metres(self._episode.goal())]

    def _convert_motions(self, motions: list[Motion | None]) -> list[list[float] | None]:
        """Return each aircraft's commands from -1 to 1, or None for one that does not move."""
        return [
            [clamp(rate / self._turn_rate, 1.0) for rate in turned.rates(m.angular, self._axes)]
            if m and m.forward
            else None
            for m, (_, turned) in zip(motions, self._seen, strict=True)
        ]

    def _in_metres(self, units: list[float]) -> Triple:
        return units[0] * self._metres, units[1] * self._metres, units[2] * self._metres

    def _see(self, odometries: list[Odometry]) -> None:
        self._seen = [(odometry, Attitude(odometry.orientation)) for odometry in odometries]

    def _odometry(self, member: int, moving: bool) -> Odometry:
        body = self._episode.body(member)
        if self._axes == 3:
            forward, left = body[5:8], body[8:]
            turned = mat2quat(np.transpose([forward, left, np.cross(forward, left)]))
        else:
            turned = euler2quat(0, -math.pi * body[4], math.pi * body[3])
        orientation, linear, angular = tuple(turned.tolist()), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        if moving:
            attitude, drift = Attitude(orientation), self._in_metres(self._episode.wind())
            x, y, z = attitude.to_body(*(part / self.seconds for part in drift))
            rates = [rate * self._turn_rate for rate in self._episode.rates(member)]
            linear = self._aircraft.speed + x, y, z
            angular = attitude.body_rates(rates, self._axes)
        return Odometry(0, "", self._in_metres(body), orientation, linear, angular)


class PhysicalSky(Sky):
    """It steps as often as a controller does, and the profile's whole wind blows in it."""

    def __init__(self, aircraft: Aircraft, controller: FlightController, opener: Opener) -> None:
        super().__init__(aircraft, controller)
        self._opener, self._parts = opener, math.ceil(self.seconds / LONGEST_PERIOD - 1e-6)
        self.seconds /= self._parts

    @override
    def begin(self, key: int, episode: int) -> None:
        super().begin(key, episode)
        east, north, _ = self._episode.wind()
        towards, wind = math.atan2(north, east), self._aircraft.wind
        blowing = wind * math.cos(towards), wind * math.sin(towards), 0.0
        seed = (key + episode) % 2**31
        self._physics = self._opener(replace(self.scene(), wind=blowing, seed=seed))
        self._follow(self._physics.begin(self.poses(), self.things()))
        self._age = 0

    @override
    def step(self, motions: list[Motion | None]) -> None:
        motions = [motion if motion and motion.forward else None for motion in motions]
        commands = self._convert_motions(motions)
        self._follow(self._physics.step(motions, self.things()))
        if any(motions):
            self._age += 1
            if self._age % self._parts == 0:
                self._episode.referee(commands)

    def _follow(self, sensed: list[Sensed]) -> None:
        self._see([found.odometry for found in sensed])
        for member, found in enumerate(sensed):
            self._episode.put(member, [part / self._metres for part in found.odometry.position])
