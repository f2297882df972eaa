"""Finds red cubes in colour images, and remembers near ones that have left the camera's view."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from mavevo.control.frames import Attitude
from mavevo.control.lidar import Lidar
from mavevo.control.readings import Odometry, Scan
from mavevo.fence import Point
from mavevo.vehicles.profile import Robot

_CHANNELS = {"rgb8": "rgb", "bgr8": "bgr", "rgba8": "rgba", "bgra8": "bgra"}
_COLUMNS = 320  # a wider image is thinned to about this
_LEAST_SIDE = 4  # pixels, after thinning
_MOST_CUBES = 64
_MEMORY_SECONDS, _MEMORY_RADII = 60.0, 6.0


def red_pixels(image: Any) -> NDArray[np.bool_]:
    """From a sensor_msgs/Image. Raises ValueError for one that cannot be read."""
    order = _CHANNELS.get(image.encoding.lower())
    if order is None:
        raise ValueError(f"the encoding is {image.encoding!r}, not one of {', '.join(_CHANNELS)}")
    height, width = image.height, image.width
    if not (0 < width * len(order) <= image.step and 0 < height * image.step == len(image.data)):
        raise ValueError("the image's data does not match its size")
    rows = np.frombuffer(image.data, np.uint8).reshape(height, image.step)
    stride = max(1, width // _COLUMNS)
    pixels = rows[:, : width * len(order)].reshape(height, width, -1)[::stride, ::stride]
    red, green, blue = (pixels[..., order.index(colour)] for colour in "rgb")
    found: NDArray[np.bool_] = (red > 60) & (red // 2 > np.maximum(green, blue))
    return found


def find_cubes(red: NDArray[np.bool_], robot: Robot) -> list[Point]:
    """Their centres in the robot's frame, nearest first, by a pinhole camera that looks ahead."""
    height, width = red.shape
    focal = width / 2 / math.tan(math.radians(robot.field_of_view) / 2)
    found = []
    for rows, columns in ndimage.find_objects(ndimage.label(red)[0]):
        tall, wide = rows.stop - rows.start, columns.stop - columns.start
        if min(tall, wide) < _LEAST_SIDE:
            continue
        # Turning a cube changes its width but not its height, so height is used while it shows.
        side = tall if rows.start > 0 and rows.stop < height else max(tall, wide)
        # A turned cube is wider, and its centre is as much farther behind its nearest edge.
        ahead = robot.cube_size * (focal / side + min(max(wide / side, 1), math.sqrt(2)) / 2)
        # What the image's edge cuts off lies beyond that edge.
        hidden = max(0, side - wide) * ((columns.start == 0) - (columns.stop == width))
        left = (width - columns.start - columns.stop + hidden) / 2 / focal * ahead
        found.append((ahead + robot.camera_x, left))
    return sorted(found, key=lambda point: math.hypot(*point))[:_MOST_CUBES]


class CubeMemory:
    """The `touch` sense reaches all round the robot, and the camera does not.

    A cube is forgotten once the camera or the lidar finds its place empty.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._known: list[tuple[float, Point]] = []  # when and where, in the odometry's frame

    def update(
        self, seen: list[Point], odometry: Odometry, scan: Scan | None, now: float
    ) -> list[Point]:
        """Those seen, and those remembered."""
        robot, attitude, (x, y, _) = self._robot, Attitude(odometry.orientation), odometry.position
        kept, remembered, lidar = [], [], scan and Lidar(scan, robot)
        for when, place in self._known:
            ahead, left, _ = attitude.to_body(place[0] - x, place[1] - y, 0.0)
            in_view = (
                2 * abs(math.degrees(math.atan2(left, ahead - robot.camera_x)))
                < 0.8 * robot.field_of_view
            )
            near = math.hypot(ahead, left) < _MEMORY_RADII * robot.radius
            seen_again = any(math.dist((ahead, left), other) < robot.cube_size for other in seen)
            gone = in_view or (lidar and lidar.sees_through((ahead, left), robot.cube_size))
            if near and now - when < _MEMORY_SECONDS and not (gone or seen_again):
                kept.append((when, place))
                remembered.append((ahead, left))
        offsets = (attitude.to_world(ahead, left, 0.0) for ahead, left in seen)
        self._known = [(now, (x + east, y + north)) for east, north, _ in offsets] + kept[
            :_MOST_CUBES
        ]
        return seen + remembered
