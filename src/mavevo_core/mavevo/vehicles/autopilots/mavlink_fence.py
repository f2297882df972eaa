"""Downloads the polygons and circles of an autopilot's own fence, and compares them with a site."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from mavevo.fence import Point
from mavevo.vehicles.autopilots.mavlink_connection import OWN_COMPONENT, MavlinkConnection
from mavevo.vehicles.site import Site

_FENCE_MISSION_TYPE = 1
_POLYGON_COMMANDS, _CIRCLE_COMMANDS = (5001, 5002), (5003, 5004)  # MAV_CMD: inclusion, exclusion
_RETRY_INTERVAL, _MAX_RETRY_COUNT = 0.3, 3
_TOLERANCE = 1.0  # metres by which a boundary may overlap the site


class FenceItem(NamedTuple):
    command: int
    size: float  # a polygon's vertex count, or a circle's radius
    latitude: float
    longitude: float


class FenceReader:
    """`items` is None until the first download is complete."""

    def __init__(self, connection: MavlinkConnection) -> None:
        self.items: tuple[FenceItem, ...] | None = None
        self._connection = connection
        self._received_items: list[FenceItem] | None = []  # None between downloads
        self._item_count: int | None = None
        self._request_time, self._retry_count = -math.inf, 0

    def start_download(self) -> None:
        if self._received_items is None:
            self._received_items, self._item_count, self._request_time = [], None, -math.inf

    def handle_message(self, message: Any, now: float) -> None:
        name, items, connection = message.get_type(), self._received_items, self._connection
        if (
            items is None
            or name not in ("MISSION_COUNT", "MISSION_ITEM_INT")
            or (message.mission_type, message.target_component)
            != (_FENCE_MISSION_TYPE, OWN_COMPONENT)
        ):
            return
        if name == "MISSION_COUNT":
            self._item_count = message.count
            items.clear()
        elif self._item_count is not None and message.seq == len(items):
            items.append(
                FenceItem(message.command, message.param1, message.x / 1e7, message.y / 1e7)
            )
        else:
            return
        self._retry_count = 0
        if len(items) == self._item_count:
            self.items, self._received_items = tuple(items), None
            connection.protocol.mission_ack_send(*connection.target, 0, _FENCE_MISSION_TYPE)
        else:
            self._send_request(now)

    def retry_request(self, now: float) -> None:
        """Repeat an unanswered request, and start again if the autopilot ended the transfer."""
        if self._received_items is None or now - self._request_time < _RETRY_INTERVAL:
            return
        self._retry_count += 1
        if self._retry_count > _MAX_RETRY_COUNT:
            self._item_count = None
        self._send_request(now)

    def _send_request(self, now: float) -> None:
        protocol, target = self._connection.protocol, self._connection.target
        if self._item_count is None:
            protocol.mission_request_list_send(*target, _FENCE_MISSION_TYPE)
        else:
            index = len(self._received_items or ())
            protocol.mission_request_int_send(*target, index, _FENCE_MISSION_TYPE)
        self._request_time = now


def has_inclusion_zone(items: Sequence[FenceItem]) -> bool:
    return any(item.command in (_POLYGON_COMMANDS[0], _CIRCLE_COMMANDS[0]) for item in items)


def find_crossing(items: Sequence[FenceItem], site: Site) -> Point | None:
    """Return a point of the autopilot's boundaries that lies inside the site, or None."""
    for length, get_point in _list_boundaries(items, site):
        distance = 0.0
        while distance < length:
            point = get_point(distance)
            clearance = site.fence.clearance(point)
            if clearance > _TOLERANCE:
                return point
            distance += max(-clearance, _TOLERANCE)
    return None


type _Boundary = tuple[float, Callable[[float], Point]]  # a length, and the point at a distance


def _list_boundaries(items: Sequence[FenceItem], site: Site) -> Iterator[_Boundary]:
    assert site.origin
    vertices: list[Point] = []
    for item in items:
        point = site.origin.locate(item.latitude, item.longitude)
        if item.command in _CIRCLE_COMMANDS:
            yield _create_circle(point, item.size)
        elif item.command in _POLYGON_COMMANDS:
            vertices.append(point)
            if len(vertices) >= item.size:
                yield from (_create_edge(*ends) for ends in pairwise([*vertices, vertices[0]]))
                vertices = []


def _create_circle(centre: Point, radius: float) -> _Boundary:
    return math.tau * radius, lambda distance: (
        centre[0] + radius * math.cos(distance / radius),
        centre[1] + radius * math.sin(distance / radius),
    )


def _create_edge(start: Point, end: Point) -> _Boundary:
    length = math.dist(start, end)
    return length, lambda distance: (
        start[0] + (end[0] - start[0]) * distance / length,
        start[1] + (end[1] - start[1]) * distance / length,
    )
