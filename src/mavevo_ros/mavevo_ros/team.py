"""The team node: tells one real aircraft where the others are, and whether the goal is claimed."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

from mavevo_msgs import msg
from rclpy.node import Node

from mavevo.control.frames import Attitude
from mavevo.control.senses import Senses
from mavevo.errors import InputError
from mavevo.vehicles.fit import scale
from mavevo_ros import loadout, qos, topics
from mavevo_ros.process import safety_clock, wall_timer

_PERIOD = 0.05


class Team:
    """Publishes nothing while a teammate's odometry is unusable, so the controller hands over."""

    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        vehicle = loadout.VehicleChoice(node).load()
        task = loadout.ControllerChoice(node).load(vehicle).task
        self._names = loadout.words(node, "teammates", "The other aircraft's namespaces")
        if not self._names:
            raise InputError("parameter teammates: names no aircraft")
        self._node, self._now = node, safety_clock(node)
        self._uses_sim_time = node.get_parameter("use_sim_time").value
        self._window = task.document().get("claim_window", 0) * scale(vehicle, task).seconds
        self._claimed_until = -math.inf
        # Half the timeout, because the controller then waits for its own.
        profile = replace(vehicle, sensor_timeout=vehicle.sensor_timeout / 2)
        self._monitors = {name: Senses(profile, ("odom",), False, {}) for name in self._names}
        self._flying = dict.fromkeys(self._names, False)
        for name in self._names:
            if node.resolve_topic_name(f"{name}/odom") == node.resolve_topic_name("odom"):
                raise InputError(f"parameter teammates: {name} is this aircraft")
            topics.subscribe(node, topics.ODOM.of(name).sensed(), partial(self._locate, name))
            topics.subscribe(node, topics.STATUS.of(name), partial(self._hear_status, name))
            # Not latched, so that an old arrival claims nothing.
            topics.subscribe(node, topics.ARRIVAL.of(name)._replace(qos=qos.STREAM), self._claim)
        self._output = topics.publisher(node, topics.TEAM)
        wall_timer(node, _PERIOD, self._publish)

    def stop(self) -> None:
        self.exit_status = 0

    def _locate(self, name: str, message: Any) -> None:
        now = self._now()
        clock = now if self._uses_sim_time else time.time()
        self._monitors[name].take("odom", message, now, clock, engaged=False)

    def _hear_status(self, name: str, status: msg.ControllerStatus) -> None:
        self._flying[name] = status.state == "engaged"

    def _claim(self, arrival: msg.Arrival) -> None:
        if arrival.inside:
            self._claimed_until = self._now() + self._window

    def _find_errors(self, now: float) -> list[str]:
        errors = [
            f"{name}: {objection.detail}"
            for name, monitor in self._monitors.items()
            for objection in monitor.objections(now)
        ]
        if errors:
            return errors
        readings = {name: monitor.readings["odom"] for name, monitor in self._monitors.items()}
        frames = {name: odometry.frame for name, odometry in readings.items()}
        if len(set(frames.values())) > 1 or not all(frames.values()):
            errors.append(f"odom must be in one named frame for all teammates, got {frames}")
        return errors + [f"{n}: odom has no stamp" for n, o in readings.items() if not o.stamp]

    def _publish(self) -> None:
        now = self._now()
        if errors := self._find_errors(now):
            self._node.get_logger().warning(
                f"team is not published: {'; '.join(errors)}", throttle_duration_sec=5
            )
            return
        team = msg.Team(goal_claimed=now <= self._claimed_until)
        team.header.stamp = self._node.get_clock().now().to_msg()
        for name, monitor in self._monitors.items():
            odometry = monitor.readings["odom"]
            teammate = msg.Teammate(flying=self._flying[name])
            topics.fill(teammate.position, odometry.position)
            topics.fill(
                teammate.velocity, Attitude(odometry.orientation).to_world(*odometry.linear)
            )
            team.teammates.append(teammate)
            team.header.frame_id = odometry.frame
        self._output.publish(team)
