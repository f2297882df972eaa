"""The vehicles' launch files under the real `ros2 launch`."""

import json
import os
import signal
import time
from contextlib import closing

import pytest

import mavevo
from autopilot import Autopilot, free_port
from played import Played, robot_sensors
from test_launch import is_running, needs_launch, node_ids

pytestmark = [needs_launch, pytest.mark.timed]


def launch(graph, file, **arguments):
    pairs = [f"{k}:={v}" for k, v in {"namespace": graph.namespace, **arguments}.items()]
    return graph.spawn(["ros2", "launch", "mavevo", f"{file}.launch.py", *pairs], cwd=graph.folder)


@pytest.mark.parametrize("task", ["reach", "follow", "rendezvous"])
def test_fly_runs_and_records_a_bundled_controller(graph, tmp_path, task):
    process = launch(
        graph,
        "fly",
        task=task,
        overrides="false",
        lockstep="true",
        episodes=1,
        record="true",
        bag="b",
    )
    assert process.wait(120) == 0
    assert "1 episodes: success" in process.log()
    vehicles = mavevo.replay(tmp_path / "b")["vehicles"].values()
    assert [v["diverged"] for v in vehicles if v["checked"]] == [0] * (
        4 if task == "rendezvous" else 1
    )
    assert not any(map(is_running, node_ids(process)))


def test_forage_evolves_two_robots_that_share_genomes(graph, tmp_path):
    process = launch(graph, "forage", robots=2, evolve="pop", task_set="ticks=20")
    graph.spin_until(lambda: process.log().count("heard a genome") >= 2)
    os.killpg(process.pid, signal.SIGINT)
    process.wait(30)
    for robot in "robot_1", "robot_2":
        best = json.loads((tmp_path / "pop" / robot / "best.json").read_text())
        assert best["provenance"]["evaluation"] > 0


def test_deploy_flies_an_autopilot_and_records_it(graph, tmp_path):
    port, aircraft = free_port(), Played(graph, commanded=False)
    where = {"site": "ardupilot-sitl", "goal": "near", "connection": f"udpin:127.0.0.1:{port}"}
    process = launch(graph, "deploy", vehicle="arducopter", **where)
    with closing(Autopilot("arducopter", port, position=(30, 70, -62))) as autopilot:
        graph.node.create_timer(0.01, lambda: autopilot.step(time.monotonic()))
        aircraft.engage()
        (arrival,) = graph.spin_until(lambda: aircraft.heard["arrival"])
        assert arrival.inside
        assert aircraft.event("confirmed")
        assert autopilot.is_in("safe")
        os.killpg(process.pid, signal.SIGINT)
        graph.spin_until(lambda: process.poll() is not None)
    summary = mavevo.replay(*tmp_path.glob("bags/reach-*"))
    assert (summary["damage"], autopilot.violations) == ([], [])
    assert summary["topics"][f"{graph.namespace}/autopilot"]["count"]
    found = summary["vehicles"][graph.namespace]
    assert (found["checked"] > 20, found["diverged"]) == (True, 0)


@pytest.mark.parametrize("victim", ["ctrl-c", "ctrl-z", "launch", "watchdog", "frozen watchdog"])
def test_a_deployed_robot_is_stopped_however_its_launch_is_broken(graph, victim):
    robot = Played(graph, robot_sensors)
    process = launch(graph, "deploy", vehicle="turtlebot4", site="room", detector="false")
    robot.engage()
    graph.spin_until(robot.is_driven)
    if victim == "ctrl-c":
        robot.reacts(lambda: os.killpg(process.pid, signal.SIGINT))
    elif victim == "ctrl-z":
        robot.reacts(lambda: os.killpg(process.pid, signal.SIGTSTP))
    elif victim == "launch":
        robot.reacts(process.kill)
    else:
        number = signal.SIGKILL if victim == "watchdog" else signal.SIGSTOP
        robot.reacts(lambda: os.kill(node_ids(process, "watchdog")[0], number))
        graph.spin_until(lambda: len(node_ids(process, "watchdog")) == 2, 5)
    assert robot.stays_at_rest()


@pytest.mark.parametrize(
    ("file", "arguments", "message"),
    [
        ("deploy", {}, "vehicle: nothing is not a file, nor one of arducopter"),
        ("deploy", {"vehicle": "arduplane"}, "an autopilot needs a site file"),
        ("deploy", {"vehicle": "turtlebot3", "namespace": "sim"}, "kept for simulations"),
        ("deploy", {"vehicle": "turtlebot3", "shadw": "true"}, "did you mean 'shadow'"),
        ("fly", {"controller": "bundled:forage"}, "this aircraft cannot do forage"),
        ("forage", {"arena": "absent.yaml"}, "absent.yaml"),
    ],
    ids=str,
)
def test_a_wrong_argument_starts_no_node(graph, file, arguments, message):
    process = launch(graph, file, **arguments)
    assert process.wait(60) != 0
    assert message in process.log()
    assert node_ids(process) == []


PARENT_LAUNCH_FILE = """
launch:
  - group:
      - push_ros_namespace: {{namespace: {namespace}}}
      - set_parameter: {{name: use_sim_time, value: "false"}}
      - include: {{file: "$(find-pkg-share mavevo)/launch/{file}.launch.py"}}
"""


def include_under_namespace(graph, file, parameters):
    """Launch `file` from a parent that pushes the graph's namespace, with a `params_file`."""
    text = PARENT_LAUNCH_FILE.format(namespace=graph.namespace, file=file)
    (graph.folder / "parent.launch.yaml").write_text(text)
    (graph.folder / "own.yaml").write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
    line = ["ros2", "launch", "parent.launch.yaml", "params_file:=own.yaml", "bag:=Given"]
    return graph.spawn(line, cwd=graph.folder)


def test_included_simulation_stays_under_sim_and_takes_its_params_file(graph, tmp_path):
    parameters = {"lockstep": True, "episodes": 1, "record": True, "bag": "b", "patience": 100}
    assert include_under_namespace(graph, "fly", parameters).wait(120) == 0
    summary = mavevo.replay(tmp_path / "Given")
    assert list(summary["vehicles"]) == [f"/sim{graph.namespace}"]
    assert all(topic.startswith(f"/sim{graph.namespace}/") for topic in summary["topics"])


def test_included_deployment_drives_in_the_pushed_namespace(graph, tmp_path):
    robot = Played(graph, robot_sensors)
    parameters = {"vehicle": "turtlebot4", "site": "room", "detector": False}
    process = include_under_namespace(graph, "deploy", parameters)
    robot.engage()
    graph.spin_until(robot.is_driven)
    os.killpg(process.pid, signal.SIGINT)
    graph.spin_until(lambda: process.poll() is not None)
    assert robot.event("confirmed")
    assert "take control" not in process.log()
    assert mavevo.replay(tmp_path / "Given")["vehicles"][graph.namespace]["checked"]


def test_deployment_is_refused_under_a_pushed_sim_namespace(sim_graph):
    process = include_under_namespace(sim_graph, "deploy", {"vehicle": "turtlebot4"})
    assert process.wait(60) != 0
    assert "kept for simulations" in process.log()


@pytest.mark.parametrize(
    ("file", "arguments"), [("forage", {}), ("fly", {"vehicle": "arducopter"})], ids=str
)
def test_ctrl_c_in_a_simulation_raises_no_alarm(sim_graph, file, arguments):
    vehicle = Played(sim_graph)
    process = launch(sim_graph, file, **arguments)
    sim_graph.spin_until(lambda: len(vehicle.heard["steps"]) > 10)
    os.killpg(process.pid, signal.SIGINT)
    sim_graph.spin_until(lambda: process.poll() is not None)
    assert "take control" not in process.log()
    assert "process has died" not in process.log()
