"""The controller node in the simulator node, through real topics."""

import json

import numpy as np
import pytest
from nav_msgs.msg import Path
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

import mavevo
from mavevo import bundled
from mavevo.controller_files import genome_id, parse_controller
from mavevo.evaluation import evaluation_key, retarget
from mavevo.flight.simulator import Simulator
from mavevo_ros import topics
from mavevo_ros.worlds import vehicle_names
from played import listen, straight_forager

# Short flights, so that a hundred of them are quick.
SMALL = "volume=[260,260,120] goal_spread=[50,50,30] start_inset=50 energy=300"
AIRCRAFT, ROBOT = {"vehicle": "ideal-aircraft"}, {"vehicle": "ideal-robot"}


def simulate(graph, profile, loadout, names=("",), lockstep=True, controller=None, **simulator):
    shared = profile | {"lockstep": lockstep}
    for name in names:
        own = {"__ns": f"{graph.namespace}/{name}".rstrip("/")}
        graph.start("controller", remap=own, **shared, **loadout, **controller or {})
        graph.start("watchdog", remap=own, **shared)
        steps = f"{own['__ns']}/steps"
        graph.spin_until(lambda topic=steps: graph.node.count_publishers(topic))
    graph.spin_for(0.3)  # for the test's subscriptions to connect
    return graph.start("simulator", **shared, **loadout, **simulator)


@pytest.mark.parametrize(("task", "episodes"), [("reach", 100), ("follow", 5), ("rendezvous", 2)])
def test_lock_step_episodes_end_as_in_the_evaluator(sim_graph, task, episodes):
    controller = mavevo.load_controller(f"bundled:{task}")
    controller = controller.for_task(retarget(controller.task, None, SMALL.split()))
    names = vehicle_names(controller.task)
    steps = topics.STEPS.of(names[0])
    heard = listen(sim_graph, topics.EPISODES, steps)
    loadout, off = {"task": task, "task_set": SMALL}, {"overrides": False}
    simulator = simulate(sim_graph, AIRCRAFT, loadout, names, controller=off, episodes=episodes)
    sim_graph.spin_until(lambda: simulator.poll() is not None, 200)
    sim_graph.spin_for(0.2)
    assert simulator.returncode == 0

    fast = Simulator(controller.task, controller.architecture)
    starts = (fast.start(evaluation_key(1), episode) for episode in range(episodes))
    expected = [fast.trace(controller.genome, start).result for start in starts]
    found = [(e.progress, e.success, e.steps) for e in heard["episodes"]]
    assert found == [(e.progress, e.success, e.steps) for e in expected]
    scored = mavevo.evaluate(controller, episodes=episodes)
    assert scored["steps"] == sum(e.steps for e in expected)
    assert 0 < scored["success"] == sum(e.success for e in expected) / episodes

    inputs, outputs = (
        np.array([getattr(step, name) for step in heard[steps.name]], np.float32)
        for name in ("inputs", "outputs")
    )
    assert len(inputs) > 10 * episodes
    assert controller(inputs).tobytes() == outputs.tobytes()


@pytest.mark.jazzy
def test_a_forager_earns_in_lock_step_what_it_earns_in_the_evaluator(sim_graph):
    heard = listen(sim_graph, topics.EPISODES, topics.STEPS)
    loadout, off = {"task_set": "arena=empty ticks=1500"}, {"overrides": False}
    simulator = simulate(sim_graph, ROBOT, loadout, controller=off, episodes=2)
    sim_graph.spin_until(lambda: simulator.poll() is not None, 120)
    sim_graph.spin_for(0.2)
    scored = mavevo.evaluate("bundled:forage", episodes=2, arena="empty", overrides=["ticks=1500"])
    assert 0 < sum(e.points for e in heard["episodes"]) == pytest.approx(scored["points"] * 0.6)

    first = heard["steps"][:1500]
    again = mavevo.load_controller("bundled:forage")([step.inputs for step in first])
    assert again.tobytes() == np.array([step.outputs for step in first], np.float32).tobytes()


@pytest.mark.timed
def test_genomes_are_swapped_between_steps_and_wrong_ones_refused(sim_graph):
    heard = listen(sim_graph, topics.STEPS, topics.GENOME_RESULTS, topics.GENOME_IN_USE)
    simulate(sim_graph, ROBOT, {}, lockstep=False)
    output = topics.publisher(sim_graph.node, topics.GENOME)
    sim_graph.spin_until(lambda: heard["steps"] and output.get_subscription_count())

    def offer(text):
        heard["genome_results"].clear()
        output.publish(String(data=text))
        (result,) = sim_graph.spin_until(lambda: heard["genome_results"])
        assert result.id == genome_id(text)
        sim_graph.spin_for(0.15)
        return result

    good = straight_forager(-0.2).replace('"cone_width": 14.0', '"cone_width": 30.0')
    tampered = json.loads(bundled.controllers()["forage"].read_text())
    tampered["checks"][0]["outputs"][0] += 0.5
    assert offer(good).accepted
    for text, reason in [
        (good[:100], "genome"),
        (good.replace("-0.2", "NaN"), "not a finite number"),
        (good.replace("-0.2", "1e9"), "beyond the limit"),
        (json.dumps(tampered), "does not give these outputs"),
        (bundled.controllers()["reach"].read_text(), "it is for reach, not forage"),
    ]:
        count, result = len(heard["steps"]), offer(text)
        assert not result.accepted
        assert reason in result.reason
        assert len(heard["steps"]) > count
        assert heard["steps"][-1].genome == genome_id(good)

    files = {genome_id(text.data): text.data for text in heard["genome_in_use"]}
    assert {step.genome for step in heard["steps"]} == files.keys()
    new = [list(step.outputs) for step in heard["steps"] if step.genome == genome_id(good)]
    assert new == [parse_controller(good, "good")([0] * 7).tolist()] * len(new)


@pytest.mark.timed
def test_it_watches_a_study_and_flies_each_better_champion(sim_graph, tmp_path):
    heard = listen(sim_graph, topics.GENOME_IN_USE, topics.STEPS)
    study = f"{sim_graph.namespace}/study"
    simulate(sim_graph, AIRCRAFT, {}, lockstep=False, controller={"watch": study})
    sim_graph.spin_until(lambda: heard["steps"])
    champions = listen(sim_graph, topics.CHAMPIONS.of(study))[f"{study}/champions"]
    path = tmp_path / "study.yaml"
    # The default optimiser can be perfect within its first slice.
    path.write_text("{replicates: 2, optimizer: paper, stages: {reach: {generations: 1e6}}}")
    sim_graph.start("manager", remap={"__ns": study}, study=path, out=tmp_path / "out")
    sim_graph.start("evaluator", remap={"__ns": study})

    def flown():
        scores = {genome_id(found.controller): found.validation_success for found in champions}
        ids = [genome_id(text.data) for text in heard["genome_in_use"][1:]]
        return heard["steps"][-1].genome in ids[1:] and [scores[n] for n in ids if n in scores]

    scores = sim_graph.spin_until(lambda: len(flown() or ()) > 1 and flown())
    assert scores == sorted(set(scores))


def test_under_sim_time_it_keeps_the_simulators_pace(sim_graph):
    heard = listen(sim_graph, topics.STEPS)
    clock = {"remap": {"/clock": f"{sim_graph.namespace}/clock"}, "use_sim_time": True}
    for node in "controller", "watchdog":
        sim_graph.start(node, **ROBOT, **clock)
    sim_graph.start("simulator", rate=0.1, **ROBOT, **clock)  # every sensor is late by the wall
    sim_graph.spin_until(lambda: len(heard["steps"]) >= 6)
    stamps = [step.stamp.sec + 1e-9 * step.stamp.nanosec for step in heard["steps"]]
    assert stamps[0] < 10
    assert np.diff(stamps[1:]) == pytest.approx(0.05, abs=0.051)


@pytest.mark.jazzy
def test_rviz_gets_what_its_config_shows(sim_graph):
    shown = topics.Topic("markers", MarkerArray), topics.Topic("path", Path)
    heard = listen(sim_graph, *shown)
    simulate(sim_graph, AIRCRAFT, {}, lockstep=False)
    sim_graph.start("display")
    sim_graph.spin_until(lambda: heard["path"] and len(heard["path"][-1].poses) > 3)
    sim_graph.spin_until(lambda: heard["markers"] and len(heard["markers"][-1].markers) > 7)
    markers = heard["markers"][-1].markers
    assert {m.type for m in markers} == {Marker.ARROW, Marker.SPHERE, Marker.LINE_STRIP}
    assert {m.header.frame_id for m in markers} == {heard["path"][-1].header.frame_id} == {"map"}
    for kind in "aircraft", "robot":
        config = (bundled.CONFIG / f"{kind}.rviz").read_text()
        assert all(f"Value: {topic.name}" in config for topic in shown)
