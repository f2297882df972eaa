"""Stock TurtleBots on real nodes: joystick, dock, base clock, discovery server and lidar gaps."""

import math
import os
import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import rclpy
from geometry_msgs.msg import TwistStamped

import mavevo
from mavevo.bags.journal import journals
from mavevo.bags.reading import Bag
from mavevo.vehicles.profile import load_vehicle
from mavevo_ros import topics, wiring
from mavevo_ros.network import configure_network
from node_graph import Graph
from played import ROBOT, Played, listen, robot_sensors, straight_forager
from support import wait_until

pytestmark = pytest.mark.timed

TURTLEBOT4 = {"vehicle": "turtlebot4"}
BASE_CLOCK_OFFSET = 3600 * 10**9  # nanoseconds
JOYSTICK_SPEED = -0.2  # mavevo never reverses
OPERATOR_OBJECTION = "an operator is sending commands"


def start_nodes(robot, profile, **parameters):
    controller = robot.graph.folder / "straight.json"
    controller.write_text(straight_forager())
    return robot.start(profile, site="room", controller=controller, **parameters)


class TurtleBot4(Played):
    """Its odometry has the base's clock, and its joystick node behaves as teleop_twist_joy does.

    That node publishes while its enable button is held, and one zero twist on release.
    """

    def __init__(self, graph):
        super().__init__(graph, robot_sensors)
        self.joystick_node = rclpy.create_node(
            "teleop_twist_joy_node", namespace=graph.namespace, context=graph.context
        )
        self._joystick = self.joystick_node.create_publisher(TwistStamped, "cmd_vel", 10)
        self.is_button_held = False

    def restore(self):
        super().restore()
        self.frozen.add("odom")

    def press_button(self):
        self.is_button_held = True

    def release_button(self):
        self.is_button_held = False
        self._publish_joystick(0.0)

    def list_speeds(self, seconds):
        """Return the forward speeds that come on cmd_vel in the next `seconds`."""
        self.heard["cmd_vel"].clear()
        self.graph.spin_for(seconds)
        return [twist.linear.x for twist in self.heard["cmd_vel"]]

    def _send(self):
        self.messages["odom"].header.stamp = topics.as_stamp(time.time_ns() - BASE_CLOCK_OFFSET)
        super()._send()
        if self.is_button_held:
            self._publish_joystick(JOYSTICK_SPEED)

    def _publish_joystick(self, speed):
        message = TwistStamped()
        message.header.frame_id, message.twist.linear.x = "teleop_twist_joy", speed
        self._joystick.publish(message)


@pytest.mark.deadline
def test_joystick_takes_over_from_watchdog_and_backup_stop(graph):
    robot = start_nodes(TurtleBot4(graph), TURTLEBOT4)
    robot.engage()
    robot.reacts(robot.press_button, lambda: robot.latest("events", "kind") != "engaged")
    assert OPERATOR_OBJECTION in robot.event("handed_over").detail
    assert robot.event("confirmed")  # although the robot is moving
    assert OPERATOR_OBJECTION in robot.call("engage").message
    assert set(robot.list_speeds(0.3)) == {JOYSTICK_SPEED}

    robot.release_button()
    robot.engage()
    robot.watchdog.send_signal(signal.SIGSTOP)
    graph.spin_until(lambda: not robot.is_driven(), 5)
    robot.press_button()
    graph.spin_for(0.3)
    assert set(robot.list_speeds(0.3)) == {JOYSTICK_SPEED}


def test_doctor_names_dock_and_accepts_idle_joystick_and_base_clock(graph):
    TurtleBot4(graph).muted.add("scan")
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(wiring.examine, load_vehicle("turtlebot4"), graph.namespace)
        (fault,) = graph.result(future)
    assert fault.endswith("while it is docked: undock it")


def test_only_listed_teleop_node_of_the_right_type_is_allowed(graph):
    def find_rivals(name, *overrides):
        return wiring.find_cmd_vel_rivals(graph.node, load_vehicle(name, overrides), allowed=0)

    robot = TurtleBot4(graph)
    node_name = robot.joystick_node.get_name()
    graph.spin_until(lambda: node_name in "".join(find_rivals("turtlebot3")), 10)
    assert find_rivals("turtlebot4") == []
    assert find_rivals("turtlebot4", "stamped=false") != []


def get_free_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def start_discovery_server(graph, port):
    # The server in the ROS wheels has no run path to its libraries.
    library_directory = Path(sys.prefix, "lib")
    paths = [library_directory, *library_directory.glob("python*/site-packages/ros_fast*.libs")]
    search_path = ":".join([*map(str, paths), os.environ.get("LD_LIBRARY_PATH", "")])
    environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": search_path}
    line = ["fastdds", "discovery", "-i", "0", "-l", "127.0.0.1", "-p", str(port)]
    graph.spawn(line, env=environment)
    wait_until(lambda: port in [c.laddr.port for c in psutil.net_connections("udp4")], 20)


@pytest.fixture
def client_graph(graph, monkeypatch):
    """A graph whose nodes are clients of a real discovery server, which `graph` runs."""
    if not shutil.which("fastdds"):
        pytest.skip("the `fastdds` command is not installed")
    port = get_free_udp_port()
    start_discovery_server(graph, port)
    # As turtlebot4_setup writes them for the robot's own nodes.
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", f"127.0.0.1:{port};")
    monkeypatch.setenv("ROS_SUPER_CLIENT", "False")
    (directory := graph.folder / "clients").mkdir()
    with closing(Graph(directory)) as clients:
        yield clients
    # Fast DDS keeps the variable's last value in this process, until it reads an empty one.
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "")
    Graph(directory).close()


@pytest.mark.jazzy
def test_turtlebot4_engages_through_discovery_server_and_sees_rivals(client_graph):
    robot = start_nodes(TurtleBot4(client_graph), TURTLEBOT4)
    robot.engage()
    assert robot.is_driven()
    connections = psutil.Process(robot.watchdog.pid).net_connections()
    assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}
    client_graph.node.create_publisher(TwistStamped, "cmd_vel", 1)
    assert "cmd_vel has a second publisher" in robot.event("handed_over").detail
    assert OPERATOR_OBJECTION not in "".join(robot.latest("watchdog", "objections"))
    robot.release_button()  # a single zero is a command too
    client_graph.spin_until(
        lambda: OPERATOR_OBJECTION in "".join(robot.latest("watchdog", "objections")), 5
    )


@pytest.mark.parametrize(
    ("servers", "expected"),
    [
        ("127.0.0.1:{port};", "127.0.0.1:{port};"),
        ("192.0.2.1:11811;localhost:{port}", ";127.0.0.1:{port}"),
        (";UDPv4:[127.0.0.1]:{port};TCPv4:[127.0.0.1]:42100", ";127.0.0.1:{port};"),
    ],
)
def test_localhost_keeps_only_loopback_servers_and_their_ids(servers, expected):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        port = server.getsockname()[1]
        environment = {"ROS_DISCOVERY_SERVER": servers.format(port=port), "ROS_SUPER_CLIENT": "0"}
        configure_network(environment)
    assert environment["ROS_DISCOVERY_SERVER"] == expected.format(port=port)
    assert environment["ROS_SUPER_CLIENT"] == "true"


@pytest.mark.parametrize(
    ("servers", "message"),
    [
        ("192.0.2.1:11811", "network:=subnet"),
        ("TCPv4:[127.0.0.1]:42100", "has no UDP server on 127.0.0.1"),
        ("127.0.0.1:{port}", "is listening on 127.0.0.1"),
    ],
)
def test_unusable_discovery_server_is_an_error_only_on_localhost(servers, message):
    servers = servers.format(port=get_free_udp_port())
    with pytest.raises(mavevo.InputError, match=message):
        configure_network({"ROS_DISCOVERY_SERVER": servers})
    environment = {"ROS_DISCOVERY_SERVER": servers, "MAVEVO_NETWORK": "subnet"}
    configure_network(environment)
    assert (environment["ROS_DISCOVERY_SERVER"], environment["ROS_SUPER_CLIENT"]) == (
        servers,
        "true",
    )


def test_robot_drives_through_skipped_scan_and_its_bag_replays(graph):
    profile = ROBOT | {"vehicle_set": "separate_odom_clock=true teleop_nodes=teleop_twist_joy_node"}
    robot = start_nodes(TurtleBot4(graph), profile, recorded=True)
    recorder = graph.start("recorder", bag=graph.folder / "bag", **profile)
    robot.engage()
    robot.muted.add("scan")
    graph.spin_until(lambda: not robot.is_driven(), 5)
    robot.muted.clear()
    graph.spin_until(robot.is_driven, 5)
    assert [event.kind for event in robot.heard["events"]] == ["engaged"]
    robot.call("stop")
    recorder.terminate()
    graph.spin_until(lambda: recorder.poll() == 0)
    result = mavevo.replay(graph.folder / "bag")["vehicles"][graph.namespace]
    assert (result["checked"], result["diverged"]) == (result["steps"], 0)
    (journal,) = journals(Bag(graph.folder / "bag")).values()
    assert max(step.scan_age for step in journal.steps) >= 0.35
    assert 0 < journal.seconds(journal.steps[-1].stamp) < 60  # not BASE_CLOCK_OFFSET


@pytest.mark.parametrize(
    ("executable", "namespace", "parameters", "message"),
    [
        ("controller", "/real", {}, "sim_scan_period: has no effect outside /sim"),
        ("simulator", "/sim", {"lockstep": True}, "lock-step needs a scan each step"),
    ],
)
def test_simulated_fault_without_effect_is_an_error(
    graph, executable, namespace, parameters, message
):
    profile = ROBOT | {"vehicle_set": "sim_scan_period=0.2"}
    remap = {"__ns": namespace + graph.namespace}
    process = graph.start(executable, remap=remap, **profile, **parameters)
    assert process.wait(30) == 2
    assert message in process.log()


def test_simulator_publishes_faulty_scans_at_their_own_period(sim_graph):
    heard = listen(sim_graph, topics.SCAN)
    faults = "'sim_scan_period=0.2 sim_empty_fraction=0.5 sim_scan_seam=true'"
    sim_graph.start("simulator", **ROBOT, vehicle_set=faults, engage=False)
    sim_graph.spin_until(lambda: len(heard["scan"]) >= 4)
    assert len({scan.ranges.tobytes() for scan in heard["scan"]}) == len(heard["scan"])
    assert all(scan.angle_min > -1e-6 for scan in heard["scan"])
    assert any(math.isnan(sum(scan.ranges)) for scan in heard["scan"])
