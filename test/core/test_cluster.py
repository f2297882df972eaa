"""Studies on a real Ray cluster of two nodes, on loopback."""

import os
import signal
import subprocess

import pytest

from ray_nodes import two_nodes
from support import MAVEVO, command, has_history, outcome, run, save, wait_until

pytestmark = pytest.mark.slow

# It notes each process that runs it, and removes its own file, which no worker may need.
CODE = """
import os, pathlib, time

def fitness(episodes):
    if folder := os.environ.get("WORKERS"):
        pathlib.Path(folder, str(os.getpid())).touch()
        time.sleep(0.01)
    return episodes.nearness
"""


def test_a_run_that_is_terminated_then_loses_a_worker_and_a_node_gives_the_local_result(tmp_path):
    (tmp_path / "own.py").write_text(CODE)
    stage = {
        "task": "reach",
        "generations": 150,
        "energy": 300,
        "fitness": {"function": "own.py:fitness"},
    }
    study = {
        "replicates": 4,
        "stages": {"a": stage, "b": stage},
        "treatments": {"both": ["a", "b"]},
    }
    study, workers = save(study, tmp_path / "study.yaml"), tmp_path / "workers"
    run(study, tmp_path / "local")
    workers.mkdir()
    with two_nodes({"WORKERS": str(workers)}) as (environment, second_node):
        line = [*MAVEVO, "run", study, "--out", tmp_path / "ray", "--backend", "ray"]
        with subprocess.Popen(line, env=environment, stderr=subprocess.PIPE, text=True) as driver:
            wait_until(lambda: has_history(tmp_path / "ray"))
            driver.terminate()
            assert "the same command resumes" in driver.communicate(timeout=20)[1]
        assert driver.returncode == 1
        assert list(tmp_path.glob("ray/cells/*/checkpoint-*"))
        stopped = {*workers.iterdir()}

        def working():
            return list({*workers.iterdir()} - stopped)

        with subprocess.Popen(line, env=environment) as driver:
            wait_until(lambda: len(working()) >= 2)
            (tmp_path / "own.py").unlink()
            os.kill(int(working()[0].name), signal.SIGKILL)
            wait_until(lambda: len(working()) >= 3)
            assert driver.poll() is None
            os.kill(second_node, signal.SIGKILL)
            assert driver.wait(120) == 0
    assert outcome(tmp_path / "ray") == outcome(tmp_path / "local")


def test_without_a_cluster_nothing_is_started_or_written(tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "RAY_ADDRESS"}
    refused = command(
        "evolve", "reach", "--out", tmp_path / "out", "--backend", "ray", env=environment
    )
    assert (refused.returncode, "RAY_ADDRESS: set it" in refused.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
