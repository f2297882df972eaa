"""A run resumes wherever its project is, and only under the rules that it began with."""

import json
import shutil
import sys
from dataclasses import replace

import pytest

import mavevo
from mavevo import InputError, families
from mavevo.flight import fingerprint
from mavevo.storage import compatibility
from mavevo.user_modules import hash_modules
from support import ROOT, evolved, run, save, snapshot

STORED = ROOT / "test/stored/0.3.0"


def build_study(generations=1, task="reach", **stage):
    stages = {"last": {"task": task, "generations": generations, "energy": 20, **stage}}
    return {"replicates": 2, "architectures": 4, "optimizer": "paper", "stages": stages}


def change_rule(monkeypatch, rule):
    hash_rule = families.hash_rule
    monkeypatch.setattr(families, "hash_rule", lambda r: "other" if r == rule else hash_rule(r))


def test_rules_are_the_released_ones():
    rules = families.hash_rules("flight") | families.hash_rules("forage")
    del rules["command_terms"]  # 0.3.0 had none
    assert rules == compatibility.LEGACY_RULES


@pytest.mark.parametrize(
    ("rule", "key"),
    [
        *(("disturbances", key) for key in ("wind", "lag", "delay", "noise", "heading_noise")),
        *(("disturbances", key) for key in ("bank_limit", "pitch_limit", "climb_limit")),
        ("guard", "max_pitch"),
        ("guard", "reaction"),
        ("team_guard", "separation"),
        ("terms", "pitch_spread"),
    ],
)
def test_rule_hash_depends_on_setting(rule, key, monkeypatch):
    expected = fingerprint.hash_rule(rule)
    tasks = [replace(t, **{key: 0.9 * getattr(t, key)}) for t in fingerprint._RULE_TASKS[rule]]
    monkeypatch.setitem(fingerprint._RULE_TASKS, rule, tasks)
    assert fingerprint.hash_rule.__wrapped__(rule) != expected


@pytest.mark.parametrize(
    ("rule", "stage"),
    [
        ("guard", {"guarded": True}),
        ("team_guard", {"task": "rendezvous", "guarded": True}),
        ("disturbances", {"practice": {"wind": 0.1}}),
        ("disturbances", {"curriculum": {"start": {"noise": 2}}}),
    ],
)
def test_changed_rule_stops_only_runs_that_use_it(rule, stage, tmp_path, monkeypatch):
    evolved(build_study(**stage), tmp_path / "uses")
    evolved(build_study(), tmp_path / "plain")
    version, before = families.core_version(), snapshot(tmp_path / "uses")
    change_rule(monkeypatch, rule)
    with pytest.raises(InputError, match=f"under the {rule} rule .* computes other"):
        evolved(build_study(2, **stage), tmp_path / "uses")
    assert snapshot(tmp_path / "uses") == before
    assert evolved(build_study(2), tmp_path / "plain")["last.arch4"][0].generation == 2
    assert families.core_version() != version


def test_changed_rule_stops_run_of_earlier_release(tmp_path, monkeypatch):
    directory = shutil.copytree(STORED / "guarded", tmp_path / "run")
    change_rule(monkeypatch, "guard")
    with pytest.raises(InputError, match="under the guard rule"):
        evolved(directory / "study.yaml", directory)


def test_run_of_earlier_release_resumes_without_its_unused_setting(tmp_path):
    directory = shutil.copytree(STORED / "guarded", tmp_path / "run")
    study = json.loads((directory / "run.json").read_text())["study"]
    assert study["stages"]["last"].pop("max_pitch") == 30
    study["stages"]["last"]["generations"] = 4
    assert evolved(study, directory)["first+last.arch4"][0].generation == 4


def test_moved_unfinished_run_of_earlier_release_equals_fresh_run(tmp_path):
    project = shutil.copytree(STORED / "project", tmp_path / "moved")
    shutil.copytree(STORED / "guarded", project / "guarded")
    assert 0 < len(mavevo.open_run(project / "unfinished").history("last.arch4")) < 6
    resumed, fresh = (
        [
            (r.state["genomes"].tobytes(), r.champions.tobytes(), r.history.tobytes())
            for r in evolved(project / "heir.yaml", project / name)["last.arch4"]
        ]
        for name in ("unfinished", "fresh")
    )
    assert resumed == fresh


def test_moved_project_resumes_and_stores_no_absolute_path(tmp_path):
    (project := tmp_path / "first-location").mkdir()
    shutil.copy(STORED / "project/mine.py", project)
    evolved(build_study(), project / "source")
    study = build_study(fitness={"function": "mine.py:reward_nearness"}) | {"start_from": "source"}
    run(save(study, project / "heir.yaml"), project / "runs/heir")
    assert not [p for p, (content, _) in snapshot(project).items() if b"first-location" in content]

    project = project.rename(tmp_path / "second-location")
    for generations, file in (2, "heir.yaml"), (3, "runs/heir/study.yaml"):
        overrides = {"stages.last.generations": generations}
        summary = run(project / file, project / "runs/heir", overrides=overrides)
        assert summary["cells"][0]["generations"] == generations
    evolved(build_study() | {"seed": 2}, project / "other")
    with pytest.raises(InputError, match=r"start_from was .*, which has other genomes"):
        run(
            project / "runs/heir/study.yaml",
            project / "runs/heir",
            overrides={"start_from": project / "other"},
        )


@pytest.mark.parametrize("file", ["lab_rules/__init__.py", "lab_rules/scale.py", "lab_units.py"])
def test_changed_imported_module_stops_resume(file, tmp_path, monkeypatch):
    sources = {
        "mine.py": "def score(e):\n    import lab_rules\n    return lab_rules.K * e.steps",
        "lab_rules/__init__.py": "from .scale import K",
        "lab_rules/scale.py": "import importlib\nK = importlib.import_module('lab_units').K",
        "lab_rules/plots.py": "",
        "lab_units.py": "K = 2",
    }
    (tmp_path / "lab_rules").mkdir()
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    fitness = {"function": f"{tmp_path}/mine.py:score"}
    evolved(build_study(fitness=fitness), tmp_path / "run")
    (tmp_path / "lab_rules/plots.py").write_text("# never imported")
    assert (
        evolved(build_study(2, fitness=fitness), tmp_path / "run")["last.arch4"][0].generation == 2
    )
    (tmp_path / file).write_text(sources[file] + "\nK = 3")
    module = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    with pytest.raises(InputError, match=f"the module {module} has changed"):
        evolved(build_study(3, fitness=fitness), tmp_path / "run")


def test_installed_package_is_hashed_whole_without_import(tmp_path, monkeypatch):
    (package := tmp_path / "site-packages/lab_library").mkdir(parents=True)
    (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(package.parent)
    before = hash_modules(["lab_library", "numpy.linalg", "json", "absent"], [])
    (package / "inner.py").write_text("K = 1")
    assert list(before) == ["lab_library"]
    assert hash_modules(["lab_library"], []) != before
    assert "lab_library" not in sys.modules
