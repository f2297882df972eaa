"""The reward node: pays for time near a detected cube, at the task's rate."""

import math
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Float32

from mavevo.control import readings
from mavevo.errors import InputError
from mavevo.forage.task import Forage
from mavevo.vehicles.fit import scale
from mavevo_ros import loadout, topics


class Reward:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        vehicle = loadout.VehicleChoice(node).load()
        task = loadout.ControllerChoice(node).load(vehicle).task
        if not isinstance(task, Forage):
            raise InputError(f"{vehicle.name}: is not a ground robot")
        metres, seconds = scale(vehicle, task)
        self._nearby, self._seconds_per_point = task.nearby * metres, task.ticks_per_point * seconds
        self._longest, self._stamp = vehicle.sensor_timeout, 0
        self._output = topics.publisher(node, topics.REWARD)
        topics.subscribe(node, topics.CUBES.sensed(), self._pay)

    def stop(self) -> None:
        self.exit_status = 0

    def _pay(self, message: Any) -> None:
        try:
            cubes = readings.cubes(message)
        except ValueError:  # the controller reports it
            return
        seconds, self._stamp = (cubes.stamp - self._stamp) * 1e-9, cubes.stamp
        near = any(math.hypot(x, y) <= self._nearby for x, y, _ in cubes.centres)
        if near and 0 < seconds <= self._longest:
            self._output.publish(Float32(data=seconds / self._seconds_per_point))
