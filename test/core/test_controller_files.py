import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mavevo
from fuzz import fuzz
from mavevo import InputError, graph
from mavevo.evaluation import retarget
from mavevo.families import family_of
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.controller import FlightController
from mavevo.flight.tasks import FLIGHT_TASKS, Follow, Rendezvous
from mavevo.studies.loading import load_study
from support import save

BY_HAND = {
    "version": 1,
    "task": {"name": "reach"},
    "encoding": {"kind": "continuous"},
    "inputs": ["distance", "bearing"],
    "outputs": ["yaw", "signal"],
    "network": {"kind": "layered", "layers": [{"weights": [[0, 10], [-1900, 0]], "bias": [0, 14]}]},
}
TEXT = json.dumps(BY_HAND, indent=1)


def test_a_controller_written_by_hand_flies(tmp_path):
    path = save(BY_HAND, tmp_path / "c.json")
    np.testing.assert_allclose(
        mavevo.load_controller(path)([0.5, 0.1]), [np.tanh(1), -936], rtol=1e-5
    )
    assert mavevo.evaluate(path)["success"] == 1


@given(
    st.sampled_from(list(ARCHITECTURES.values())),
    st.sampled_from(list(FLIGHT_TASKS.values())),
    st.integers(0, 99),
)
def test_saving_and_loading_keeps_every_bit(tmp_path_factory, architecture, kind, seed):
    task, path = (
        kind(distance_scale=seed + 1.0, energy=77),
        tmp_path_factory.getbasetemp() / "c.json",
    )
    genome = (
        np.random.default_rng(seed)
        .normal(0, 30, architecture.network(task).size)
        .astype(np.float32)
    )
    FlightController(task, architecture, genome, {"Note": "Kept As Is"}).save(path)
    loaded = mavevo.load_controller(path)
    assert (loaded.task, loaded.architecture, loaded.provenance) == (
        task,
        architecture,
        {"Note": "Kept As Is"},
    )
    assert loaded.genome.tobytes() == genome.tobytes()


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.upper().encode(),
        TEXT.replace("-1900", "-1.9e3").replace('"version": 1', '"version": 1.0').encode(),
    ],
    ids=range(5),
)
def test_a_file_as_people_save_it_is_the_same_controller(tmp_path, saved):
    (tmp_path / "c.json").write_bytes(saved)
    assert list(mavevo.load_controller(tmp_path / "c.json").genome) == [0, 10, 0, -1900, 0, 14]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT[:90], "line 8 column 3"),
        (TEXT.replace("14", "NaN"), "bias.1: nan is not a finite number"),
        (TEXT.replace("14", "1e999"), "bias.1: inf is not a finite number"),
        (TEXT.replace("14", "1e5"), "bias: has a number beyond the limit of 10,000"),
        (TEXT.replace("14", '"14"'), "bias: expected 2 numbers"),
        (TEXT.replace("10", "10, 3"), "weights: expected 2 rows of 2 numbers"),
        (TEXT.replace("10", "[10]"), "weights: expected 2 rows of 2 numbers"),
        (TEXT.replace('"bearing"', '"roll"'), r"inputs: expected \[distance, bearing\]"),
        (TEXT.replace('"reach"', '"rendezvous"'), "inputs: expected .*goal_claimed"),
        (TEXT.replace('"version": 1', '"version": 2'), "version: 2 needs a newer mavevo"),
        (TEXT.replace('"version": 1', '"version": 1, "version": 1'), "version: given twice"),
        (TEXT.replace("network", "netwrok"), "did you mean 'network'"),
        ("[" * 20_000 + "]" * 20_000, "nested more than 16"),
        ("[" * 17 + "1.5" + "]" * 17, "nested more than 16"),
        (" " * 11_000_000, "larger than the limit"),
        ("[" + "0," * 400_000, "more than 300,000 values"),
        ("[" + "{}," * 80_000, "more than 70,000 lists and mappings"),
        ("[" + "[[[[0]]]]," * 20_000, "more than 70,000 lists and mappings"),
        (json.dumps(dict.fromkeys(range(20_000))), "more than 10,000 keys"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_is_named_with_its_file_and_key(tmp_path, content, message):
    (tmp_path / "c.json").write_text(content)
    with pytest.raises(InputError, match=f"c.json: .*{message}"):
        mavevo.load_controller(tmp_path / "c.json")


def test_the_fullest_graph_opens_as_it_was_saved(tmp_path):
    neurons = np.arange(graph.FIRST_HIDDEN + graph.MAX_HIDDEN) + 0.0
    neurons[graph.FIRST_HIDDEN :] += 10**11  # the longest names
    links = np.array([(a, b, -0.001 / 3) for a in neurons for b in neurons[graph.FIRST_OUTPUT :]])
    replace(mavevo.load_controller("bundled:forage"), genome=links).save(tmp_path / "c.json")
    assert (mavevo.load_controller(tmp_path / "c.json").genome == links).all()


def test_the_largest_networks_open_as_they_were_saved(tmp_path):
    gym = {"env": "Any-v0", "inputs": 4096, "outputs": 4, "goal": 1, "hidden": 60}
    for name, stage in [("reach", {"hidden": [256] * 4}), ("gym", gym)]:
        study = {"stages": {name: stage}} | ({"architectures": 11} if name == "reach" else {})
        (cell,) = load_study(study).cells.values()
        course = family_of(cell.study).course(cell)
        genome = np.random.default_rng(0).normal(0, 1e-5, course.network.size).astype("f4")
        course.controller(genome, {}).save(tmp_path / "c.json")
        assert len(genome) > 200_000
        assert (mavevo.load_controller(tmp_path / "c.json").genome == genome).all()
    with pytest.raises(InputError, match=r"stages\.gym: the network has 254,\d+ weights"):
        load_study({"stages": {"gym": gym | {"hidden": 62}}})


def test_a_changed_weight_fails_the_files_own_checks(tmp_path):
    document = mavevo.load_controller("bundled:reach").document()
    document["network"]["layers"][1]["bias"][2] += 0.5
    with pytest.raises(InputError, match=r"checks\.0: .*damaged or was edited"):
        mavevo.load_controller(save(document, tmp_path / "c.json"))


def test_another_task_keeps_the_encoding_and_world_but_takes_its_own_defaults():
    task = retarget(Follow(distance_scale=100, goal_speed=0.2), "Rendezvous", ["claim_window=5"])
    assert task == Rendezvous(distance_scale=100, claim_window=5)


def test_a_goal_as_fast_as_the_aircraft_is_harder_than_a_slow_one():
    slow, fast = (
        mavevo.evaluate("bundled:follow", overrides=[f"goal_speed={s}"]) for s in ("1/5", 1)
    )
    assert slow["success"] > fast["success"] + 0.5


@pytest.mark.slow
def test_damaged_controllers_are_refused_or_run_without_a_fault():
    ran = fuzz(300)
    assert min(ran["as_file"], ran["as_message"]) > 10
