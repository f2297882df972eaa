"""The structural mutations and the (μ+1) loop."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mavevo
from mavevo import graph
from mavevo.forage.controller import ForageController
from mavevo.forage.evolution import live
from mavevo.forage.simulator import Simulator
from mavevo.forage.task import Forage
from mavevo.optimizers.mu_plus_one import MuPlusOne, OnlineEvolution


def marked(mark):
    genome = graph.blank()
    genome[:, 2] = mark
    return genome


def pairs(genome):
    return {(source, target) for source, target, _ in genome.tolist()}


def as_bytes(loop):
    return {name: array.tobytes() for name, array in loop.state().items()}


def test_a_split_keeps_the_old_weight_in_and_has_1_out():
    (source, neuron, weight_in), (same, target, weight_out) = graph.split_link(
        np.array([[2, 9, -0.3]]), 0.5, 32
    )
    assert (source, weight_in, target, weight_out) == (2, -0.3, 9, 1)
    assert neuron == same >= graph.FIRST_HIDDEN


def test_a_hidden_neuron_goes_with_its_last_link():
    split = graph.split_link(np.array([[2, 9, -0.3]]), 0.5, 32)
    assert len(graph.hidden_neurons(half := graph.delete_link(split, 0))) == 1
    assert graph.hidden_neurons(graph.delete_link(half, 0)) == []


def test_any_absent_link_can_be_added_at_zero_weight():
    added = {tuple(graph.add_link(graph.blank(), choice)[-1]) for choice in np.arange(0, 1, 0.1)}
    assert added == {(8, 8, 0), (8, 9, 0), (9, 8, 0), (9, 9, 0)}


def test_robots_that_never_met_give_the_same_split_the_same_neuron():
    mine = graph.split_link(graph.split_link(marked(0.25), 0, 32), 0.5, 32)
    theirs = graph.split_link(marked(0.75), 0, 32)
    assert set(graph.hidden_neurons(theirs)) < set(graph.hidden_neurons(mine))
    child = graph.crossover(mine, theirs, np.ones(len(mine)))
    assert pairs(child) == pairs(mine)
    assert list(child[-4:, 2]) == [0.75, 1, 0.25, 1]  # their weight into the shared neuron only
    np.testing.assert_array_equal(graph.crossover(mine, theirs, -np.ones(len(mine))), mine)


@pytest.mark.parametrize("weight", [5, -5])
def test_a_founders_weights_beyond_the_limit_are_kept_but_do_not_grow(weight):
    settings = MuPlusOne(structure_rate=0)
    children = [OnlineEvolution(settings, key, 1, [marked(weight)]).genome for key in range(50)]
    sizes = np.array(children)[..., 2] / np.sign(weight)
    assert (sizes.min(), np.median(sizes), sizes.max()) == (pytest.approx(4.8, abs=0.02), 5, 5)


def test_mutation_has_the_papers_rates():
    children = [OnlineEvolution(MuPlusOne(), key).genome for key in range(6000)]
    kinds = Counter((len(child) - 16, len(graph.hidden_neurons(child))) for child in children)
    expected = {(0, 0): 0.6, (-1, 0): 0.4 / 3, (1, 0): 0.4 / 3, (1, 1): 0.4 / 3}
    assert {kind: count / 6000 for kind, count in kinds.items()} == pytest.approx(
        expected, abs=0.02
    )
    weights = np.concatenate([child[:, 2] for child in children if len(child) == 16])
    assert np.mean(weights != 0) == pytest.approx(0.2, abs=0.01)
    np.testing.assert_allclose(
        np.quantile(weights[weights != 0], [0, 0.25, 0.5, 1]), [-0.2, -0.1, 0, 0.2], atol=0.01
    )


@given(st.integers(0, 2**64 - 1), st.integers(0, 400), st.integers(0, 6), st.booleans())
def test_any_chain_of_mutations_gives_a_valid_genome_that_survives_saving(
    tmp_path_factory, key, length, max_hidden, mate
):
    settings = MuPlusOne(population=1, structure_rate=1, mutation_size=0.7, max_hidden=max_hidden)
    loops = [OnlineEvolution(settings, key ^ robot, evaluation_ticks=1) for robot in range(2)]
    for step in range(length):  # each child scores more than the last, so it takes over
        loop, other = loops[step % 2], loops[1 - step % 2]
        if mate:
            loop.receive(*other.ranked()[0])
        loop.feed(step + 1)
    genome = loops[0].genome
    assert len(pairs(genome)) == len(genome)
    assert (genome[:, 1] >= graph.FIRST_OUTPUT).all()
    assert (np.abs(genome[:, 2]) <= 1).all()
    assert len(graph.hidden_neurons(genome)) <= max_hidden
    path = tmp_path_factory.getbasetemp() / "graph.json"
    ForageController(Forage(), genome).save(path)
    assert mavevo.load_controller(path).genome.tobytes() == genome.tobytes()


def loop_with(scores, key=0, **settings):
    genomes = [marked(index / 10) for index in range(len(scores))]
    frozen = {"population": len(scores), "mutation_rate": 0, "structure_rate": 0}
    return OnlineEvolution(MuPlusOne(**frozen | settings), key, 100, genomes, scores)


@pytest.mark.parametrize(("reward", "scores"), [(4, [5, 4, 9]), (3, [5, 3, 9]), (2, [5, 3, 9])])
def test_a_child_replaces_the_worst_only_if_it_is_better(reward, scores):
    loop = loop_with([5, 3, 9])
    child = loop.genome
    assert loop.feed(reward, 100)
    assert loop.scores == scores
    assert (loop.genomes[1] is child) == (reward > 3)


def test_parents_are_drawn_evenly_whatever_their_scores():
    parents = Counter(loop_with([5, 3, 9], key).genome[0, 2] for key in range(3000))
    assert sorted(parents.values()) == pytest.approx([1000] * 3, abs=90)


def test_reevaluation_averages_a_stored_score_and_replaces_a_missing_one():
    for stored, expected in (90, 50), (math.nan, 10):
        loop = loop_with([stored], reevaluation=1, early_stop=1)
        assert [loop.feed(2, 20) for _ in range(5)] == [False] * 4 + [True]  # never stopped early
        assert loop.scores == [expected]


@pytest.mark.parametrize(("rewards", "ticks"), [([3], 20), ([4, 3], 40), ([4, 4, 4, 4, 0], 100)])
def test_a_child_is_stopped_once_its_pace_is_under_half_the_worsts(rewards, ticks):
    loop = loop_with([40, 90], early_stop=0.5)
    assert [loop.feed(reward, 20) for reward in rewards] == [False] * (ticks // 20 - 1) + [True]
    assert loop.scores == [40, 90]


def test_a_received_genome_is_a_parent_of_one_child_only():
    loop = loop_with([5], crossover_rate=1)
    loop.receive(marked(0.9), 1)
    loop.feed(0, 100)
    assert set(loop.genome[:, 2]) == {0, 0.9}
    loop.feed(0, 100)
    assert set(loop.genome[:, 2]) == {0}


@pytest.mark.parametrize(("reach", "passed"), [(0, False), (17, False), (800, True)])
def test_genomes_pass_only_between_robots_in_range(reach, passed):
    simulator = Simulator(Forage(robots=2, ticks=100))
    team = [
        loop_with([50], crossover_rate=1),
        OnlineEvolution(MuPlusOne(), 1, 100, [marked(0.9)], [50]),
    ]
    live(simulator, simulator.new_worlds([0], hidden=32), [team], reach)
    assert (0.9 in team[0].genome[:, 2]) == passed


@pytest.mark.parametrize(("reward", "ticks"), [(math.nan, 1), (1, 0), (1, 101)])
def test_a_bad_feed_is_refused_and_changes_nothing(reward, ticks):
    loop = loop_with([5])
    before = as_bytes(loop)
    with pytest.raises(ValueError, match="finite reward for 1 to 100 ticks"):
        loop.feed(reward, ticks)
    assert as_bytes(loop) == before


def test_feeding_one_tick_at_a_time_with_restarts_equals_the_batched_loop():
    task, settings = (
        Forage(ticks=400, speed=2),
        MuPlusOne(population=2, reevaluation=0.2, early_stop=0.9, early_stop_checks=3),
    )
    simulator = Simulator(task)
    batched, single = (OnlineEvolution(settings, 5, task.ticks) for _ in range(2))
    worlds = simulator.new_worlds([0], hidden=32)
    for _ in range(30):
        live(simulator, worlds, [[batched]], 0)
    worlds = simulator.new_worlds([0], hidden=32)
    for tick in range(30 * task.ticks):
        if single.feed(int(simulator.run(worlds, [single.genome], 1)[0])):
            worlds.activity[:] = 0
        if tick % 77 == 0:
            single = OnlineEvolution.restore(settings, 5, task.ticks, single.state())
    assert single.evaluations > 30
    assert as_bytes(single) == as_bytes(batched)
