"""The same seed gives the same bits, however the work is done."""

import os
import threading

import numpy as np
import pytest

import mavevo
from mavevo import _core, scheduler
from mavevo.doctor import RELEASED_MODEL
from mavevo.families import model_fingerprints
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import FLIGHT_TASKS, Reach
from mavevo.streams import as_keys
from support import command, outcome, run, save, small_forage, small_study


@pytest.fixture(scope="module", params=[small_study, small_forage], ids=["flight", "forage"])
def study(request):
    return request.param()


@pytest.fixture(scope="module")
def expected(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    run(study, folder, jobs=1)
    return outcome(folder)


def test_the_model_is_the_released_one():
    assert model_fingerprints() == RELEASED_MODEL


@pytest.mark.parametrize("name", FLIGHT_TASKS)
@pytest.mark.parametrize("number", ARCHITECTURES)
def test_instruction_sets_and_threads_agree(name, number):
    task, architecture = FLIGHT_TASKS[name](energy=250, goal_radius=600), ARCHITECTURES[number]
    shape = 3, 50, architecture.network(task).size
    genomes = np.random.default_rng(number).uniform(-3, 3, shape).astype(np.float32)
    results = set()
    for instruction_set in _core.instruction_sets():  # ends on the default
        _core.use_instruction_set(instruction_set)
        for threads in 1, 2:
            totals = Simulator(task, architecture, threads).fly(genomes, as_keys([1, 2, 3]), 4)
            results.add(np.array(totals).tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("jobs", [2, 7])
@pytest.mark.slow
def test_a_study_does_not_depend_on_threads(jobs, study, expected, tmp_path):
    run(study, tmp_path, jobs=jobs)
    assert outcome(tmp_path) == expected


@pytest.mark.slow
def test_a_study_does_not_depend_on_where_slices_end(study, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "LONGEST_SLICE", 0)
    run(study, tmp_path, jobs=2)
    assert outcome(tmp_path) == expected


@pytest.mark.parametrize("instruction_set", _core.instruction_sets())
@pytest.mark.slow
def test_the_command_agrees_on_every_instruction_set(instruction_set, study, expected, tmp_path):
    path, out = save(study, tmp_path / "study.yaml"), tmp_path / "out"
    done = command("run", path, "--out", out, env=os.environ | {"MAVEVO_ISA": instruction_set})
    assert done.returncode == 0, done.stderr
    assert mavevo.open_run(out).manifest["versions"][0]["instruction_set"] == instruction_set
    assert outcome(out) == expected


@pytest.mark.slow
def test_seeds_and_replicates_differ(study, expected, tmp_path):
    run(study, tmp_path, seed=4)
    cells = [*outcome(tmp_path)[1].values(), *expected[1].values()]
    histories = [history for replicates in cells for *_, history in replicates]
    assert len(set(histories)) == len(histories)


@pytest.mark.parametrize(("name", "episodes"), [("follow", 50_000), ("forage", 2100)])
def test_evaluation_does_not_depend_on_threads_or_chunks(name, episodes):
    one, two = (mavevo.evaluate(f"bundled:{name}", episodes=episodes, jobs=n) for n in (1, 2))
    assert one | {"seconds": 0} == two | {"seconds": 0}


def test_python_runs_while_the_core_steps():
    circling = np.tile(np.float32([0, 0, 20, 0, 0, -1]), (1, 500, 1))
    simulator = Simulator(Reach(energy=200_000, start_inset=200), ARCHITECTURES[2])
    flying = threading.Thread(target=simulator.fly, args=(circling, as_keys([0]), 1))
    flying.start()
    naps = 0
    while flying.is_alive():
        flying.join(0.001)
        naps += 1
    assert naps > 10
