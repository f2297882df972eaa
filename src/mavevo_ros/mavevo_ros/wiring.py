"""Checks, on the ROS graph, that commands would reach the vehicle and that nothing else does."""

import os
import time
from collections.abc import Callable
from functools import partial

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.topic_endpoint_info import TopicEndpointInfo

from mavevo.control.senses import Senses
from mavevo.vehicles.profile import Robot, Vehicle, has_autopilot, list_teleop_nodes
from mavevo_ros import topics
from mavevo_ros.network import configure_network
from mavevo_ros.teleop_monitor import TeleopMonitor

_DISCOVERY_SECONDS = 2.0
_TELEOP_MONITOR_NODES = ("watchdog", "controller")
_ROBOT_SENSORS = ("scan", "odom")  # `cubes` comes from the launch's own detector


def _is_observer(name: str) -> bool:
    """Tools that listen to anything, and so prove nothing about the vehicle."""
    return "recorder" in name or name.startswith("_") or name in _TELEOP_MONITOR_NODES


def _get_type_name(endpoint: TopicEndpointInfo) -> str:
    return str(endpoint.topic_type.rpartition("/")[2])


def rivals(
    node: Node,
    topic: str,
    allowed: int,
    is_exempt: Callable[[TopicEndpointInfo], bool] = lambda _: False,
) -> list[str]:
    publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    found = [publisher for publisher in publishers if not is_exempt(publisher)]
    if len(found) <= allowed:
        return []
    names = ", ".join(sorted(f"{p.node_namespace.rstrip('/')}/{p.node_name}" for p in found))
    return [f"{node.resolve_topic_name(topic)} has a second publisher ({names})"]


def find_cmd_vel_rivals(node: Node, vehicle: Vehicle, allowed: int) -> list[str]:
    """Object to more than `allowed` publishers of `cmd_vel`, apart from the `teleop_nodes`.

    One of those that sends another type is a rival, since `TeleopMonitor` cannot receive from it.
    """
    names, type_name = list_teleop_nodes(vehicle), topics.cmd_vel(vehicle.stamped).kind.__name__

    def is_monitored(publisher: TopicEndpointInfo) -> bool:
        return publisher.node_name.lower() in names and _get_type_name(publisher) == type_name

    return rivals(node, "cmd_vel", allowed, is_monitored)


def count_teleop_monitors(node: Node, vehicle: Vehicle) -> int:
    """Return how many subscriptions of `cmd_vel` belong to a `TeleopMonitor`."""
    if not list_teleop_nodes(vehicle):
        return 0
    subscriptions = node.get_subscriptions_info_by_topic(node.resolve_topic_name("cmd_vel"))
    return sum(subscription.node_name in _TELEOP_MONITOR_NODES for subscription in subscriptions)


def listener_faults(node: Node, stamped: bool) -> list[str]:
    """ROS drops messages in silence where the two ends differ in type."""
    topic = node.resolve_topic_name("cmd_vel")
    sent = topics.cmd_vel(stamped).kind.__name__
    listeners = node.get_subscriptions_info_by_topic(topic)
    taken = {_get_type_name(s) for s in listeners if not _is_observer(s.node_name)}
    if others := taken - {sent}:
        return [f"{topic} is read as {min(others)}, and the profile's `stamped` sends {sent}"]
    return [] if taken else [f"nothing subscribes to {topic}"]


def examine(vehicle: Vehicle, namespace: str) -> list[str]:
    """For `mavevo doctor`, before the launch."""
    configure_network(os.environ)
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = Node("_mavevo_doctor", namespace=namespace, context=context)
        faults = _observe_topics(node, vehicle)
        faults += find_cmd_vel_rivals(node, vehicle, allowed=0)
        if not has_autopilot(vehicle):
            faults += listener_faults(node, vehicle.stamped)
        node.destroy_node()
        return faults
    finally:
        context.shutdown()


def _observe_topics(node: Node, vehicle: Vehicle) -> list[str]:
    """Spin for `_DISCOVERY_SECONDS`, and return the faults of a robot's sensors and joystick."""
    sensor_names = _ROBOT_SENSORS if isinstance(vehicle, Robot) else ()
    senses = Senses(vehicle, sensor_names, goal_moves=False, decoders={})

    def handle_message(name: str, message: object) -> None:
        senses.take(name, message, time.monotonic(), time.time(), engaged=False)

    for name in sensor_names:
        topics.subscribe(node, topics.SENSORS[name].sensed(), partial(handle_message, name))
    teleop_monitor = TeleopMonitor(node, vehicle)
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    deadline = time.monotonic() + _DISCOVERY_SECONDS
    while (remaining := deadline - time.monotonic()) > 0:
        executor.spin_once(timeout_sec=remaining)
    executor.shutdown()
    return [fault.detail for fault in senses.objections(None)] + teleop_monitor.list_objections()
