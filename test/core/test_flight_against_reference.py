"""The core against the float64 reference: step by step, and over whole episodes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import flight_reference as reference
import mavevo
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import FLIGHT_TASKS
from mavevo.streams import as_keys

pytestmark = pytest.mark.slow

# Small and crowded, so that random networks meet the goal, the walls and each other.
CROWDED = {
    "volume": (200, 240, 160),
    "goal_spread": (84, 104, 64),
    "start_inset": 80,
    "goal_radius": 70,
    "energy": 60,
}
EXTRA = {
    "reach": {},
    "follow": {"flee_distance": 110, "goal_speed": 2},
    "rendezvous": {"claim_window": 9, "teammate_range": 45},
}
NOT_IN_THE_REFERENCE = (
    *("guarded", "wind", "lag", "delay", "noise", "heading_noise"),
    *("bank_limit", "climb_limit", "pitch_limit", "pitch_spread"),
)
EVERY_CASE = pytest.mark.parametrize(
    ("name", "number"), [(n, a) for n in FLIGHT_TASKS for a in ARCHITECTURES]
)


def crowded_case(name, number, count):
    task, architecture = FLIGHT_TASKS[name](**CROWDED, **EXTRA[name]), ARCHITECTURES[number]
    rng = np.random.default_rng(number)
    genomes = rng.uniform(-1, 1, (count, architecture.network(task).size)).astype(np.float32)
    genomes[:, -1] -= 0.7  # signals, but seldom at once
    return task, architecture, Simulator(task, architecture, measures_commands=True), genomes


def frame_of(sample):
    forward, left = sample["forward"].astype(float), sample["left"].astype(float)
    return np.column_stack([forward, left, np.cross(forward, left)])


@EVERY_CASE
def test_each_step_senses_thinks_and_moves_as_the_reference(name, number):
    task, architecture, simulator, genomes = crowded_case(name, number, 6)
    genomes[:, -1] -= 20
    inputs, outputs = len(architecture.inputs(task)), architecture.axes + 1
    checked = 0
    for episode, genome in enumerate(genomes):
        samples = simulator.trace(genome, simulator.start(number, episode)).samples
        for member in range(task.crew):
            flight = samples[samples["aircraft"] == member]
            for now, then in pairwise(flight):
                position, goal, frame = (
                    now["position"].astype(float),
                    now["goal"].astype(float),
                    frame_of(now),
                )
                sensed = reference.sense(task, architecture, position, frame, goal)
                np.testing.assert_allclose(now["inputs"][: len(sensed)], sensed, atol=3e-5)
                thought = reference.think(architecture, genome, now["inputs"][:inputs])
                np.testing.assert_allclose(now["outputs"][:outputs], thought, atol=2e-5)
                turned = reference.rotate(task, frame, thought[:-1])
                np.testing.assert_allclose(frame_of(then), turned, atol=3e-6)
                np.testing.assert_allclose(then["position"], position + 2 * turned[:, 0], atol=3e-5)
                if name == "follow" and np.linalg.norm(goal - position) < task.flee_distance:
                    goal = reference.flee(task, architecture, goal, then["position"])
                np.testing.assert_allclose(then["goal"], goal, atol=3e-5)
                checked += 1
    assert checked > 150


@EVERY_CASE
def test_episodes_in_shared_lanes_end_as_in_the_reference(name, number):
    task, architecture, simulator, genomes = crowded_case(name, number, 100)
    flown = simulator.fly(genomes[:, None], as_keys(range(len(genomes))), 1)
    starts = [simulator.start(key, 0) for key in range(len(genomes))]
    expected = reference.episodes(task, architecture, genomes, starts)
    assert expected.keys() == {*flown._fields} == {*task.terms}
    for name, values in flown._asdict().items():
        tolerance = 2e-3 if name == "progress" else 1e-4
        if name in task.command_terms and architecture.discrete:
            tolerance = 1e-2  # rounding can move an input into the next bin for one step
        np.testing.assert_allclose(values[:, 0], expected[name], atol=tolerance, err_msg=name)
    assert 0 < flown.success.sum() < len(genomes)
    assert len(np.unique(flown.steps)) > 3


@pytest.mark.parametrize("vehicle", ["", "fixed-wing-", "multicopter-", "j3cub-"])
@pytest.mark.parametrize("name", FLIGHT_TASKS)
def test_bundled_champions_do_not_lean_on_rounding(name, vehicle):
    controller = mavevo.load_controller(f"bundled:{vehicle}{name}")
    ideal = FLIGHT_TASKS[name]()
    task = replace(controller.task, **{key: getattr(ideal, key) for key in NOT_IN_THE_REFERENCE})
    architecture, episodes = controller.architecture, 200
    simulator, genomes = Simulator(task, architecture), [controller.genome] * episodes
    fast = simulator.fly(controller.genome[None, None], as_keys([5]), episodes).success.item()
    starts = [simulator.start(5, episode) for episode in range(episodes)]
    exact = reference.episodes(task, architecture, genomes, starts)["success"].sum()
    assert fast / episodes > (0.5 if vehicle else 0.95)
    assert abs(fast - exact) / episodes <= 0.02
