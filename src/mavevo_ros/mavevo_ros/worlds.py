"""A simulated world on its vehicles' topics."""

import math
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseArray, PoseStamped
from mavevo_msgs.msg import Episode, Team, Teammate
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float32, Header
from visualization_msgs.msg import Marker

from mavevo.control import readings
from mavevo.forage.controller import REPORTED_TICKS
from mavevo.simulation.ground import Ground
from mavevo.simulation.physics import crew_size
from mavevo.simulation.world import World
from mavevo.task import Task
from mavevo.vehicles.profile import Vehicle
from mavevo_ros import markers, topics
from mavevo_ros.process import wall_timer
from mavevo_ros.tf_broadcaster import TfBroadcaster, get_scan_frame


def vehicle_names(task: Task) -> list[str]:
    """Namespaces below the simulator's. A lone vehicle shares the simulator's own."""
    noun, count = "aircraft" if task.family == "flight" else "robot", crew_size(task)
    return [f"{noun}_{number}" for number in range(1, count + 1)] if count > 1 else [""]


class Broadcast:
    def __init__(
        self, node: Node, world: World, vehicle: Vehicle, task: Task, endless: bool
    ) -> None:
        self._world, self.names, self._log = world, vehicle_names(task), node.get_logger()
        sent = [topics.ODOM, topics.GOAL, *[topics.TEAM] * (len(self.names) > 1)]
        if isinstance(world, Ground):
            sent = [topics.ODOM, topics.CUBES, topics.SCAN, topics.REWARD]
            canvas = markers.Canvas(node)
            wall_timer(node, 0.5, lambda: canvas.draw(topics.FRAME, lambda: _scenery(world)))
        self._outputs = [
            {t.name: topics.publisher(node, t.of(n)) for t in sent} for n in self.names
        ]
        self._broadcasters = [TfBroadcaster(node, vehicle, topics.FRAME, n) for n in self.names]
        self._converters = _MESSAGES | {"scan": partial(_scan, frame=get_scan_frame(vehicle))}
        self._endless, self._next_report = endless, REPORTED_TICKS

    def sensors(self, stamp: Time, members: list[int]) -> None:
        for member in members:
            sensed = self._world.readings(member)
            if sensed.pop(readings.SCAN_AGE, 0):  # this scan has been published
                del sensed["scan"]
            for name, reading in sensed.items():
                message = self._converters[name](reading, stamp)
                self._outputs[member][name].publish(message)
                if name == topics.ODOM.name:
                    self._broadcasters[member].publish_pose(message)

    def rewards(self) -> None:
        """Those of the last step."""
        if not isinstance(self._world, Ground):
            return
        for points, outputs in zip(self._world.rewards, self._outputs, strict=True):
            if points:
                outputs[topics.REWARD.name].publish(Float32(data=float(points)))
        so_far = self.result()
        if self._endless and so_far.steps >= self._next_report * len(self.names):
            self._next_report += REPORTED_TICKS
            self._log.info(f"so far: {self.describe([so_far])}")

    def result(self) -> Episode:
        progress, success, _, steps, *_, points = self._world.result()
        return Episode(success=bool(success), progress=progress, points=points, steps=int(steps))

    def describe(self, episodes: list[Episode]) -> str:
        successes, steps = sum(e.success for e in episodes), sum(e.steps for e in episodes)
        if isinstance(self._world, Ground):
            points = sum(e.points for e in episodes) * REPORTED_TICKS * len(self.names)
            return f"{points / max(1, steps):.1f} points per {REPORTED_TICKS:,} ticks"
        if len(episodes) == 1:
            return f"{'success' if successes else 'no success'} after {steps:,} steps"
        return f"{successes / len(episodes):.1%} success, {steps:,} steps"


def _goal(goal: readings.Goal, stamp: Time) -> PoseStamped:
    message = PoseStamped(header=Header(stamp=stamp, frame_id=topics.FRAME))
    topics.fill(message.pose.position, goal.position)
    return message


def _team(team: readings.Team, stamp: Time) -> Team:
    message = Team(header=Header(stamp=stamp, frame_id=topics.FRAME), goal_claimed=team.claimed)
    for other in team.teammates:
        message.teammates.append(teammate := Teammate(flying=other.flying))
        topics.fill(teammate.position, other.position)
        topics.fill(teammate.velocity, other.velocity)
    return message


def cubes_message(cubes: readings.Cubes, stamp: Time) -> PoseArray:
    message = PoseArray(header=Header(stamp=stamp, frame_id=topics.BASE_FRAME))
    for centre in cubes.centres:
        message.poses.append(pose := Pose())
        topics.fill(pose.position, centre)
    return message


def _scan(scan: readings.Scan, stamp: Time, frame: str) -> LaserScan:
    return LaserScan(
        header=Header(stamp=stamp, frame_id=frame),
        angle_min=scan.first_angle,
        angle_max=scan.first_angle + scan.increment * (len(scan.ranges) - 1),
        angle_increment=scan.increment,
        range_max=math.inf,
        ranges=array("f", scan.ranges.tolist()),
    )


_MESSAGES: dict[str, Callable[[Any, Time], Any]] = {
    "odom": topics.odometry_message,
    "goal": _goal,
    "team": _team,
    "cubes": cubes_message,
}


def _scenery(ground: Ground) -> list[Marker]:
    metres, (width, length) = ground.metres, ground.task.arena.size
    side = 2 * ground.task.cube_radius * metres
    corners = [
        (x * metres, y * metres, 0)
        for x, y in [(0, 0), (width, 0), (width, length), (0, length), (0, 0)]
    ]
    found = [markers.line("arena", corners, side / 4, markers.GREY)]
    for x, y, *size in ground.task.boxes():
        centre, extent = (
            (x * metres, y * metres, side / 2),
            (size[0] * metres, size[1] * metres, side),
        )
        found.append(markers.solid("boxes", Marker.CUBE, centre, extent, markers.GREY))
    for x, y, _ in ground.things():
        found.append(markers.solid("cubes", Marker.CUBE, (x, y, side / 2), [side] * 3, markers.RED))
    return found
