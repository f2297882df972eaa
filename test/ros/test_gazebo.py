"""Real Gazebo: its worlds, vehicles and sensors, and the unchanged controller node in it."""

import math
import os
import re
import signal
import subprocess
import uuid
from importlib.util import find_spec

import numpy as np
import pytest

import mavevo
from mavevo.control.lidar import Lidar
from mavevo.control.setup import choose_controller
from mavevo.evaluation import evaluation_key
from mavevo.flight.simulator import Simulator
from mavevo.simulation.episodes import make_world
from mavevo.simulation.lasting import LastingPhysics
from mavevo.vehicles.profile import load_vehicle
from mavevo_gazebo import bridge
from mavevo_gazebo.sdf import bundled_worlds, opening_world
from mavevo_ros import topics
from played import listen
from support import ROOT, run, save, wait_until
from test_launch import is_running, needs_launch
from test_simulation import SMALL, simulate
from test_vehicle_launch import launch


def test_the_bundled_worlds_are_those_of_the_current_settings():
    """`python -m mavevo_gazebo.sdf worlds --overwrite` writes them."""
    assert {path.stem: path.read_text() for path in ROOT.glob("worlds/*.sdf")} == bundled_worlds()


def test_the_ideal_aircraft_flies_as_in_the_fast_simulator_on_any_number_of_jobs():
    fast = mavevo.evaluate("bundled:follow", episodes=8)
    one, two = (mavevo.evaluate("bundled:follow", episodes=8, sim="gazebo", jobs=j) for j in (1, 2))
    assert (one["fitness"], one["steps"]) == (two["fitness"], two["steps"])
    assert one["success"] == fast["success"]
    assert one["steps"] == pytest.approx(fast["steps"], rel=0.03)


@pytest.mark.parametrize("name", ["fixed-wing-follow", "multicopter-reach"])
@pytest.mark.jazzy
def test_a_deployable_controller_arrives_and_repeats(name):
    one, two = (
        mavevo.evaluate(f"bundled:{name}", episodes=2, sim="gazebo", jobs=j) for j in (1, 2)
    )
    assert (one["success"], one["fitness"]) == (1, two["fitness"])


@pytest.mark.jazzy
def test_a_robots_sensors_see_the_arena_that_the_core_has(tmp_path):
    arena = {
        "size": [300, 200],
        "cubes": 2,
        "boxes": [{"centre": [120, 150], "size": [60, 30]}],
        "start": [50, 100],
        "first_cubes": [[150, 80], [180, 170]],  # the box hides the second
    }
    robot = load_vehicle("ideal-robot", ["scan_yaw=90"])
    controller = choose_controller(robot, "", "", [f"arena={save(arena, tmp_path / 'own.yaml')}"])
    physics = LastingPhysics("gazebo", gui=False, namespace="")
    try:
        worlds = [make_world(robot, controller, opener) for opener in (None, physics.open)]
        for world in worlds:
            world.begin(1, 0)
        expected, found = (world.readings(0) for world in worlds)
    finally:
        physics.close()
    np.testing.assert_allclose(found["cubes"].centres, expected["cubes"].centres, atol=0.12)
    assert len(found["cubes"].centres) == 1
    for angle in map(math.radians, (30, -30, 90, 150, -120)):
        ranges = [Lidar(seen["scan"], robot).range_at(angle) for seen in (found, expected)]
        assert ranges[0] == pytest.approx(ranges[1], rel=0.03)


def test_the_forager_earns_and_repeats():
    options = {"sim": "gazebo", "episodes": 1, "overrides": ["ticks=500"]}
    first, again = (mavevo.evaluate("bundled:forage", **options)["points"] for _ in range(2))
    assert first == again > 0


def test_a_studys_last_stage_runs_in_gazebo(tmp_path):
    few = {"validation_episodes": 1, "heldout_episodes": 1, "candidates": 1}
    last = {"task": "reach", "sim": "gazebo", "generations": 1, "episodes": 1, "energy": 50}
    study = {
        "replicates": 1,
        "optimizer": {"name": "paper", "population": 2, "parents": 1, "elites": 1, "immigrants": 0},
        "stages": {"reach": {"generations": 5}, "last": last | {"assessment": few}},
        "treatments": {"only": ["reach", "last"]},
    }
    run(study, tmp_path)
    assert 0 < mavevo.open_run(tmp_path).history("reach+last.arch10", 0)["steps"].item() <= 100


@pytest.mark.jazzy
def test_the_controller_node_ends_its_episodes_as_the_evaluator_does(sim_graph):
    heard, off = listen(sim_graph, topics.EPISODES), {"overrides": False}
    profile, loadout = {"vehicle": "ideal-aircraft"}, {"task_set": SMALL}
    simulator = simulate(sim_graph, profile, loadout, controller=off, sim="gazebo", episodes=3)
    sim_graph.spin_until(lambda: simulator.poll() == 0 and len(heard["episodes"]) == 3)
    scored = mavevo.evaluate("bundled:reach", sim="gazebo", episodes=3, overrides=SMALL.split())
    assert sum(e.success for e in heard["episodes"]) == 3 * scored["success"] > 0
    assert sum(e.steps for e in heard["episodes"]) == pytest.approx(scored["steps"], abs=3)


@pytest.mark.timed
@pytest.mark.parametrize("vehicle", ["arduplane", "arducopter"])
def test_in_real_time_an_aircraft_is_engaged_again_for_its_next_episode(sim_graph, vehicle):
    heard, profile = listen(sim_graph, topics.EPISODES), {"vehicle": vehicle}
    loadout = {"task_set": "energy=5"}
    simulator = simulate(sim_graph, profile, loadout, lockstep=False, sim="gazebo", episodes=2)
    sim_graph.spin_until(lambda: simulator.poll() is not None)
    assert [episode.steps for episode in heard["episodes"]] == [5, 5]


def test_calibration_recovers_a_simulated_aircrafts_lag_and_delay(sim_graph, tmp_path):
    profile, seed = {"vehicle": "px4-multicopter"}, 4  # that seed's first episode has a turn
    recorder = sim_graph.start("recorder", bag=tmp_path / "bag", **profile)
    simulator = simulate(
        sim_graph, profile, {}, controller={"recorded": True}, episodes=1, seed=seed
    )
    sim_graph.spin_until(lambda: simulator.poll() == 0)
    recorder.terminate()
    recorder.wait(30)
    controller = mavevo.load_controller("bundled:multicopter-reach")
    drawn = Simulator(controller.task, controller.architecture).start(evaluation_key(seed), 0)
    lag, delay = 0.1 * drawn[25:27]
    truth = {"speed": 5, "turn_rate": 30, "lag": lag, "delay": delay}
    assert mavevo.calibrate(tmp_path / "bag")["fitted"] == pytest.approx(truth, rel=0.02, abs=0.01)


@pytest.mark.parametrize("victim", ["gazebo", "node"])
def test_whichever_of_gazebo_and_its_node_dies_the_other_ends(sim_graph, victim):
    heard = listen(sim_graph, topics.ODOM)
    node = sim_graph.start("simulator", vehicle="arduplane", sim="gazebo", engage=False)
    sim_graph.spin_until(lambda: heard["odom"])
    (gazebo,) = map(int, subprocess.check_output(["pgrep", "-P", str(node.pid)]).split())
    os.kill(gazebo if victim == "gazebo" else node.pid, signal.SIGKILL)
    assert node.wait(10) != 0
    wait_until(lambda: not is_running(gazebo), 5)
    assert ("gazebo crashed (Killed)" in node.log()) == (victim == "gazebo")


@pytest.mark.parametrize("name", ["ideal-aircraft", "arduplane", "arducopter", "turtlebot4"])
def test_the_bridges_topics_and_types_are_those_of_the_running_world(graph, tmp_path, name):
    vehicle = load_vehicle(name)
    controller = choose_controller(vehicle, "", "")
    (tmp_path / "world.sdf").write_text(opening_world(vehicle, controller))
    private = os.environ | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": uuid.uuid4().hex}
    line = ["gz", "sim", "-s", "-r", "--headless-rendering", tmp_path / "world.sdf"]
    server = graph.spawn(line, env=private)

    def ask(*lines):
        pipes = [
            subprocess.Popen(["gz", *line], env=private, stdout=subprocess.PIPE) for line in lines
        ]
        return [pipe.communicate(timeout=60)[0].decode() for pipe in pipes]

    entries = bridge.entries(make_world(vehicle, controller, None).scene())
    names = [entry["gz_topic_name"] for entry in entries]
    wait_until(lambda: set(names) <= set(ask(["topic", "-l"])[0].split()))
    services, *facts = ask(["service", "-l"], *(["topic", "-i", "-t", name] for name in names))
    for entry, text in zip(entries, facts, strict=True):
        side = text.partition("Subscribers")[2 * (entry["direction"] == "ROS_TO_GZ")]
        assert entry["gz_type_name"] in re.findall(r"gz\.msgs\.\w+", side), text
    assert {name for name, _ in bridge.SERVICES.values()} <= set(services.split())
    assert "[Err]" not in server.log()


@needs_launch
@pytest.mark.parametrize(
    ("file", "arguments", "result"),
    [
        ("fly", {"vehicle": "arduplane", "lockstep": "true"}, "1 episodes: success"),
        ("forage", {"task_set": "ticks=60"}, "points per 5,000 ticks"),
    ],
)
def test_the_launch_files_run_in_gazebo(graph, file, arguments, result):
    process = launch(graph, file, sim="gazebo", episodes=1, **arguments)
    assert process.wait(120) == 0
    assert result in process.log()


@pytest.mark.skipif(
    find_spec("ros_gz_interfaces") is None,
    reason="`ros_gz` is in no package registry; source a ROS install",
)
def test_an_aircraft_arrives_through_ros_gz(graph):
    # The bridge delays commands by about 0.1 s, which the ideal aircraft was not evolved for.
    process = launch(graph, "fly", sim="gazebo", episodes=1, vehicle="arducopter")
    assert process.wait(120) == 0
    assert "parameter_bridge" in process.log()
    assert "1 episodes: success" in process.log()
