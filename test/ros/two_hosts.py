"""Usage, in a new network namespace: two_hosts.py NETWORK DIRECTORY

Join this namespace to a second one by a veth pair, run a robot's nodes in this one, and print as
JSON which clients could engage the robot. The clients and its driver have ROS's default settings.
"""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import rclpy
from pyroute2 import IPRoute
from std_srvs.srv import Trigger

from node_graph import Graph
from played import ROBOT, Played, robot_sensors

ROBOT_ADDRESS, REMOTE_ADDRESS = "10.203.0.1", "10.203.0.2"
DISCOVERY_TIMEOUT = 5


def configure_interfaces(veth_name, address):
    with IPRoute() as routes:
        (index,) = routes.link_lookup(ifname=veth_name)
        routes.addr("add", index=index, address=address, prefixlen=24)
        for interface in index, *routes.link_lookup(ifname="lo"):
            routes.link("set", index=interface, state="up")


def run_remote_client():
    print("in its own namespace", flush=True)
    input()
    configure_interfaces("remote", REMOTE_ADDRESS)
    print("connected", flush=True)
    service = input()
    rclpy.init(args=[])
    node = rclpy.create_node("remote")
    client = node.create_client(Trigger, service)
    is_engaged = False
    if client.wait_for_service(DISCOVERY_TIMEOUT):
        future = client.call_async(Trigger.Request())
        rclpy.spin_until_future_complete(node, future, timeout_sec=DISCOVERY_TIMEOUT)
        is_engaged = future.done() and future.result().success
    print(json.dumps(is_engaged), flush=True)


def run_robot(network, directory):
    remote = subprocess.Popen(
        ["unshare", "--net", sys.executable, __file__],
        env=os.environ | {"ROS_STATIC_PEERS": ROBOT_ADDRESS},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    remote.stdout.readline()
    with IPRoute() as routes:
        peer = {"ifname": "remote", "net_ns_pid": remote.pid}
        routes.link("add", ifname="robot", kind="veth", peer=peer)
    configure_interfaces("robot", ROBOT_ADDRESS)
    print("the veth pair exists", file=remote.stdin, flush=True)
    remote.stdout.readline()
    os.environ["MAVEVO_NETWORK"] = network
    with closing(Graph(directory)) as graph:
        robot = Played(graph, robot_sensors).start(ROBOT, site="room")
        robot.wait_until_ready()
        print(f"{graph.namespace}/engage", file=remote.stdin, flush=True)
        graph.spin_until(lambda: remote.poll() is not None)
        result = {"remote": json.loads(remote.stdout.read())}
        result["local"] = robot.call("engage").success and graph.spin_until(robot.was_driven, 5)
    print(json.dumps(result))


if __name__ == "__main__":
    run_robot(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else run_remote_client()
