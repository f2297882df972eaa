"""Follows the first-flight checklist of the manual, from default parameters."""

import os
import re
import shlex
import subprocess
import time
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from ament_index_python import get_package_share_path
from sitl import find_binary, start_simulator

from autopilot import AUTOPILOTS
from mavevo_ros import topics
from node_graph import Graph
from played import Played, listen
from test_launch import needs_launch

pytestmark = needs_launch
MANUAL = (Path(__file__).parents[3] / "docs/autopilots.md").read_text()


class Operator:
    """Enters the manual's commands in a shell, in MAVProxy and in PX4's shell."""

    def __init__(self, graph, name):
        self._graph, self._name = graph, name
        row = next(line for line in MANUAL.splitlines() if line.startswith(f"| `{name}`"))
        _, _, site, self._simulator_command, take_off, _ = row.split("|")
        self._site = site.strip(" `")
        self.take_off_steps = [
            re.findall("`(.+?)`", part) for part in take_off.split("and at 70 m")
        ]
        self._terminal, self._terminal_device = os.openpty()

    def close(self):
        os.close(self._terminal)
        os.close(self._terminal_device)
        subprocess.run(["ros2", "daemon", "stop"], check=True)

    def start_simulator(self, mavproxy):
        binary, graph = find_binary(self._name), self._graph
        environment = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
        environment["PATH"] = f"{mavproxy.parent}:{environment['PATH']}"
        if "px4" in self._name:  # as its make target does, without building again
            start_simulator(graph, self._name)
            command = self._parse("mavproxy.py --master udpin:127.0.0.1:14550")
        else:
            script, *options = shlex.split(self._simulator_command.strip(" `"))
            script = binary.parents[3] / "Tools/autotest" / script
            # It kills simulators by name, so it must see no process but its own.
            command = ["unshare", "--pid", "--kill-child", "--mount-proc"]
            command += [mavproxy.with_name("python"), script, *options, "--no-rebuild"]
        options = {"cwd": graph.folder, "env": environment, "stdin": self._terminal_device}
        self.mavproxy = graph.spawn(command, **options)
        graph.spin_until(lambda: re.search(r"Received \d+ parameters", self.mavproxy.log()), 120)

    def enter(self, command):
        if command.startswith("commander"):  # the client that PX4's shell runs
            client = find_binary(self._name).with_name("px4-commander")
            self._graph.spawn([client, *self._parse(command)[1:]])
        else:
            os.write(self._terminal, f"{command}\n".encode())
        self._graph.spin_for(1)

    def start(self, command):
        return self._graph.spawn(self._parse(command), cwd=self._graph.folder)

    def run(self, command):
        process = self.start(command)
        self._graph.spin_until(lambda: process.poll() is not None)
        return process.log()

    def _parse(self, command):
        assert f"`{command}`" in MANUAL
        return command.replace("PROFILE", self._name).replace("SITE", self._site).split()


@pytest.fixture
def root_graph(tmp_path):
    """The manual's commands use the root namespace."""
    with closing(Graph(tmp_path, namespace="/")) as graph:
        yield graph


@pytest.mark.parametrize("name", AUTOPILOTS)
def test_first_flight_checklist(root_graph, request, name):
    find_binary(name)
    if not os.environ.get("MAVEVO_MAVPROXY"):
        pytest.skip("it needs the firmware, and MAVEVO_MAVPROXY set to mavproxy.py")
    graph, operator = root_graph, Operator(root_graph, name)
    request.addfinalizer(operator.close)
    operator.start_simulator(Path(os.environ["MAVEVO_MAVPROXY"]))

    doctor = "mavevo doctor --vehicle PROFILE --site SITE"
    report = operator.run(doctor)
    assert "FAILED" in report
    if "px4" in name:
        for parameter, value in re.findall(r"(\w+) is \S+: set it to ([\d.]+)", report):
            operator.enter(f"param set {parameter} {value}")
    else:
        operator.enter(
            f"param load {get_package_share_path('mavevo')}/config/parameters/{name}.parm"
        )
        graph.spin_until(lambda: re.search(r"Loaded \d+ parameters", operator.mavproxy.log()))
    assert "FAILED" not in operator.run(doctor)

    aircraft, odometry = Played(graph, commanded=False), listen(graph, topics.ODOM.sensed())["odom"]
    operator.start("ros2 launch mavevo deploy.launch.py vehicle:=PROFILE site:=SITE goal:=near")
    deadline = time.monotonic() + 180
    while not aircraft.latest("autopilot", "armed"):
        assert time.monotonic() < deadline
        for command in operator.take_off_steps[0]:
            operator.enter(command)
    graph.spin_until(lambda: odometry and odometry[-1].pose.pose.position.z > 67, 180)
    for command in chain(*operator.take_off_steps[1:]):
        operator.enter(command)
    graph.spin_until(lambda: aircraft.latest("status", "objections") == [])
    odometry.clear()

    def engage():
        aircraft.heard["events"].clear()
        assert "success=True" in operator.run("ros2 service call /engage std_srvs/srv/Trigger")
        graph.spin_until(lambda: aircraft.latest("autopilot", "phase") == "commanding", 5)

    engage()
    assert graph.spin_until(lambda: aircraft.heard["arrival"], 300)[0].inside
    assert aircraft.event("confirmed")

    assert "successful" in operator.run("ros2 param set /controller goal far")
    engage()
    operator.run("ros2 service call /stop std_srvs/srv/Trigger")
    assert aircraft.event("confirmed")

    engage()
    operator.enter("commander mode auto:rtl" if "px4" in name else "mode rtl")
    assert aircraft.event("confirmed")
    assert aircraft.latest("autopilot", "mode") in ("RTL", "RETURN")
    operator.enter("commander mode auto:loiter" if "px4" in name else "mode loiter")
    operator.run("ros2 service call /reset std_srvs/srv/Trigger")
    engage()
    gaps = np.diff([m.header.stamp.sec + m.header.stamp.nanosec * 1e-9 for m in odometry])
    print(f"RESULT {name}: longest odometry gap {gaps.max():.2f} s in {gaps.sum():.0f} s")
    assert gaps.max() < 0.25
