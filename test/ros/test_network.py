"""`network:=localhost` binds loopback only, and stock nodes on the same machine still connect."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import psutil
import pytest
from sensor_msgs.msg import Imu

import mavevo
from mavevo_ros.network import configure_network
from played import ROBOT, Played
from support import ROOT

pytestmark = pytest.mark.jazzy

NEW_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
needs_namespaces = pytest.mark.skipif(
    subprocess.run([*NEW_NETWORK, "true"], capture_output=True).returncode != 0,
    reason="this kernel or container does not let the user create network namespaces",
)


def get_stock_environment():
    configured = (
        "ROS_AUTOMATIC_DISCOVERY_RANGE",
        "_DEFAULT_PROFILES_FILE",
        "SKIP_DEFAULT_XML_FILE",
    )
    return {name: value for name, value in os.environ.items() if not name.endswith(configured)}


def test_node_binds_only_loopback_whatever_the_environment_says(graph, tmp_path):
    (profile := tmp_path / "own.xml").write_text('<profiles xmlns="http://www.eprosima.com"/>')
    variables = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "ROS_LOCALHOST_ONLY": 1,
        "ROS_STATIC_PEERS": "127.0.0.2",
        "FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA",
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,
        "FASTRTPS_DEFAULT_PROFILES_FILE": profile,
    }
    robot = Played(graph)
    node = graph.start("watchdog", ["env", *(f"{k}={v}" for k, v in variables.items())], **ROBOT)
    graph.spin_until(lambda: robot.heard["watchdog"])
    process = psutil.Process(node.pid)
    assert {connection.laddr.ip for connection in process.net_connections()} == {"127.0.0.1"}
    assert [m.path for m in process.memory_maps() if m.path.startswith("/dev/shm/fast")] == []


@pytest.mark.timed
@needs_namespaces
@pytest.mark.parametrize("network", ["localhost", "subnet"])
def test_another_host_can_engage_only_on_subnet(network, tmp_path):
    environment = get_stock_environment()
    environment["PYTHONPATH"] += f":{ROOT / 'test'}"
    script = Path(__file__).with_name("two_hosts.py")
    line = [*NEW_NETWORK, sys.executable, script, network, tmp_path]
    output = subprocess.check_output(line, env=environment, text=True, timeout=120)
    assert json.loads(output.splitlines()[-1]) == {"local": True, "remote": network == "subnet"}


@needs_namespaces
def test_node_exits_if_the_profile_was_not_applied(graph):
    script = (
        "import runpy, sys, mavevo_ros.network as n; n._LOOPBACK_PROFILE = 'absent.xml';"
        "del sys.argv[0]; runpy.run_path(sys.argv[0])"
    )
    node = graph.start("watchdog", [*NEW_NETWORK, sys.executable, "-c", script], **ROBOT)
    assert node.wait(30) == 1
    assert "network is localhost, but a socket is bound to" in node.log()


# A line on standard input creates the endpoint: a publisher, or a subscription that freezes.
LATE_ENDPOINT = """
import os, signal, sys, time, rclpy
from sensor_msgs.msg import Imu
rclpy.init(args=[])
node = rclpy.create_node(sys.argv[1], namespace=sys.argv[2])
input()
if sys.argv[1] == "frozen":
    node.create_subscription(Imu, "other", print, 1)
    time.sleep(0.0003)
    os.kill(os.getpid(), signal.SIGSTOP)
publisher = node.create_publisher(Imu, "imu", 1)
node.create_timer(0.05, lambda: publisher.publish(Imu()))
rclpy.spin(node)
"""


def test_peer_that_freezes_after_announcing_a_type_does_not_block_that_type(graph):
    def create_endpoint(name):
        processes[name].stdin.write(b"\n")
        processes[name].stdin.flush()
        graph.spin_for(0.3)

    line, messages = [sys.executable, "-c", LATE_ENDPOINT], []
    processes = {
        name: graph.spawn([*line, name, graph.namespace], stdin=subprocess.PIPE)
        for name in ("frozen", "source")
    }
    graph.spin_until(lambda: set(processes) <= set(graph.node.get_node_names()))
    graph.spin_for(0.6)
    create_endpoint("frozen")
    graph.node.create_subscription(Imu, "imu", messages.append, 1)
    graph.spin_for(0.3)
    create_endpoint("source")
    assert graph.spin_until(lambda: messages, 10)


def test_subnet_keeps_the_users_peers_and_transport():
    own = {"MAVEVO_NETWORK": "Subnet", "ROS_STATIC_PEERS": "localhost"}
    default, chosen = dict(own), own | {"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA"}
    configure_network(default)
    configure_network(chosen)
    assert default.items() > own.items()
    assert [e["FASTDDS_BUILTIN_TRANSPORTS"] for e in (default, chosen)] == ["UDPv4", "LARGE_DATA"]


def test_unknown_network_and_unconfinable_middleware_are_errors():
    with pytest.raises(mavevo.InputError, match="MAVEVO_NETWORK: 'all'"):
        configure_network({"MAVEVO_NETWORK": "all"})
    identifier = "mavevo_ros.network.get_rmw_implementation_identifier"
    with (
        mock.patch(identifier, return_value="rmw_cyclonedds_cpp"),
        pytest.raises(mavevo.InputError, match="rmw_cyclonedds_cpp cannot be restricted"),
    ):
        configure_network({})
