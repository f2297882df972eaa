"""The launch file under the real `ros2 launch`."""

import os
import re
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest

import mavevo
from support import has_history, outcome, wait_until

pytestmark = needs_launch = pytest.mark.skipif(
    find_spec("launch_ros") is None,
    reason="`launch` is in no package registry; source a ROS install",
)


def launch(graph, **arguments):
    pairs = [f"{name}:={value}" for name, value in arguments.items()]
    return graph.spawn(
        ["ros2", "launch", "mavevo", "incremental.launch.py", *pairs], cwd=graph.folder
    )


def node_ids(process, name=r"\w+"):
    return [
        int(pid)
        for pid in re.findall(rf"\[{name}-\d+\]: process started with pid \[(\d+)", process.log())
    ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_two_launches_at_once_each_give_the_commands_result(graph, short_study, tmp_path):
    study, expected = short_study
    first = launch(graph, study=study, out="1e3")
    second = launch(graph, study=study, seed=4, evaluators=1, set="replicates=2 title='A title'")
    assert (first.wait(120), second.wait(120)) == (0, 0)
    assert second.log().count("joined") == 1
    assert outcome(tmp_path / "1e3") == expected
    mavevo.run(study, tmp_path / "alone", seed=4, overrides=["replicates=2"])
    assert outcome(tmp_path / "runs" / "study-4") == outcome(tmp_path / "alone")
    assert not any(map(is_running, node_ids(first) + node_ids(second)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"study": "absent.yaml"}, "absent.yaml: No such file"),
        ({"seed": "x"}, "seed: expected a whole number"),
        ({"evaluators": "many"}, "evaluators: expected a whole number"),
        ({"evaluators": 0, "evaluator_timeout": 1}, "no evaluator has answered"),
        ({"record": "perhaps"}, "record: expected true or false"),
        ({"sead": 3}, "did you mean 'seed'"),
        ({"colour": "red"}, "colour: unknown argument"),
        ({"params_file": "own.yaml"}, "own.yaml: No such file"),
    ],
    ids=str,
)
def test_a_failure_makes_the_launch_fail(graph, arguments, message):
    process = launch(graph, **arguments)
    assert process.wait(60) != 0
    assert message in process.log()
    assert not any(map(is_running, node_ids(process)))


@pytest.mark.parametrize("victim", ["ctrl-c", "launch", "manager"])
def test_an_interrupted_launch_leaves_no_node_and_resumes(graph, long_study, tmp_path, victim):
    (study, expected), out = long_study, tmp_path / "out"
    process = launch(graph, study=study, out=out)
    wait_until(lambda: has_history(out))
    if victim == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        os.kill(
            process.pid if victim == "launch" else node_ids(process, "manager")[0], signal.SIGKILL
        )
    assert process.wait(30) != 0
    wait_until(lambda: not any(map(is_running, node_ids(process))), 15)
    assert launch(graph, study=study, out=out).wait(120) == 0
    assert outcome(out) == expected


def test_the_only_evaluator_is_started_again_if_it_dies(graph, long_study, tmp_path):
    (study, expected), out = long_study, tmp_path / "out"
    process = launch(graph, study=study, out=out, evaluators=1)
    wait_until(lambda: has_history(out))
    os.kill(node_ids(process, "evaluator")[0], signal.SIGKILL)
    assert process.wait(120) == 0
    assert outcome(out) == expected


FOREIGN = """
from mavevo_ros.launching import common_arguments, describe

def generate_launch_description():
    def build(launch):
        launch.start_foreign("mavevo_ros", "evaluator", prefix="sh -c 'env > env.txt' --")
    return describe(common_arguments(record=False), build)
"""


@pytest.mark.parametrize("network", ["localhost", "subnet"])
def test_a_node_that_is_not_ours_inherits_no_peers_on_localhost(graph, tmp_path, network):
    (tmp_path / "foreign.launch.py").write_text(FOREIGN)
    peers = {"ROS_STATIC_PEERS": "127.0.0.1", "ROS_DISCOVERY_SERVER": "127.0.0.1:11811"}
    line = ["ros2", "launch", "foreign.launch.py", f"network:={network}"]
    assert graph.spawn(line, cwd=tmp_path, env=os.environ | peers).wait(60) == 0
    seen = (tmp_path / "env.txt").read_text()
    assert ("ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET" in seen) == (network == "subnet")
    assert [name in seen for name in peers] == [network == "subnet"] * 2
