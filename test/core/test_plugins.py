"""Plug-ins and Gymnasium environments: their settings, their faults, and when they are imported."""

import json
import shutil
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import mavevo
from mavevo import InputError, RunError
from mavevo.analysis.findings import Findings
from mavevo.gym.actions import actor
from mavevo.studies.loading import load_study
from support import ROOT, evolved, run, save

PLUGIN = """
from __future__ import annotations

from dataclasses import dataclass

import gymnasium
import numpy as np

from mavevo.gym.task import GymTask
from mavevo.optimizers.paper_ga import PaperGA
from mavevo.settings import setting


class Line(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-9, 9, (2,), float)

    def __init__(self, last="0", Info=None):
        self.last, self.info = float(last), Info or {}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.step_count = 0
        return np.zeros(2), {}

    def step(self, action):
        self.step_count += 1
        return np.array([0, self.last]), -2.0, self.step_count == 2, False, dict(self.info)


gymnasium.register("LabLine-v0", Line, disable_env_checker=True)


@dataclass(frozen=True)
class Dock(GymTask):
    name = "dock"
    map_file: str = setting("", "A path")
    mode: str = setting("Slow", "A choice", enum=["Slow", "Fast"])
    tolerance: float = setting(0.3, "A distance")
    count: int = setting(1, "A count")

    def make(self):
        return Line()


@dataclass(frozen=True)
class Logged(PaperGA):
    name = "logged"
    log_file: str = setting("", "A path")
"""
ENTRY_POINTS = (
    "[mavevo.tasks]\ndock = lab_plugin:Dock\n[mavevo.optimizers]\nlogged = lab_plugin:Logged"
)
ENV = "lab_plugin:LabLine-v0"


@pytest.fixture(autouse=True)
def _install_plugin(tmp_path, monkeypatch):
    (metadata := tmp_path / "site/lab-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: lab\nVersion: 1")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "site/lab_plugin.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path / "site")
    yield
    unload_plugin()


def unload_plugin():
    sys.modules.pop("lab_plugin", None)
    gymnasium.registry.pop("LabLine-v0", None)


def build_study(**stage):
    return {"replicates": 2, "stages": {"gym": {"env": ENV, "generations": 2, **stage}}}


def edit_json(path, edit_document):
    document = json.loads(path.read_text())
    edit_document(document)
    return save(document, path)


def test_plugin_text_settings_keep_their_case(tmp_path):
    stage = {
        "Map_File": "Maps/A.pgm",
        "mode": "FAST",
        "tolerance": "1/4",
        "count": 2.0,
        "generations": 1,
    }
    study = {
        "replicates": 1,
        "optimizer": {"name": "Logged", "log_file": "Out.txt"},
        "stages": {"Dock": stage},
    }
    evolved(save(study, tmp_path / "study.yaml"), tmp_path / "run")
    stored = load_study(tmp_path / "run/study.yaml").stages["dock"]
    task = mavevo.load_controller(tmp_path / "run/cells/dock").task
    assert (task.map_file, task.mode, task.tolerance, task.count) == ("Maps/A.pgm", "Fast", 0.25, 2)
    assert (stored.task, stored.optimizer.log_file) == (task, "Out.txt")
    for overrides in ["stages.*.map_file=B.pgm"], {"stages.*.map_file": "B.pgm"}:
        assert load_study(study, overrides).stages["dock"].task.map_file == "B.pgm"
    assert mavevo.evaluation.retarget(task, None, ["map_file=C.pgm"]).map_file == "C.pgm"


def test_env_option_override_keeps_its_case():
    study = load_study(build_study(), ["Stages.gym.env_options.Info={Key: Value}"])
    assert study.stages["gym"].task.env_options.values == {"Info": {"Key": "Value"}}


@pytest.mark.parametrize("value", ["nan", "inf"])
def test_non_finite_observation_stops_run(value, tmp_path):
    with pytest.raises(RunError, match=f"LabLine-v0: observation_1 is {value} after 1 steps"):
        evolved(build_study(env_options={"last": value}), tmp_path / "run")


@pytest.mark.parametrize(
    ("dtype", "bound"),
    [
        (np.float32, np.finfo(np.float32).max),
        (np.float64, np.finfo(np.float32).max),
        (np.float64, np.finfo(np.float64).max),
        (np.float16, np.finfo(np.float16).max),
        (np.int32, np.iinfo(np.int32).max),
    ],
)
def test_largest_value_of_type_means_unbounded(dtype, bound):
    space = spaces.Box(
        np.array([-bound, 0, 0], dtype), np.array([bound, bound, 8], dtype), dtype=dtype
    )
    assert actor(space)(np.array([-3.0, 2, 0])).tolist() == [-3, 2, 4]


def test_success_is_not_reported_without_criterion(tmp_path):
    stages = {name: {"task": "gym", "env": ENV, "generations": 1} for name in "ab"}
    study = {"replicates": 2, "stages": stages, "treatments": {"a": ["a"], "b": ["b"]}}
    summary = run(study | {"comparisons": [["a", "b"]]}, tmp_path / "run")
    cell, (comparison,) = summary["cells"][0], summary["comparisons"]
    assert (cell["heldout_success"], cell["mean_success"], cell["validation_reward"]) == (
        None,
        None,
        -4,
    )
    assert "mean reward of -4" in summary["answer"]
    assert "%" not in summary["answer"]
    assert (comparison["fair"], "set stages.a.goal" in comparison["obstacle"]) == (None, True)
    result = mavevo.evaluate(tmp_path / "run", episodes=3)
    assert (result["success"], result["fitness"]) == (None, -4)
    assert mavevo.evaluate(tmp_path / "run", episodes=3, overrides=["goal=-3"])["success"] == 0


@pytest.mark.parametrize(
    ("stage", "expected"),
    [({"goal": 0}, "0.0%"), ({"env_options": {"Info": {"is_success": True}}}, "100.0%")],
)
def test_success_is_reported_with_criterion(stage, expected, tmp_path):
    evolved(build_study(**stage), tmp_path / "run")
    assert f"succeed in {expected}" in Findings.of(mavevo.open_run(tmp_path / "run")).answer


def test_opening_stored_data_imports_no_module(tmp_path):
    directory = shutil.copytree(ROOT / "test/stored/0.2.0/gym", tmp_path / "run")
    edit_json(directory / "best.json", lambda document: document["task"].update(env=ENV))
    edit_json(
        directory / "run.json", lambda d: d["study"]["stages"]["last"].update(env=ENV, goal=1e30)
    )
    assert mavevo.load_controller(directory).task.env == ENV
    mavevo.export(directory, "c", tmp_path / "out.c")
    mavevo.export(directory, "csv", tmp_path / "out.csv")
    mavevo.report(directory)
    edit_json(directory / "run.json", lambda d: d["study"]["stages"]["last"].pop("inputs"))
    mavevo.open_run(directory)
    with pytest.raises(InputError, match="is a gym run"):
        mavevo.evolve("reach", tmp_path / "heir", start_from=directory)
    assert "lab_plugin" not in sys.modules


@pytest.mark.parametrize("task", [{"env": ENV}, {"env_options": {"env_id": ENV}}])
def test_evaluation_refuses_untrusted_module(task, tmp_path):
    path = shutil.copy(ROOT / "test/stored/0.2.0/gym/best.json", tmp_path / "best.json")
    edit_json(path, lambda document: document["task"].update(task))
    with pytest.raises(InputError, match=r"best\.json: task\.env: .*--trust-module lab_plugin"):
        mavevo.evaluate(path)
    assert "lab_plugin" not in sys.modules


@pytest.mark.parametrize(
    "options", [{"trusted_modules": ["lab_plugin"]}, {"overrides": [f"env={ENV}"]}]
)
def test_evaluation_imports_module_that_user_names(options, tmp_path):
    evolved(build_study(), tmp_path / "run")
    unload_plugin()
    assert mavevo.evaluate(tmp_path / "run/cells/gym", episodes=1, **options)["fitness"] == -4


def test_missing_module_is_an_input_error():
    with pytest.raises(InputError, match="No module named 'lab_absent'"):
        mavevo.evaluate(ROOT / "test/stored/0.2.0/gym", overrides=["env=lab_absent:X", "goal=1"])


def test_stored_task_name_is_never_an_import_path(tmp_path):
    path = shutil.copy(ROOT / "test/stored/0.2.0/gym/best.json", tmp_path / "best.json")
    edit_json(path, lambda document: document["task"].update(name="lab_plugin:Dock"))
    with pytest.raises(InputError, match=r"task\.name: 'lab_plugin:dock' is not known"):
        mavevo.load_controller(path)
    assert "lab_plugin" not in sys.modules
