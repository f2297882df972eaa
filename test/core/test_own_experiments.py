"""What a study file can change without a compiler."""

import numpy as np
import pytest

import flight_reference as reference
import mavevo
from mavevo.flight.architecture import ARCHITECTURES, Architecture
from mavevo.flight.simulator import Simulator
from mavevo.streams import as_keys
from mavevo.studies.loading import load_study
from support import evolved

PLACES = [[10, 20, 30], [80, 20, 30], [40, 90, 10]]
SMALL = {
    "volume": [90, 100, 60],
    "goal_spread": [5, 5, 5],
    "goal_offset": [20, -10, 5],
    "energy": 60,
}


def task_of(name, **settings):
    return load_study({"stages": {name: SMALL | settings}}).stages[name].task


def test_episodes_take_the_starts_in_turn_and_goals_gather_where_they_are_put():
    simulator = Simulator(task_of("reach", starts=PLACES), ARCHITECTURES[10])
    starts = np.array([simulator.start(1, episode) for episode in range(300)])
    np.testing.assert_array_equal(starts[:, 3:6], PLACES * 100)
    np.testing.assert_allclose(
        [starts[:, :3].min(axis=0), starts[:, :3].max(axis=0)],
        [[60, 35, 30], [70, 45, 40]],
        atol=0.3,
    )


@pytest.mark.parametrize("team_size", [2, 3])
@pytest.mark.parametrize("architecture", [ARCHITECTURES[2], Architecture(3, 5, False, (7, 3))])
def test_smaller_teams_and_deeper_networks_fly_as_in_the_reference(team_size, architecture):
    task = task_of(
        "rendezvous", team_size=team_size, starts=PLACES, goal_radius=45, distance_scale=50
    )
    simulator = Simulator(task, architecture, measures_commands=True)
    genomes = (
        np.random.default_rng(0)
        .normal(size=(150, 1, architecture.network(task).size))
        .astype(np.float32)
    )
    flown = simulator.fly(genomes, as_keys(range(150)), 1)
    starts = [simulator.start(key, 0) for key in range(150)]
    for name, expected in reference.episodes(task, architecture, genomes[:, 0], starts).items():
        np.testing.assert_allclose(getattr(flown, name)[:, 0], expected, atol=2e-3, err_msg=name)
    assert 0 < flown.success.sum() < 150


def test_a_controller_has_its_stages_layers_and_no_weight_on_a_sensor_that_it_lacks(tmp_path):
    stage = {"hidden": [6, 4], "sensors": ["distance", "bearing_3"], "generations": 5}
    evolved({"replicates": 1, "architectures": 9, "stages": {"reach": stage}}, tmp_path)
    controller = mavevo.load_controller(tmp_path / "cells/reach.arch9/champion.json")
    layers = controller.document()["network"]["layers"]
    assert [len(layer["bias"]) for layer in layers] == [6, 4, 3]
    assert np.any(layers[0]["weights"], axis=0).tolist() == [1] * 4 + [0, 0, 0, 1] + [0] * 4


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ({"starts": PLACES}, "starts: must have a place for each of the 4"),
        ({"starts": [[0, 0, -1]] * 4}, "starts: has a place outside"),
        ({"starts": [[1, 2]]}, "starts.0: has 2 entries"),
        ({"goal_offset": [250, 0, 0]}, "lets the goal start outside"),
        ({"team_size": 5}, "team_size: 5 is greater"),
        ({"sensors": ["roll"]}, "sensors.0: 'roll' is not known"),
        ({"hidden": [300, 2]}, "hidden.0: 300 is greater"),
        ({"hidden": [3, 2], "optimizer": "structural"}, "at most one hidden layer"),
    ],
)
def test_an_experiment_that_cannot_work_is_refused(stage, message):
    with pytest.raises(mavevo.InputError, match=message):
        load_study({"stages": {"rendezvous": stage}})
