"""A vehicle played by the test: it sends sensors, and keeps all that the nodes say."""

import json
import math
import time
from collections import defaultdict
from functools import partial

from geometry_msgs.msg import PoseArray, PoseStamped
from mavevo_msgs.msg import Team
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_srvs.srv import Trigger

from mavevo import bundled
from mavevo_ros import topics

REACTION_SECONDS = 0.5  # within which every safety rule must have acted
ROBOT = {"vehicle": "turtlebot3"}
AIRCRAFT = {"vehicle": "arducopter", "vehicle_set": "autopilot=none"}
_OUTPUTS = (
    *(topics.STATUS, topics.EVENTS, topics.STEPS, topics.ARRIVAL, topics.WATCHDOG),
    *(topics.AUTOPILOT, topics.GENOME_RESULTS, topics.GENOME_IN_USE, topics.DIAGNOSTICS),
)


def straight_forager(bias=1.0):
    """The text of a controller file that fits the TurtleBots, and ignores its senses."""
    document = json.loads(bundled.controllers()["turtlebot-forage"].read_text())
    links = [{"from": "bias", "to": wheel, "weight": bias} for wheel in ("left", "right")]
    return json.dumps(document | {"network": {"kind": "graph", "links": links}, "checks": []})


def homing_aircraft(like="multicopter-reach"):
    """The text of a controller file that flies straight at its goal, and signals inside it."""
    document = json.loads(bundled.controllers()[like].read_text())
    layer = {"weights": [[0, 10, 0], [0, 0, 10], [-400, 0, 0]], "bias": [0, 0, 14]}
    network = {
        "encoding": {"kind": "continuous", "distance_scale": 400},
        "inputs": ["distance", "bearing", "elevation"],
        "network": {"kind": "layered", "layers": [layer]},
    }
    return json.dumps(document | network | {"checks": []})


def listen(graph, *wanted):
    heard = defaultdict(list)
    for name, kind, qos in wanted:
        graph.node.create_subscription(kind, name, heard[name].append, qos)
    return heard


def robot_sensors():
    scan = LaserScan(angle_increment=math.pi / 180, range_max=3.5, ranges=[3.0] * 360)
    return {"odom": Odometry(), "cubes": PoseArray(), "scan": scan}


def aircraft_sensors():
    odometry, goal = Odometry(), PoseStamped()
    odometry.header.frame_id = "map"
    topics.fill(odometry.pose.pose.position, (0.0, 0.0, 70.0))
    topics.fill(goal.pose.position, (200.0, 0.0, 70.0))
    return {"goal": goal, "team": Team(), "odom": odometry}


class Played:
    """Change `messages` to change what it senses. It moves as told, but stays where it is put."""

    def __init__(self, graph, sensors=dict, period=0.025, stamped=True, commanded=True):
        self.graph, self._sensors, self.heard = graph, sensors, defaultdict(list)
        self.send_count = 0
        self.restore()
        node = graph.node
        self._outputs = {
            name: node.create_publisher(type(message), name, qos_profile_sensor_data)
            for name, message in self.messages.items()
        }
        for name, kind, qos in [*_OUTPUTS, *[topics.cmd_vel(stamped)] * commanded]:
            node.create_subscription(kind, name, partial(self._hear, name), qos)
        self._clients = {n: node.create_client(Trigger, n) for n in ("engage", "stop", "reset")}
        self.timer = node.create_timer(period, self._send)

    def restore(self):
        self.messages, self.muted, self.frozen, self.brakes = self._sensors(), set(), set(), True
        self.clock = time.time_ns

    def start(self, profile, watchdog=True, **parameters):
        self.controller = self.graph.start("controller", **profile, **parameters)
        self.watchdog = watchdog and self.graph.start("watchdog", **profile)
        return self

    def _hear(self, topic, message):
        self.heard[topic].append(getattr(message, "twist", message))

    def _send(self):
        self.send_count += 1
        for name, message in self.messages.items():
            if name == "odom" and self.heard["cmd_vel"] and (self.brakes or self.is_driven()):
                message.twist.twist.linear.x = self.twist.linear.x
            if name not in self.frozen:
                message.header.stamp = topics.as_stamp(self.clock())
            if name not in self.muted:
                self._outputs[name].publish(message)

    @property
    def twist(self):
        return self.heard["cmd_vel"][-1]

    def latest(self, topic, field):
        return getattr(self.heard[topic][-1], field) if self.heard[topic] else None

    def is_driven(self):
        return bool(self.heard["cmd_vel"]) and self.twist != type(self.twist)()

    def was_driven(self):
        return any(twist != type(twist)() for twist in self.heard["cmd_vel"])

    def call(self, service):
        self.graph.spin_until(self._clients[service].service_is_ready)
        return self.graph.result(self._clients[service].call_async(Trigger.Request()))

    def wait_until_ready(self):
        self.graph.spin_until(lambda: self.latest("status", "state") == "disengaged")
        self.heard["status"].clear()
        self.graph.spin_until(lambda: self.latest("status", "objections") == [], 20)

    def engage(self):
        # A position that the test has just set must arrive first, or it would count as a jump.
        first_count = self.send_count
        self.graph.spin_until(lambda: self.send_count > first_count + 1)
        self.wait_until_ready()
        self.heard["events"].clear()
        self.heard["steps"].clear()
        answer = self.call("engage")
        assert answer.success, answer.message
        self.graph.spin_until(lambda: self.heard["steps"] and self.latest("status", "state"))
        self.graph.spin_for(0.1)

    def refusal(self, cause):
        """Waits until `cause` is the only objection, and tries to engage."""
        self.heard["status"].clear()
        self.graph.spin_until(
            lambda: [cause in text for text in self.latest("status", "objections") or ()] == [True],
            20,
        )
        self.heard["cmd_vel"].clear()
        answer = self.call("engage")
        self.graph.spin_for(0.1)
        assert not answer.success
        assert not self.was_driven()
        return answer.message

    def event(self, kind):
        found = lambda: [event for event in self.heard["events"] if event.kind == kind]  # noqa: E731
        return self.graph.spin_until(found, 10)[0]

    def reacts(self, cause, effect=None):
        """`cause` brings `effect` about in time: by default, a command of zero."""
        effect = effect or (lambda: not self.is_driven())
        self.graph.spin_until(lambda: not effect(), 2)  # the first command may still be on its way
        started = time.monotonic()
        cause()
        self.graph.spin_until(effect, 5)
        seconds = time.monotonic() - started
        print(f"reacted in {seconds:.3f} s")
        assert seconds < REACTION_SECONDS

    def stays_at_rest(self, seconds=0.3):
        self.heard["cmd_vel"].clear()
        self.graph.spin_for(seconds)
        return not self.was_driven()
