"""A vehicle's topics, and the rule that keeps simulations apart from real vehicles.

A node under /sim is part of a simulation and can reach no topic outside /sim. Any other node is
taken to have a real vehicle, and can reach none inside.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped, Transform, Twist, TwistStamped
from mavevo_msgs import msg
from nav_msgs.msg import Odometry
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float32, String

from mavevo.control import transforms
from mavevo.control.frames import Motion
from mavevo.errors import InputError
from mavevo.settings import Triple
from mavevo.vehicles.site import DEFAULT_FRAME
from mavevo_ros import qos

SIMULATION = "/sim"
FRAME = DEFAULT_FRAME  # of the simulators
BASE_FRAME = "base_link"


class Topic(NamedTuple):
    name: str
    kind: Any
    qos: QoSProfile = qos.STREAM

    def of(self, vehicle: str) -> "Topic":
        """In another namespace; in the node's own if `vehicle` is empty."""
        return self._replace(name=f"{vehicle}/{self.name}") if vehicle else self

    def sensed(self) -> "Topic":
        """For a subscriber that must hear best-effort publishers too."""
        return self._replace(qos=qos.SENSOR)


ODOM = Topic("odom", Odometry)
GOAL = Topic("goal", PoseStamped)
PLANAR_GOAL = Topic("goal_pose", PoseStamped)  # RViz's 2D Goal Pose
TEAM = Topic("team", msg.Team)
SCAN = Topic("scan", LaserScan)
CUBES = Topic("cubes", PoseArray)
SENSORS = {topic.name: topic for topic in (ODOM, GOAL, TEAM, SCAN, CUBES)}

COMMAND = Topic("command", msg.Command)
WATCHDOG = Topic("watchdog", msg.WatchdogStatus)
AUTOPILOT = Topic("autopilot", msg.AutopilotState)
STATUS = Topic("status", msg.ControllerStatus, qos.LATEST)
EVENTS = Topic("events", msg.SafetyEvent, qos.EVENTS)
ARRIVAL = Topic("arrival", msg.Arrival, qos.EVENTS)
STEPS = Topic("steps", msg.Step, qos.RECORD)
SETUP = Topic("setup", String, qos.LATEST)
DIAGNOSTICS = Topic("diagnostics", DiagnosticArray)

GENOME = Topic("genome", String)
GENOME_RESULTS = Topic("genome_results", msg.GenomeResult, qos.EVENTS)
GENOME_IN_USE = Topic("genome_in_use", String, qos.EVENTS)
SHARED_GENOMES = Topic("shared_genomes", msg.SharedGenome)
REWARD = Topic("reward", Float32, qos.RECORD)

EPISODES = Topic("episodes", msg.Episode, qos.EVENTS)
PROGRESS = Topic("progress", msg.Progress, qos.LATEST)
CHAMPIONS = Topic("champions", msg.Champion, qos.EVENTS)


def cmd_vel(stamped: bool) -> Topic:
    return Topic("cmd_vel", TwistStamped if stamped else Twist)


def get_tf_topics() -> tuple[Topic, Topic]:
    """Return `tf` and `tf_static`, which need tf2_msgs.

    They are relative, so each vehicle's namespace has its own tree with the same frame names.
    """
    kind = import_module("tf2_msgs.msg").TFMessage
    return Topic("tf", kind), Topic("tf_static", kind, qos.EVENTS)


def resolve_namespace(pushed: str, argument: str) -> str:
    """Return the absolute namespace for a launch's `namespace` argument under `PushRosNamespace`.

    A parent that pushes its own `namespace` argument also passes it on, so it is not added twice.
    """
    pushed, suffix = pushed.rstrip("/"), f"/{argument.strip('/')}"
    if argument.startswith("/"):
        return suffix
    return pushed if pushed.endswith(suffix) else f"{pushed}{suffix}".rstrip("/") or "/"


def in_simulation(name: str) -> bool:
    return f"{name}/".startswith(f"{SIMULATION}/")


def is_simulated(node: Node) -> bool:
    return in_simulation(node.get_namespace())


def check_side(node: Node, resolved: str) -> None:
    if in_simulation(resolved) != is_simulated(node):
        raise InputError(
            f"{resolved}: out of reach from {node.get_namespace()}, since a simulation stays "
            f"inside {SIMULATION} and a real vehicle stays outside it"
        )


def publisher(node: Node, topic: Topic) -> Publisher:
    check_side(node, node.resolve_topic_name(topic.name))
    # The default events only log, and every wait for a message would poll them.
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(topic.kind, topic.name, topic.qos, event_callbacks=events)


def subscribe(
    node: Node, topic: Topic, callback: Callable[[Any], object], raw: bool = False
) -> Subscription:
    check_side(node, node.resolve_topic_name(topic.name))
    # rclpy passes a second argument to any callback that could take one.
    return node.create_subscription(
        topic.kind,
        topic.name,
        lambda message: callback(message),
        topic.qos,
        raw=raw,
        event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
    )


def as_stamp(nanoseconds: int) -> Time:
    seconds, rest = divmod(nanoseconds, 1_000_000_000)
    return Time(sec=seconds, nanosec=rest)


def fill(vector: Any, values: Triple) -> None:
    vector.x, vector.y, vector.z = values


def fill_twist(twist: Twist, motion: Motion) -> None:
    twist.linear.x = motion.forward
    fill(twist.angular, motion.angular)


def create_transform_message(transform: transforms.Transform) -> Transform:
    message = Transform()
    fill(message.translation, transform.translation)
    message.rotation.w = transform.rotation[0]
    fill(message.rotation, transform.rotation[1:])
    return message


def odometry_message(reading: Any, stamp: Time, frame: str = FRAME) -> Odometry:
    """From a `readings.Odometry`."""
    message = Odometry(child_frame_id=BASE_FRAME)
    message.header.stamp, message.header.frame_id = stamp, frame
    pose, twist = message.pose.pose, message.twist.twist
    fill(pose.position, reading.position)
    pose.orientation.w = reading.orientation[0]
    fill(pose.orientation, reading.orientation[1:])
    fill(twist.linear, reading.linear)
    fill(twist.angular, reading.angular)
    return message
