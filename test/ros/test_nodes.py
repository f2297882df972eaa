"""The manager and evaluators as real processes on real rclpy."""

import json
import re
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest
from action_msgs.msg import GoalStatus
from mavevo_msgs.action import RunStudy
from mavevo_msgs.msg import Champion, Progress
from rclpy.action import ActionClient

import mavevo
from mavevo_ros import qos
from support import has_history, outcome, run, save, small_forage, wait_until


def altered(change):
    """Runs a node's script in a Python whose mavevo has been changed."""
    script = f"import runpy, sys, mavevo.evolution, mavevo.families; {change}; del sys.argv[0]"
    return [sys.executable, "-c", f"{script}; runpy.run_path(sys.argv[0])"]


def action(graph):
    client = ActionClient(graph.node, RunStudy, "run_study")
    assert client.wait_for_server(30)
    return client


@pytest.mark.jazzy
def test_a_goal_gives_the_commands_result_with_progress_and_champions(graph, short_study, tmp_path):
    (study, expected), out = short_study, tmp_path / "out"
    progress, feedback, champions = [], [], []
    graph.node.create_subscription(Progress, "progress", progress.append, qos.LATEST)
    graph.node.create_subscription(Champion, "champions", champions.append, qos.EVENTS)
    for executable in "manager", "evaluator", "evaluator":
        graph.start(executable)
    goal = RunStudy.Goal(study=str(study), out=str(out))
    handle = graph.result(action(graph).send_goal_async(goal, feedback.append))
    answer = graph.result(handle.get_result_async())

    assert (answer.status, answer.result.exit_status) == (GoalStatus.STATUS_SUCCEEDED, 0)
    assert json.loads(answer.result.summary)["cells"] == expected[0]["cells"]
    assert outcome(out) == expected
    graph.spin_until(lambda: feedback and progress and progress[-1].fraction == 1)
    assert (progress[-1].cells_done, progress[-1].steps) == (4, expected[0]["steps"])
    stored = {name: json.loads(content) for name, content in expected[2].items()}
    graph.spin_until(lambda: {c.cell: json.loads(c.controller) for c in champions} == stored)


def test_a_study_is_cancelled_and_resumed_and_bad_goals_do_no_harm(graph, long_study, tmp_path):
    (study, expected), out = long_study, tmp_path / "out"
    manager = graph.start("manager")
    graph.start("evaluator")
    client, goal = action(graph), RunStudy.Goal(study=str(study), out=str(out))

    bad = RunStudy.Goal(study=str(study), out=str(out), overrides=["replicats=1"])
    answer = graph.result(graph.result(client.send_goal_async(bad)).get_result_async())
    assert (answer.status, answer.result.exit_status) == (GoalStatus.STATUS_ABORTED, 2)
    assert "did you mean 'replicates'" in answer.result.message

    handle = graph.result(client.send_goal_async(goal))
    wait_until(lambda: has_history(out))
    assert not graph.result(client.send_goal_async(goal)).accepted
    graph.result(handle.cancel_goal_async())
    assert graph.result(handle.get_result_async()).status == GoalStatus.STATUS_CANCELED
    assert not mavevo.report(out)["finished"]

    answer = graph.result(graph.result(client.send_goal_async(goal)).get_result_async())
    assert answer.status == GoalStatus.STATUS_SUCCEEDED
    assert outcome(out) == expected
    manager.send_signal(signal.SIGINT)
    assert manager.wait(10) == 0


def test_evaluators_that_die_hang_wake_or_join_change_nothing(graph, long_study, tmp_path):
    (study, expected), out = long_study, tmp_path / "out"
    dying, hanging = graph.start("evaluator"), graph.start("evaluator")
    manager = graph.start("manager", study=study, out=out)
    wait_until(lambda: manager.log().count("joined") == 2 and has_history(out))
    dying.kill()
    hanging.send_signal(signal.SIGSTOP)
    wait_until(lambda: manager.log().count("is silent") == 2)
    assert manager.poll() is None
    graph.start("evaluator", threads=2)
    wait_until(lambda: any(out.glob("cells/*/champion.json")))
    hanging.send_signal(signal.SIGCONT)  # its answer is now stale
    assert manager.wait(120) == 0
    assert outcome(out) == expected


def test_an_evaluator_with_another_core_is_refused(graph, short_study, tmp_path):
    (study, expected), out = short_study, tmp_path / "out"
    stranger = graph.start("evaluator", altered("mavevo.families.__version__ = '9.9.9'"))
    manager = graph.start("manager", study=study, out=out)
    assert stranger.wait(60) == 2
    assert "refused: the manager has core" in stranger.log()
    assert "is refused: its core is 9.9.9" in manager.log()
    assert not has_history(out)
    graph.start("evaluator")
    assert manager.wait(60) == 0
    assert outcome(out) == expected


def test_an_evaluator_that_keeps_failing_is_worked_around(graph, short_study, tmp_path):
    (study, expected), out = short_study, tmp_path / "out"
    graph.start("evaluator", altered("mavevo.evolution.advance = lambda *_: 1 / 0"))
    manager = graph.start("manager", study=study, out=out)
    wait_until(lambda: "ZeroDivisionError" in manager.log())
    graph.start("evaluator")
    assert manager.wait(120) == 0
    assert outcome(out) == expected


def test_loaded_libraries_are_never_listed_beside_another_thread(graph, tmp_path):
    """Ubuntu's threadpoolctl would deadlock with one that imports."""
    study = {"replicates": 1, "optimizer": "cma", "stages": {"reach": {"generations": 2}}}
    spy = "lambda *_: print('listed among', threading.active_count(), flush=True)"
    prefix = altered(f"import threading, threadpoolctl; threadpoolctl.threadpool_limits = {spy}")
    options = {"study": save(study, tmp_path / "study.yaml"), "out": tmp_path / "out"}
    nodes = graph.start("evaluator", prefix), graph.start("manager", prefix, **options)
    wait_until(lambda: has_history(tmp_path / "out"))
    assert [re.findall(r"listed among (\d+)", node.log()) for node in nodes] == [["1"]] * 2


def test_with_no_evaluator_the_study_fails_and_the_command_can_finish_it(
    graph, short_study, tmp_path
):
    (study, expected), out = short_study, tmp_path / "out"
    manager = graph.start("manager", study=study, out=out, evaluator_timeout=1)
    assert manager.wait(60) == 1
    assert "no evaluator has answered for 1 s" in manager.log()
    run(study, out)
    assert outcome(out) == expected


def test_two_managers_that_share_evaluators_do_not_mix(graph, short_study, tmp_path):
    study, expected = short_study
    managers = [graph.start("manager", study=study, out=tmp_path / "3")]
    wait_until(lambda: (tmp_path / "3" / "run.json").exists())
    managers.append(graph.start("manager", study=study, out=tmp_path / "4", set="seed=4"))
    wait_until(lambda: (tmp_path / "4" / "run.json").exists())
    graph.start("evaluator")
    assert [manager.wait(60) for manager in managers] == [0, 0]
    run(study, tmp_path / "alone", seed=4)
    assert outcome(tmp_path / "3") == expected
    assert outcome(tmp_path / "4") == outcome(tmp_path / "alone")


def test_foraging_runs_on_the_same_nodes(graph, tmp_path):
    study, champions = save(small_forage(), tmp_path / "study.yaml"), []
    graph.node.create_subscription(Champion, "champions", champions.append, qos.EVENTS)
    for executable in "manager", "evaluator", "evaluator":
        graph.start(executable)
    goal = RunStudy.Goal(study=str(study), out=str(tmp_path / "a"))
    graph.result(graph.result(action(graph).send_goal_async(goal)).get_result_async())
    run(study, tmp_path / "b")
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")
    graph.spin_until(lambda: len({champion.cell for champion in champions}) == 4)
    assert json.loads(champions[-1].controller)["network"]["kind"] == "graph"


def test_large_populations_cross_the_wire(graph, short_study, tmp_path):
    overrides = [
        "architectures=11",
        "replicates=1",
        "optimizer.population=3000",
        "stages.*.generations=2",
    ]
    graph.start("evaluator")
    manager = graph.start(
        "manager", study=short_study[0], out=tmp_path / "a", set=" ".join(overrides)
    )
    run(short_study[0], tmp_path / "b", overrides=overrides)
    assert manager.wait(120) == 0
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")


def test_nodes_stop_when_their_owner_is_gone(graph, short_study, tmp_path):
    manager = graph.start("manager", study=short_study[0], out=tmp_path / "out", owner_pid=1)
    assert (graph.start("evaluator", owner_pid=1).wait(30), manager.wait(30)) == (0, 1)


@pytest.mark.parametrize(
    ("executable", "parameters", "message"),
    [
        ("evaluator", {"threads": 0}, "parameter threads: 0 is less than"),
        ("evaluator", {"thread": 2}, "did you mean 'threads'"),
        ("manager", {"study": "absent.yaml", "out": "x"}, "absent.yaml: No such file"),
        ("manager", {"study": "bundled:paper"}, "needs both"),
    ],
)
def test_bad_parameters_exit_with_2(graph, executable, parameters, message):
    process = graph.start(executable, **parameters)
    assert process.wait(30) == 2
    assert message in process.log()


def test_a_node_sets_its_own_discovery_range(graph, short_study, tmp_path):
    """Left at OFF, the two would never find each other."""
    off = ["env", "ROS_AUTOMATIC_DISCOVERY_RANGE=OFF"]
    graph.start("evaluator", off)
    assert graph.start("manager", off, study=short_study[0], out=tmp_path / "out").wait(60) == 0


@pytest.mark.parametrize("trusted", ["studies", "elsewhere"])
def test_an_evaluator_runs_a_studys_code_only_from_its_code_folder(graph, tmp_path, trusted):
    (folder := tmp_path / "studies").mkdir()
    code = f"open({str(tmp_path / 'ran')!r}, 'w').close()\ndef own(e):\n    return e.nearness\n"
    (folder / "own.py").write_text(code)
    stage = {"generations": 3, "fitness": {"function": "own.py:own"}}
    study = save(
        {"replicates": 1, "architectures": 2, "stages": {"reach": stage}}, folder / "study.yaml"
    )
    graph.start("evaluator", code_folder=tmp_path / trusted)
    manager, allowed = (
        graph.start("manager", study=study, out=tmp_path / "out"),
        trusted == "studies",
    )
    assert (manager.wait(60) == 0, (tmp_path / "ran").exists()) == (allowed, allowed)
    assert allowed or "not in this evaluator's code_folder" in manager.log()


def test_evaluator_refuses_untrusted_env_module(graph, tmp_path):
    # With these keys the manager does not create the environment.
    stage = {"env": "lab_env:Line-v0", "inputs": 1, "outputs": 1, "goal": 1}
    study = save({"replicates": 1, "stages": {"gym": stage}}, tmp_path / "study.yaml")
    graph.start("evaluator", trusted_modules="other_env")
    manager = graph.start("manager", study=study, out=tmp_path / "out")
    assert manager.wait(60) == 1
    assert "lab_env is not in this evaluator's trusted_modules" in manager.log()


def test_evolver_keeps_foreign_best_controller(graph, tmp_path):
    (tmp_path / "best.json").write_text("mine")
    evolver = graph.start("evolver", vehicle="turtlebot4", folder=tmp_path)
    assert evolver.wait(30) == 2
    assert "no population.npz" in evolver.log()
    assert (tmp_path / "best.json").read_text() == "mine"


@pytest.mark.jazzy
def test_core_refuses_numpy_2_only_if_built_with_pybind11_2_11():
    script = "import numpy; numpy.__version__ = '2.0.0'; import mavevo._core"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    is_old_pybind11 = version("pybind11").startswith("2.11.")
    assert ("misreads NumPy 2's arrays" in done.stderr) == is_old_pybind11
