"""The tasks for Gymnasium and PettingZoo, and any Gymnasium environment as a task."""

import importlib
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import mavevo
from mavevo import _core
from mavevo.envs.batches import Flights, Forages
from mavevo.flight.simulator import Simulator
from mavevo.gym.actions import action_size, actor
from mavevo.streams import as_keys
from mavevo.studies.loading import load_study
from support import command, outcome, run


def team():
    return importlib.import_module("mavevo.envs.team")  # PettingZoo excludes Python 3.15


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Reach", {}),
        ("Reach", {"arch": 11}),
        ("Follow", {"arch": 2, "goal_speed": "1/3"}),
        ("Forage", {"arena": "boxes"}),
    ],
)
def test_gymnasiums_checker_has_no_complaint(name, settings):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(f"mavevo.envs:mavevo/{name}-v0", **settings).unwrapped)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"), [("rendezvous", {"energy": 50}), ("forage", {"ticks": 50})]
)
@pytest.mark.jazzy
def test_pettingzoos_checkers_have_no_complaint(name, settings):
    checks, make = importlib.import_module("pettingzoo.test"), getattr(team(), name)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        checks.parallel_api_test(make(**settings), num_cycles=200)
        checks.parallel_seed_test(lambda: make(**settings))


@pytest.mark.parametrize("name", ["reach", "follow", "rendezvous", "fixed-wing-rendezvous"])
def test_a_controller_flies_a_batch_exactly_as_the_evaluator_does(name):
    controller, count = mavevo.load_controller(f"bundled:{name}"), 70
    task = controller.task
    batch = Flights(count, task.name, **task.document())
    observations, done = batch.reset(5), np.zeros((count, task.crew), bool)
    steps, successes = np.zeros(count), np.zeros(count)
    while not done.all():
        step = batch.step(controller(observations.reshape(count * task.crew, -1)))
        steps += (~done).sum(axis=1)
        successes = np.where(done.all(axis=1), successes, step.successes)
        observations, done = step.observations, done | step.terminated | step.truncated
        assert (observations >= batch.observation_space.low).all()
        assert (observations <= batch.observation_space.high).all()
    genomes = np.tile(controller.genome, (1, count, 1))
    flights = Simulator(task, controller.architecture).flights(
        genomes, as_keys([5]), count, False, None
    )
    flown = np.concatenate(list(flights), axis=1)[:, np.arange(count), 0, np.arange(count)]
    np.testing.assert_array_equal([successes, steps], flown[[1, 3]])


def test_a_forager_earns_in_a_batch_exactly_what_the_evaluator_gives():
    controller = mavevo.load_controller("bundled:forage")
    task = controller.for_task(type(controller.task)(ticks=400, ticks_per_point=5)).task
    simulator, batch = mavevo.forage.simulator.Simulator(task), Forages(19, **task.document())
    observations, activity, points = batch.reset(5), np.zeros((19, 256), np.float32), 0
    for _ in range(task.ticks):
        step = batch.step(
            [
                simulator.think(controller.genome, *pair)
                for pair in zip(observations, activity, strict=True)
            ]
        )
        observations, points = step.observations, points + step.rewards[:, 0]
    np.testing.assert_array_equal(points, simulator.score([controller.genome], [5], 19)[0])
    assert step.truncated.all() and points.sum() > 50  # noqa: PT018


def test_a_vector_environment_rewards_the_way_gained_and_begins_again_on_the_next_step():
    envs = gymnasium.make_vec("mavevo.envs:mavevo/Reach-v0", 3, arch=2, energy=2, goal_radius=5000)
    first, _ = envs.reset(seed=1)
    actions = np.float32([[0, -1], [0, 1], [1, -1]])
    second, rewards, terminated, _, info = envs.step(actions)
    np.testing.assert_allclose(rewards, (first - second)[:, 0] * 1900 + [0, 100, 0], atol=1e-3)
    assert terminated.tolist() == info["is_success"].tolist() == [False, True, False]
    third, rewards, terminated, truncated, _ = envs.step(actions)
    assert (truncated.tolist(), terminated.any(), rewards[1]) == ([True, False, True], False, 0)
    assert (third != second).any(axis=1).all()
    assert third in envs.observation_space
    for bad, cause in (actions[:2], "expected 2 numbers"), (actions * np.nan, "not finite"):
        with pytest.raises(mavevo.InputError, match=cause):
            envs.step(bad)


def test_a_network_can_act_in_every_kind_of_space():
    space = spaces.Dict(
        choice=spaces.Discrete(3, start=-1),
        many=spaces.Tuple([spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2)]),
        range=spaces.Box(np.float32([2, -np.inf, 0]), np.float32([4, np.inf, np.inf])),
    )
    action = actor(space)(np.array([0, 0, 1, 1, 0, 0, 0, 1, -1, 1, 0, -7, -7.0]))
    assert (action["choice"], *(part.tolist() for part in action["many"])) == (1, [0, 2], [0, 1])
    assert action["range"].tolist() == [3, -7, 0]
    for row in _core.uniform(as_keys(range(50)), action_size(space)):
        assert actor(space)(30 * row) in space


def test_cart_pole_is_a_task_like_any_other(tmp_path):
    stage = {"task": "gym", "env": "CartPole-v1", "max_steps": 100, "goal": 100}
    study = {"replicates": 2, "stages": {"balance": stage | {"generations": 8}}}
    summary = run(study, tmp_path / "whole")
    assert summary["cells"][0]["heldout_success"] > 0.9
    run(study, tmp_path / "parts", overrides=["stages.balance.generations=3"])
    run(study, tmp_path / "parts")
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "whole")
    assert mavevo.evaluate(tmp_path / "whole/best.json", episodes=10)["fitness"] > 95
    refused = command("evolve", "gym", "--env", "CartPol-v1", "--out", tmp_path / "no")
    assert (refused.returncode, "stages.gym.env: " in refused.stderr) == (2, True)


def test_a_stage_cannot_inherit_a_network_with_other_actions():
    stages = {
        name: {"task": "gym", "env": env}
        for name, env in [("a", "Acrobot-v1"), ("b", "CartPole-v1")]
    }
    with pytest.raises(mavevo.InputError, match="env: has other actions"):
        load_study({"stages": stages, "treatments": {"both": ["a", "b"]}})
