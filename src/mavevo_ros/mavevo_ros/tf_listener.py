"""Fills a tf2_ros buffer from a vehicle's `tf` and `tf_static` topics."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from mavevo.control.readings import nanoseconds
from mavevo.control.transforms import Transform, read_transform
from mavevo_ros import qos, topics


class TfListener:
    """Subscribes to `tf` only once a lookup has failed without it, since that topic can be busy.

    tf2_ros's own listener cannot do that, and on Jazzy it has absolute topic names.
    """

    def __init__(self, node: Node) -> None:
        self._node, self._tf2_ros = node, import_module("tf2_ros")
        self._buffer = self._tf2_ros.Buffer()
        self._topic, static_topic = topics.get_tf_topics()
        self._is_subscribed = False
        topics.check_side(node, node.resolve_topic_name(self._topic.name))
        topics.subscribe(node, static_topic, partial(_insert, self._buffer.set_transform_static))

    def lookup_transform(self, target: str, source: str, stamp: int) -> tuple[Transform, int]:
        if found := self._find_transform(target, source, stamp):
            return found
        if not self._is_subscribed:
            self._is_subscribed, topic = True, self._topic._replace(qos=qos.HEARTBEAT)
            topics.subscribe(self._node, topic, partial(_insert, self._buffer.set_transform))
        name = self._node.resolve_topic_name(self._topic.name)
        raise LookupError(f"{name} has no transform between them")

    def find_static_transform(self, target: str, source: str) -> Transform | None:
        found = self._find_transform(target, source, 0)
        return found[0] if found and not found[1] else None

    def _find_transform(self, target: str, source: str, stamp: int) -> tuple[Transform, int] | None:
        try:
            time = Time(nanoseconds=max(stamp, 0))
            message = self._buffer.lookup_transform_core(target, source, time)
        except self._tf2_ros.TransformException:
            return None
        return read_transform(message.transform), nanoseconds(message.header.stamp)


def create_tf_listener(node: Node) -> TfListener | None:
    """Return None if tf2_ros is not installed."""
    return TfListener(node) if find_spec("tf2_ros") else None


def _insert(set_transform: Callable[[Any, str], None], message: Any) -> None:
    for transform in message.transforms:
        set_transform(transform, "default_authority")
