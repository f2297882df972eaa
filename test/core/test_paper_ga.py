import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import Reach, Rendezvous
from mavevo.layered import Layered
from mavevo.optimizers.paper_ga import PaperGA
from mavevo.reporting.flight_paper import follows_paper, paper_row
from mavevo.streams import as_keys
from mavevo.studies.loading import load_study
from support import run


def one_generation(optimizer, weights=2000):
    state = optimizer.start(as_keys([1]), Layered(weights - 1, 0, 1))
    fitness = np.arange(float(optimizer.population))[None]  # the last genome is the best
    return optimizer.ask(state)[0], optimizer.ask(optimizer.tell(state, fitness, as_keys([2])))[0]


def test_five_parents_give_a_copy_and_four_mutants_each_and_five_strangers_join():
    before, after = one_generation(PaperGA())
    parents = before[:-6:-1]
    np.testing.assert_array_equal(after[:5], parents)
    moves = after[5:25] - np.tile(parents, (4, 1))
    moved = moves[moves != 0]
    assert len(moved) / moves.size == pytest.approx(0.1, abs=0.005)
    np.testing.assert_allclose(
        np.quantile(moved, [0, 0.25, 0.5, 0.75, 1]), np.linspace(-0.05, 0.05, 5), atol=0.002
    )
    for fresh in before, after[25:]:
        np.testing.assert_allclose(
            np.quantile(fresh, [0, 0.25, 0.5, 1]), [-10, -5, 0, 10], atol=0.3
        )
    assert np.abs(after[25:, None] - before).mean(axis=-1).min() > 5


def test_with_one_elite_only_the_best_survives_unchanged():
    before, after = one_generation(PaperGA(elites=1))
    assert [tuple(pair) for pair in np.argwhere((after[:, None] == before).all(axis=-1))] == [
        (0, 29)
    ]


@given(st.integers(1, 6), st.integers(0, 6), st.integers(0, 6), st.integers(0, 6), st.floats(0, 1))
def test_any_settings_keep_the_population_whole_and_bounded(
    parents, elites, immigrants, spare, rate
):
    optimizer = PaperGA(
        population=parents + immigrants + spare,
        parents=parents,
        elites=min(elites, parents),
        immigrants=immigrants,
        mutation_rate=rate,
        mutation_size=50,
        weight_limit=12,
    )
    before, after = one_generation(optimizer, weights=20)
    assert after.shape == before.shape
    assert np.abs(after).max() <= 12


def test_inherited_weights_beyond_the_limit_are_kept_but_do_not_grow():
    optimizer, inherited = PaperGA(immigrants=0), np.tile(np.float32([300, -300]), (1, 1, 50))
    state = optimizer.start(as_keys([1]), Layered(99, 0, 1), inherited)
    after = optimizer.ask(optimizer.tell(state, np.zeros((1, 30)), as_keys([2])))
    assert (after[:, :5] == inherited).all()
    assert (np.abs(after).min(), np.abs(after).max()) == (pytest.approx(299.95, abs=0.01), 300)


@pytest.mark.parametrize("architecture", ARCHITECTURES.values())
def test_new_inputs_join_at_zero_weight_and_change_no_output(architecture):
    rng = np.random.default_rng(0)
    solo = rng.uniform(-1, 1, architecture.network(Reach()).size).astype(np.float32)
    team = architecture.network(Rendezvous()).adopt(solo, architecture.network(Reach()))
    inputs = rng.uniform(-1, 1, (20, len(architecture.inputs(Rendezvous()))))
    np.testing.assert_array_equal(
        Simulator(Rendezvous(), architecture).think(team, inputs),
        Simulator(Reach(), architecture).think(solo, inputs[:, :-2]),
    )
    back = architecture.network(Reach()).adopt(team, architecture.network(Rendezvous()))
    np.testing.assert_array_equal(back, solo)


@pytest.mark.slow
def test_yaw_only_reach_reproduces_table_two(tmp_path):
    study = {"architectures": [1, 8], "optimizer": "paper", "stages": {"reach": {}}}
    for found, cell in zip(
        run(study, tmp_path)["cells"], load_study(study).cells.values(), strict=True
    ):
        assert follows_paper(cell)
        paper = paper_row(cell).measures
        assert found["mean_success"] == pytest.approx(paper["mean_success"], abs=0.04)
        assert found["mean_fitness"] == pytest.approx(paper["mean_fitness"], rel=0.05)
        assert found["max_fitness"] == pytest.approx(paper["max_fitness"], rel=0.05)
