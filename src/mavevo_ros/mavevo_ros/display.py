"""The display node: markers and paths for RViz, drawn apart from the control loop."""

import json
from collections import deque
from typing import Any

from geometry_msgs.msg import PoseStamped
from mavevo_msgs.msg import SafetyEvent, Step
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import String
from visualization_msgs.msg import Marker

from mavevo.control.setup import Setup
from mavevo.controller_files import parse_controller
from mavevo.fence import Fence
from mavevo.flight.tasks import FlightTask
from mavevo.settings import Place
from mavevo.task import Task
from mavevo.vehicles.fit import scale
from mavevo_ros import loadout, markers, topics
from mavevo_ros.process import wall_timer

_PERIOD = 0.2
_TRAIL = 600  # poses


class _Subject:
    """Keeps messages as bytes until they are drawn."""

    def __init__(self, node: Node, name: str) -> None:
        self.name, self.trail = name, deque[PoseStamped](maxlen=_TRAIL)
        self._newest: dict[Any, bytes] = {}
        self._setup: Setup | None = None
        self._task: Task | None = None
        self._paths = topics.publisher(node, topics.Topic("path", Path).of(name))
        for topic in topics.ODOM, topics.STEPS:
            keep = lambda data, kind=topic.kind: self._newest.update({kind: data})  # noqa: E731
            topics.subscribe(node, topic.of(name).sensed(), keep, raw=True)
        topics.subscribe(node, topics.SETUP.of(name), self._hear_setup)
        topics.subscribe(node, topics.GENOME_IN_USE.of(name), self._hear_genome)
        topics.subscribe(node, topics.EVENTS.of(name), self._hear_event)

    def follow(self) -> None:
        if data := self._newest.pop(topics.ODOM.kind, None):
            odometry = deserialize_message(data, topics.ODOM.kind)
            self.trail.append(PoseStamped(header=odometry.header, pose=odometry.pose.pose))
            if self._paths.get_subscription_count():
                self._paths.publish(Path(header=odometry.header, poses=list(self.trail)))

    def shapes(self) -> list[Marker]:
        if not (self._setup and self._task and self.trail):
            return []
        unit = scale(self._setup.vehicle, self._task).metres
        step = deserialize_message(self._newest[Step], Step) if Step in self._newest else None
        colour = markers.ORANGE if step and step.overrides else markers.BLUE
        body = markers.solid(
            f"{self.name}/vehicle", Marker.ARROW, (0, 0, 0), (24 * unit, 6 * unit, 6 * unit), colour
        )
        body.pose = self.trail[-1].pose
        found = [body, *_outline(self._setup.fence, 2 * unit)]
        if step and isinstance(self._task, FlightTask):
            centre, size = (
                (step.goal.x, step.goal.y, step.goal.z),
                [2 * self._task.goal_radius * unit] * 3,
            )
            found.append(markers.solid("goal", Marker.SPHERE, centre, size, markers.GREEN))
        for marker in found[1:]:
            marker.header.frame_id = self._setup.get_site_frame(self.trail[-1].header.frame_id)
        return found

    def _hear_setup(self, text: String) -> None:
        self._setup = Setup.parse(json.loads(text.data), Place("setup"))

    def _hear_genome(self, text: String) -> None:
        self._task = parse_controller(text.data, "genome_in_use").task

    def _hear_event(self, event: SafetyEvent) -> None:
        if event.kind == "engaged":
            self.trail.clear()


def _outline(fence: Fence | None, width: float) -> list[Marker]:
    if fence is None:
        return []
    found, heights = [], fence.heights or (0.0,)
    for index, corners in enumerate([fence.corners, *fence.exclusions]):
        lines = [[(*corner, z) for corner in (*corners, corners[0])] for z in heights]
        lines += [[(*corner, z) for z in heights] for corner in corners if fence.heights]
        group, colour = ("exclusions", markers.RED) if index else ("fence", markers.ORANGE)
        found += [markers.line(group, points, width, colour) for points in lines]
    return found


class Display:
    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        names = loadout.words(node, "vehicles", "Namespaces below this one; by default this one")
        self._subjects = [_Subject(node, name) for name in names or [""]]
        self._canvas = markers.Canvas(node)
        wall_timer(node, _PERIOD, self._draw)

    def stop(self) -> None:
        self.exit_status = 0

    def _draw(self) -> None:
        for subject in self._subjects:
            subject.follow()
        if trail := self._subjects[0].trail:
            shapes = lambda: [shape for s in self._subjects for shape in s.shapes()]  # noqa: E731
            self._canvas.draw(trail[-1].header.frame_id, shapes)
