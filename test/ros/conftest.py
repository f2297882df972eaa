import gc
import os
from contextlib import closing, contextmanager

import pytest

from mavevo_ros.network import configure_network
from node_graph import Graph
from support import outcome, run, save, small_study

os.environ.pop("MAVEVO_NETWORK", None)
configure_network(os.environ)
# Each worker of each stack has its own domain, because they run at the same time.
_WORKER_INDEX = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 10
_FIRST_DOMAIN = 90 if os.environ.get("MAVEVO_STACK") == "jazzy" else 80
os.environ["ROS_DOMAIN_ID"] = str(_FIRST_DOMAIN + _WORKER_INDEX)


@contextmanager
def open_graph(directory, parent=""):
    with closing(Graph(directory, parent)) as graph:
        if os.environ.get("MAVEVO_BYSTANDERS"):
            graph.start_bystanders()
        yield graph


@pytest.fixture(scope="session", autouse=True)
def _logs(tmp_path_factory):
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("logs"))


@pytest.fixture(scope="session", autouse=True)
def _freeze_imported_objects():
    """A full garbage collection would pause the sensors that the test process publishes."""
    gc.freeze()


@pytest.fixture
def graph(tmp_path):
    with open_graph(tmp_path) as graph:
        yield graph


@pytest.fixture
def sim_graph(tmp_path):
    with open_graph(tmp_path, "/sim") as graph:
        yield graph


@pytest.fixture(scope="class")
def shared_graph(tmp_path_factory):
    with open_graph(tmp_path_factory.mktemp("graph")) as graph:
        yield graph


def solved(folder, study):
    """A study's file, and its outcome on in-process threads."""
    path = save(study, folder / "study.yaml")
    run(path, folder / "out")
    return path, outcome(folder / "out")


@pytest.fixture(scope="session")
def short_study(tmp_path_factory):
    return solved(tmp_path_factory.mktemp("short"), small_study())


@pytest.fixture(scope="session")
def long_study(tmp_path_factory):
    stages = {"reach": {"generations": 600}, "follow": {"generations": 1000}}
    study = {
        "replicates": 4,
        "optimizer": "paper",
        "stages": stages,
        "treatments": {"a": ["follow"], "b": ["reach", "follow"]},
    }
    return solved(tmp_path_factory.mktemp("long"), study)
