"""TF in both directions: tf2_ros reads what the nodes broadcast, and they read what it does."""

import math
from importlib import import_module
from importlib.util import find_spec

import pytest
import rclpy
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.time import Time

import mavevo
from mavevo.control.pilot import Override
from mavevo.control.transforms import Transform, compute_yaw, read_transform
from mavevo.vehicles.profile import load_vehicle
from mavevo.vehicles.site import load_site
from mavevo_ros import topics
from mavevo_ros.tf_broadcaster import convert_odometry, list_static_transforms
from played import ROBOT, Played, listen, robot_sensors, straight_forager
from support import save
from test_autopilots import flying
from test_controller_node import get_step_goal, start_aircraft

pytestmark = pytest.mark.timed
needs_tf2_ros = pytest.mark.skipif(
    find_spec("tf2_ros") is None, reason="`tf2_ros` is in no package registry; source a ROS install"
)


@pytest.mark.parametrize(
    ("vehicle", "frame", "expected"),
    [
        ("arducopter", "map", [("map", "odom")]),
        ("arducopter", "odom", []),
        ("ideal-robot", "map", [("map", "odom")]),
        ("turtlebot4", "map", [("map", "odom"), ("base_link", "base_scan")]),
    ],
)
def test_static_transforms_link_the_rep_105_frames(vehicle, frame, expected):
    messages = list_static_transforms(load_vehicle(vehicle), frame)
    assert [(m.header.frame_id, m.child_frame_id) for m in messages] == expected


def test_pose_is_broadcast_below_odom_with_the_odometrys_stamp():
    odometry = Odometry(child_frame_id="base_link")
    odometry.header.stamp.sec, odometry.pose.pose.position.y = 7, 2.0
    odometry.pose.pose.orientation.w, odometry.pose.pose.orientation.z = 0.6, 0.8
    message = convert_odometry(odometry)
    assert (message.header.frame_id, message.header.stamp.sec) == ("odom", 7)
    assert read_transform(message.transform) == ((0, 2, 0), (0.6, 0, 0, 0.8))


def create_tf_node(graph, below=""):
    """Create a node for tf2_ros's classes, with its topics remapped as Nav2 does in a namespace."""
    remappings = ["--ros-args", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
    namespace = f"{graph.namespace}/{below}".rstrip("/")
    node = rclpy.create_node("tf", namespace=namespace, cli_args=remappings, context=graph.context)
    graph.executor.add_node(node)
    return node


def create_message(parent, child, x=0.0, z=0.0, yaw=0.0):
    rotation = math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)
    transform = topics.create_transform_message(Transform((x, 0.0, z), rotation))
    message = TransformStamped(child_frame_id=child, transform=transform)
    message.header.frame_id = parent
    return message


def broadcast_periodically(node, message):
    """Repeat `message` at 10 Hz, stamped 1 s ahead as AMCL does, and return the timer."""
    broadcaster = import_module("tf2_ros").TransformBroadcaster(node)

    def send():
        message.header.stamp = topics.as_stamp(node.get_clock().now().nanoseconds + 10**9)
        broadcaster.sendTransform(message)

    return node.create_timer(0.1, send)


@needs_tf2_ros
def test_each_simulated_robot_has_its_own_tree(sim_graph):
    tf2_ros, names = import_module("tf2_ros"), ["robot_1", "robot_2"]
    heard = listen(sim_graph, *(t.of(name) for name in names for t in (topics.ODOM, topics.SCAN)))
    listeners = [
        tf2_ros.TransformListener(tf2_ros.Buffer(), create_tf_node(sim_graph, name))
        for name in names
    ]
    sim_graph.start("simulator", vehicle="turtlebot4", task_set="robots=2", engage=False)
    for name, listener in zip(names, listeners, strict=True):
        buffer, scans, poses = listener.buffer, heard[f"{name}/scan"], heard[f"{name}/odom"]
        sim_graph.spin_until(
            lambda b=buffer, s=scans, p=poses: (
                s and p and b.can_transform("map", "base_scan", Time())
            )
        )
        found = buffer.lookup_transform("map", "base_link", Time()).transform.translation
        expected = poses[-1].pose.pose.position
        assert (found.x, found.y) == pytest.approx((expected.x, expected.y))
        mount = buffer.lookup_transform("base_link", scans[-1].header.frame_id, Time()).transform
        assert (mount.translation.x, compute_yaw(read_transform(mount))) == pytest.approx(
            (-0.04, math.pi / 2)
        )
        listener.unregister()
    assert sim_graph.node.count_publishers("/tf") == 0


@needs_tf2_ros
def test_localised_robot_drives_hands_over_and_replays(graph, tmp_path):
    node, robot = create_tf_node(graph), Played(graph, robot_sensors)
    odometry, scan = robot.messages["odom"], robot.messages["scan"]
    odometry.header.frame_id, odometry.child_frame_id = "odom", "base_footprint"
    odometry.pose.pose.position.x, scan.header.frame_id = 10.0, "laser"
    (tmp_path / "straight.json").write_text(straight_forager())
    site = save(load_site("room").document() | {"frame": "map"}, tmp_path / "site.yaml")
    robot.start(ROBOT, site=site, controller=tmp_path / "straight.json", recorded=True)
    recorder = graph.start("recorder", bag=tmp_path / "bag", **ROBOT)
    static_broadcaster = import_module("tf2_ros").StaticTransformBroadcaster(node)
    static_broadcaster.sendTransform(
        [
            create_message("base_footprint", "base_link", z=0.01),
            create_message("base_link", "laser", x=-0.032, z=0.17, yaw=math.pi),
        ]
    )
    assert f"{graph.namespace}/tf has no transform" in robot.refusal("odom is in 'odom'")

    correction = create_message("map", "odom", x=-8.4)
    timer = broadcast_periodically(node, correction)
    robot.engage()
    assert robot.latest("steps", "overrides") == 0
    correction.transform.translation.x = -8.15
    graph.spin_until(lambda: robot.latest("steps", "overrides") == Override.FENCE, 5)
    robot.reacts(lambda: setattr(correction.transform.translation, "x", -10.0))
    assert robot.event("handed_over").rule == "jump"

    robot.engage()
    for index in range(175, 186):  # straight ahead, since the lidar faces backwards
        scan.ranges[index] = 0.2
    graph.spin_until(lambda: robot.latest("steps", "overrides") == Override.OBSTACLE, 5)
    timer.cancel()
    assert "has not been updated" in robot.event("handed_over").detail

    recorder.terminate()
    graph.spin_until(lambda: recorder.poll() == 0)
    result = mavevo.replay(tmp_path / "bag")["vehicles"][graph.namespace]
    assert result["steps"] == result["checked"] > result["overridden"] > result["diverged"] == 0


@needs_tf2_ros
def test_goal_in_another_frame_is_transformed_during_a_flight(graph):
    node, aircraft = create_tf_node(graph), start_aircraft(graph)
    broadcast_periodically(node, create_message("map", "tower", x=300.0, z=5.0, yaw=math.pi))
    aircraft.muted.clear()
    aircraft.engage()
    assert graph.node.count_subscribers(f"{graph.namespace}/tf") == 0
    aircraft.messages["goal"].header.frame_id = "tower"
    graph.spin_until(lambda: get_step_goal(aircraft) == pytest.approx((100, 0, 75)), 5)
    assert [event.kind for event in aircraft.heard["events"]] == ["engaged"]


@needs_tf2_ros
def test_mavlink_node_broadcasts_the_aircrafts_pose(graph):
    tf2_ros, heard = import_module("tf2_ros"), listen(graph, topics.ODOM)
    listener = tf2_ros.TransformListener(buffer := tf2_ros.Buffer(), create_tf_node(graph))
    with flying(graph, "arducopter"):
        graph.spin_until(lambda: heard["odom"] and buffer.can_transform("map", "base_link", Time()))
        heard["odom"].clear()
        odometry = graph.spin_until(lambda: heard["odom"])[0]
        stamp = Time.from_msg(odometry.header.stamp)
        graph.spin_until(lambda: buffer.can_transform("map", "base_link", stamp))
    found = read_transform(buffer.lookup_transform("map", "base_link", stamp).transform)
    position = odometry.pose.pose.position
    assert found.translation == pytest.approx((position.x, position.y, position.z))
    listener.unregister()
