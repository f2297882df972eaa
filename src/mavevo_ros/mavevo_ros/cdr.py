"""Reads the two messages that set off a step from their bytes.

rclpy takes longer to build one of them than a controller takes to sense, think and command.
"""

import struct
from collections.abc import Callable
from types import SimpleNamespace as Fields
from typing import Any

import numpy as np

_ORIGIN = 4  # fields are aligned from the end of the encapsulation header
_ORDERS = {b"\0\0": ">", b"\0\1": "<"}


class _Reader:
    def __init__(self, data: bytes) -> None:
        if data[:2] not in _ORDERS:
            raise ValueError("is not in plain CDR")
        self._data, self._at, self._order = data, _ORIGIN, _ORDERS[data[:2]]

    def numbers(self, layout: str, alignment: int) -> tuple[Any, ...]:
        self._at += (_ORIGIN - self._at) % alignment
        layout = self._order + layout
        return struct.unpack(layout, self._bytes(struct.calcsize(layout)))

    def sequence(self, item_size: int) -> bytes:
        return self._bytes(item_size * self.numbers("I", 4)[0])

    def floats(self) -> Any:
        return np.frombuffer(self.sequence(4), self._order + "f4")

    def read_string(self) -> str:
        return self.sequence(1)[:-1].decode(errors="replace")

    def header(self) -> Fields:
        sec, nanosec = self.numbers("iI", 4)
        return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=self.read_string())

    def _bytes(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise ValueError("is cut short")
        return self._data[self._at - size : self._at]


def odometry(data: bytes) -> Fields:
    reader = _Reader(data)
    header, _ = reader.header(), reader.sequence(1)
    x, y, z, qx, qy, qz, qw, vx, vy, vz, wx, wy, wz = reader.numbers("7d288x6d", 8)
    pose = Fields(position=Fields(x=x, y=y, z=z), orientation=Fields(x=qx, y=qy, z=qz, w=qw))
    twist = Fields(linear=Fields(x=vx, y=vy, z=vz), angular=Fields(x=wx, y=wy, z=wz))
    return Fields(header=header, pose=Fields(pose=pose), twist=Fields(twist=twist))


def scan(data: bytes) -> Fields:
    reader = _Reader(data)
    header, (first, increment, nearest, farthest) = reader.header(), reader.numbers("f4xf8x2f", 4)
    return Fields(
        header=header,
        angle_min=first,
        angle_increment=increment,
        range_min=nearest,
        range_max=farthest,
        ranges=reader.floats(),
    )


def read_frame(data: bytes) -> str:
    """Return the `frame_id` of a message that starts with a header."""
    return str(_Reader(data).header().frame_id)


def read_child_frame(data: bytes) -> str:
    """Return the `child_frame_id` of an Odometry message."""
    reader = _Reader(data)
    reader.header()
    return reader.read_string()


DECODERS: dict[str, Callable[[bytes], Fields]] = {"odom": odometry, "scan": scan}
