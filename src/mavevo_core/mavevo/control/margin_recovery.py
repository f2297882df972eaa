"""Decides by simulation whether an aircraft inside the guard's margins can be engaged."""

import cmath
import math
from dataclasses import fields, replace

import numpy as np

from mavevo.control.frames import Attitude
from mavevo.control.readings import Odometry
from mavevo.fence import Fence
from mavevo.flight.architecture import Architecture
from mavevo.flight.free_space import find_nearest_free_point
from mavevo.flight.guard import height_margin, wall_margin
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import FlightTask, Reach
from mavevo.vehicles.fit import scale
from mavevo.vehicles.profile import Aircraft

PIVOT_SPEED = 0.1  # of `speed`, while a multicopter turns away from a wall
_HOVER_SPEED = 0.5  # of `speed`; below this, a multicopter's odometry has the heading of its nose
_RESERVE = 0.15  # of each margin, that the predicted paths must leave unused
_WIND_DIRECTIONS = 8
_PADDING = 1000.0  # task units between the fence and the walls of the simulated volume


def is_hovering(vehicle: Aircraft, odometry: Odometry) -> bool:
    speed = math.hypot(*odometry.linear)
    return vehicle.airframe == "multicopter" and speed < _HOVER_SPEED * vehicle.speed


class MarginRecovery:
    """Flies the guard from the aircraft's state, with the profile's worst lag, delay and wind."""

    def __init__(self, vehicle: Aircraft, task: FlightTask, axes: int, fence: Fence) -> None:
        assert fence.heights
        self._vehicle, self._fence, self._heights = vehicle, fence, fence.heights
        self._metres = metres = scale(vehicle, task).metres
        turn_margin = metres * wall_margin(task)
        self._margin = turn_margin + vehicle.loiter_reach
        self._wall_reserve = _RESERVE * turn_margin + vehicle.noise + vehicle.loiter_reach
        self._height_reserve = _RESERVE * metres * height_margin(task) + vehicle.noise
        self._latency = vehicle.sensor_timeout + vehicle.delay + vehicle.lag

        low = np.array([*np.min(fence.corners, axis=0), fence.heights[0]]) / metres
        high = np.array([*np.max(fence.corners, axis=0), fence.heights[1]]) / metres
        self._shift = _PADDING - low
        turn_steps = 360 / (task.max_turn * task.bank_limit)
        return_steps = 2 * wall_margin(task) / (task.speed * (1 - task.wind))
        settings = {field.name: getattr(task, field.name) for field in fields(FlightTask)}
        task = replace(
            Reach(**settings),
            volume=tuple(high - low + 2 * _PADDING),
            energy=math.ceil(turn_steps + return_steps),
        )
        architecture = Architecture(axes, hidden=0, discrete=False)
        self._simulator = Simulator(
            task,
            architecture,
            fence=fence.scaled(1 / metres, self._shift.tolist()),
            wall_allowance=vehicle.loiter_reach / metres,
        )
        self._neutral_genome = np.zeros(architecture.network(task).size, np.float32)

    def find_obstacle(self, odometry: Odometry) -> str | None:
        """Return why the guard cannot be relied on to recover from `odometry`, or None."""
        vehicle, attitude = self._vehicle, Attitude(odometry.orientation)
        east, north, up = attitude.to_world(*odometry.linear)
        position, velocity = complex(*odometry.position[:2]), complex(east, north)
        clearance = self._fence.clearance(odometry.position)
        target = find_nearest_free_point(self._fence, self._margin, position)
        if target is None or (abs(target - position) > self._margin and not self._fence.is_convex):
            return f"is not near a point that is {self._margin:.1f} m from all walls"

        if is_hovering(vehicle, odometry) and target != position:
            turn_seconds = 180 / vehicle.turn_rate + self._latency
            drift = (vehicle.wind + PIVOT_SPEED * vehicle.speed / 2) * turn_seconds
            required = self._wall_reserve + drift + abs(velocity) * self._latency
            if clearance < required:
                return f"is {clearance:.1f} m from a wall, and needs {required:.1f} m to turn"
            headings = [cmath.phase(target - position)]
        else:
            # The turn that it is in goes on until the guard's commands act.
            turn_rate = attitude.rates(odometry.angular)[0]
            headings = [attitude.yaw, attitude.yaw + turn_rate * self._latency]
            position += velocity * vehicle.sensor_timeout
        height = odometry.position[2] + up * vehicle.sensor_timeout
        for heading in headings:
            for index in range(_WIND_DIRECTIONS):
                wind_direction = 2 * math.pi * index / _WIND_DIRECTIONS
                pose = position.real, position.imag, height
                if obstacle := self._simulate(pose, heading, attitude.pitch, wind_direction):
                    return obstacle
        return None

    def _simulate(
        self, position: tuple[float, ...], heading: float, pitch: float, wind_direction: float
    ) -> str | None:
        in_units = np.array(position) / self._metres + self._shift
        start = self._simulator.make_worst_start(in_units.tolist(), heading, pitch, wind_direction)
        samples = self._simulator.trace(self._neutral_genome, start).samples
        x, y, z = ((samples["position"] - self._shift) * self._metres).T
        clearances, (floor, ceiling) = self._fence.compute_clearances(x + 1j * y), self._heights
        recovered = np.flatnonzero(clearances >= 0.99 * self._margin)
        if not len(recovered) or clearances[: recovered[0] + 1].min() < self._wall_reserve:
            return (
                f"is {clearances[0]:.1f} m from a wall, and on this heading its turn may come "
                f"within {self._wall_reserve:.1f} m of one"
            )
        if min(z.min() - floor, ceiling - z.max()) < self._height_reserve:
            return f"may come within {self._height_reserve:.1f} m of the floor or ceiling"
        return None
