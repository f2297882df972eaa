"""Shapes for RViz."""

from collections.abc import Callable, Iterable, Sequence

from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mavevo_ros import topics


def _colour(red: float, green: float, blue: float, alpha: float = 1.0) -> ColorRGBA:
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)


GREY, RED = _colour(0.6, 0.6, 0.6), _colour(0.85, 0.1, 0.1)
BLUE, ORANGE, GREEN = _colour(0.0, 0.45, 0.7), _colour(0.9, 0.6, 0.0), _colour(0.0, 0.6, 0.45, 0.6)


def solid(
    group: str, shape: int, centre: Sequence[float], size: Sequence[float], colour: ColorRGBA
) -> Marker:
    marker = Marker(ns=group, type=shape, color=colour)
    marker.pose.position = _point(centre)
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    return marker


def line(group: str, points: Iterable[Sequence[float]], width: float, colour: ColorRGBA) -> Marker:
    marker = solid(group, Marker.LINE_STRIP, (0, 0, 0), (width, 0, 0), colour)
    marker.points = list(map(_point, points))
    return marker


def _point(values: Sequence[float]) -> Point:
    return Point(x=float(values[0]), y=float(values[1]), z=float(values[2]))


class Canvas:
    def __init__(self, node: Node) -> None:
        self._output = topics.publisher(node, topics.Topic("markers", MarkerArray))

    def draw(self, frame: str, shapes: Callable[[], list[Marker]]) -> None:
        """Only if someone is looking."""
        if self._output.get_subscription_count():
            found = shapes()
            for number, marker in enumerate(found):
                marker.id, marker.header.frame_id = number, marker.header.frame_id or frame
            self._output.publish(MarkerArray(markers=found))
