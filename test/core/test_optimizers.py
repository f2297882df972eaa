"""The searches: that they solve the tasks, follow their libraries, and resume."""

import cmaes
import numpy as np
import pytest

import mavevo
from mavevo.flight.course import FlightCourse
from mavevo.generational.heritage import heritage
from mavevo.layered import Layered
from mavevo.optimizers.cma import SeparableCMA
from mavevo.optimizers.full_cma import FullCMA
from mavevo.optimizers.structural import Structural
from mavevo.streams import as_keys
from mavevo.studies.loading import load_study
from support import evolved, outcome, run

SEARCHES = [
    "sep-cma",
    "cma",
    pytest.param("snes", marks=[pytest.mark.slow, pytest.mark.jazzy]),
    "structural",
]


def descend(optimizer, network, cost, generations, inherited=None):
    state = optimizer.start(as_keys([0]), network, inherited)
    for generation in range(generations):
        state = optimizer.tell(state, -cost(optimizer.ask(state)), as_keys([generation + 1]))
    return state


@pytest.mark.parametrize(("ours", "theirs"), [(SeparableCMA, cmaes.SepCMA), (FullCMA, cmaes.CMA)])
def test_cma_keeps_in_step_with_the_librarys_own_object(ours, theirs):
    optimizer, library = (
        ours(sigma=0.2, max_sigma=1000),
        theirs(np.zeros(4), 0.2, population_size=32),
    )
    state = optimizer.start(as_keys([0]), Layered(3, 0, 1))
    for generation in range(30):
        samples = optimizer.ask(state)
        cost = ((samples.cumsum(axis=-1) - 30) ** 2).sum(axis=-1)
        library.tell(list(zip(samples[0], cost[0], strict=True)))
        state = optimizer.tell(state, -cost, as_keys([generation + 1]))
        np.testing.assert_allclose(state["mean"][0], library._mean, rtol=1e-6)
        np.testing.assert_allclose(state["covariance"][0], library._C, rtol=1e-5, atol=1e-9)
        assert state["sigma"][0] == pytest.approx(library._sigma)


def test_full_cma_learns_a_slanted_valley_though_it_seldom_decomposes():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 20)))[0] * np.logspace(0, 2, 20)

    def cost(numbers):
        return (((numbers - 1) @ turn) ** 2).sum(axis=-1)

    assert cost(descend(FullCMA(), Layered(19, 0, 1), cost, 500)["mean"]) < 1e-6


@pytest.mark.parametrize("kind", [SeparableCMA, FullCMA])
@pytest.mark.parametrize(
    "cost", [lambda x: x[..., 0], lambda x: 0 * x[..., 0], lambda x: x[..., 0] ** 2]
)
def test_no_slope_plateau_or_exact_minimum_makes_a_search_diverge(kind, cost):
    samples = descend(kind(), Layered(2, 0, 1), cost, 600)["samples"]
    assert np.abs(samples).max() < 1100


def test_the_separable_form_takes_thousands_of_weights(tmp_path):
    stage = {"hidden": 400, "generations": 3, "energy": 50}
    study = {"replicates": 1, "stages": {"reach": stage}}
    (replicate,) = evolved(study, tmp_path / "wide")["reach.arch10"]
    assert replicate.state["mean"].size == 2803
    assert sum(array.size for array in replicate.state.values()) < 40 * 2803
    with pytest.raises(mavevo.InputError, match="use sep-cma"):
        run(study | {"optimizer": "cma"}, tmp_path / "full")


@pytest.mark.parametrize("name", SEARCHES)
def test_each_search_solves_reach_in_3d_and_stops_there(name, tmp_path):
    study = {"replicates": 3, "optimizer": name, "stages": {"reach": {"target_success": 0.98}}}
    for replicate in evolved(study, tmp_path)["reach.arch10"]:
        *earlier, last = replicate.champions
        assert last["validation"] >= 0.98 > max(c["validation"] for c in earlier)
        assert last["generation"] == replicate.generation
        assert last["heldout"] > 0.96
        assert replicate.steps < 60e6


@pytest.mark.slow
def test_the_default_solves_the_team_task_in_3d(tmp_path):
    study = {
        "replicates": 1,
        "architectures": 12,
        "stages": {"rendezvous": {"target_success": 0.96}},
    }
    assert evolved(study, tmp_path)["rendezvous.arch12"][0].champions["heldout"][-1] > 0.94


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_that_restarts_gives_the_same_bits_however_it_is_run(name, tmp_path):
    hopeless = {"energy": 30, "generations": 40, "optimizer": {"patience": 3}}
    study = {
        "replicates": 3,
        "architectures": 7,
        "optimizer": name,
        "stages": {"first": {"task": "reach", "energy": 30, "generations": 2}, "follow": hopeless},
        "treatments": {"both": ["first", "follow"]},
    }
    run(study, tmp_path / "whole", jobs=2)
    run(
        study,
        tmp_path / "parts",
        jobs=1,
        overrides=["replicates=2", "stages.follow.generations=17"],
    )
    for replicate in evolved(study, tmp_path / "parts")["first+follow.arch7"]:
        assert replicate.state["restart/watch"][-1] >= 1
    run(study, tmp_path / "parts")
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "whole")


def test_a_higher_target_extends_a_run_and_a_lower_one_is_refused(tmp_path):
    def study(target):
        return {
            "replicates": 2,
            "architectures": 11,
            "stages": {"reach": {"target_success": target}},
        }

    early = run(study(0.1), tmp_path / "extended")
    assert run(study(0.99), tmp_path / "extended")["steps"] > early["steps"]
    run(study(0.99), tmp_path / "whole")
    assert outcome(tmp_path / "extended") == outcome(tmp_path / "whole")
    with pytest.raises(mavevo.InputError, match="target_success is now lower"):
        run(study(0.5), tmp_path / "whole")


def test_a_stage_has_a_target_by_default_only_without_a_budget():
    def stage(**values):
        return load_study({"stages": {"reach": values}}).stages["reach"]

    assert stage().target_success == 0.997
    assert stage(generations=9).target_success == stage(optimizer="paper").target_success == 0
    assert (stage().lesson.task.episodes, stage(episodes=3).lesson.task.episodes) == (8, 3)


def test_structural_evolution_starts_small_and_both_adds_and_deletes():
    network = Layered(3, 10, 2)

    def links(genomes):
        return (genomes != 0).sum(axis=-1)

    def units(state):
        return network.layers(state["genomes"][0, 0])[1][:, :-1].any(axis=0).sum()

    first = descend(Structural(), network, links, 0)
    assert (units(first), links(first["genomes"]).max()) == (2, 2 * 4 + 2 + 2)
    grown = descend(Structural(), network, lambda genomes: -links(genomes), 200)
    assert (units(grown), links(grown["genomes"][0, 0])) == (10, network.size)
    assert links(descend(Structural(), network, links, 100, grown["genomes"])["genomes"][0, 0]) == 0


def test_a_fixed_network_learns_to_forage_and_online_evolution_goes_on_from_it(tmp_path):
    fixed = {
        "task": "forage",
        "optimizer": "sep-cma",
        "hidden": 3,
        "ticks": 2000,
        "generations": 60,
    }
    study = {
        "replicates": 2,
        "stages": {
            "fixed": fixed,
            "online": {
                "task": "forage",
                "ticks": 2000,
                "generations": 1,
                "optimizer": {"mutation_rate": 0},
            },
        },
        "treatments": {"both": ["fixed", "online"]},
    }
    first, second = run(study, tmp_path)["cells"]
    assert min(first["heldout_points"], second["heldout_points"]) > 45
    controller = mavevo.load_controller(tmp_path / "cells/fixed/champion.json")
    assert len(controller.genome) == 3 * 8 + 2 * 4
    with pytest.raises(mavevo.InputError, match="cannot start from online evolution"):
        load_study(study | {"treatments": {"back": ["online", "fixed"]}})


def test_a_population_that_has_just_restarted_still_hands_on_its_champion(tmp_path):
    first = {"task": "reach", "energy": 30, "generations": 20, "optimizer": {"patience": 1}}
    stages = {"first": first, "last": first | {"generations": 1}}
    study = {
        "replicates": 1,
        "optimizer": "structural",
        "stages": stages,
        "treatments": {"both": [*stages]},
    }
    (ancestor,), stored = evolved(study, tmp_path)["first.arch10"], mavevo.open_run(tmp_path)
    cell = stored.study.cells["first+last.arch10"]
    (inherited,) = heritage(FlightCourse(cell), 0, stored.cell(cell).ancestry)
    assert ancestor.state["restart/watch"][-1] >= 1
    np.testing.assert_array_equal(inherited[0], ancestor.champions["genome"][-1])


def test_separable_cma_converges_with_a_population_far_larger_than_the_network():
    def compute_cost(weights):
        return ((weights - 3) ** 2).sum(axis=-1)

    state = descend(SeparableCMA(population=512), Layered(3, 0, 3), compute_cost, 100)
    assert compute_cost(state["mean"]) < 1e-12
