"""A setting or flag that has no effect is an error."""

import re

import pytest

import mavevo
from mavevo import InputError, bundled
from mavevo.studies.loading import load_study
from support import evolved

PLACE = [[100, 100, 100]]


@pytest.mark.parametrize(
    ("stages", "study_keys", "key"),
    [
        ({"reach": {"max_pitch": 20}}, {}, "max_pitch: 20"),
        ({"reach": {"reaction": 1}}, {}, "reaction: 1"),
        ({"reach": {"guarded": True, "separation": 9}}, {}, "separation: 9"),
        ({"reach": {"practice": {"max_pitch": 20}}}, {}, "practice.max_pitch: 20"),
        ({"reach": {"curriculum": {"start": {"reaction": 1}}}}, {}, "start.reaction: 1"),
        ({"reach": {"starts": PLACE, "start_inset": 9}}, {}, "start_inset: 9"),
        ({"reach": {"distance_bin": 9}}, {}, "distance_bin: 9"),
        ({"reach": {"distance_scale": 9}}, {"architectures": [1, 3]}, "distance_scale: 9"),
        ({"reach": {"pitch_limit": 9}}, {"architectures": [2, 6]}, "pitch_limit: 9"),
        ({"reach": {"episodes": 9, "practice": {"episodes": 2}}}, {}, "reach.episodes: 9"),
        ({"reach": {}}, {"assessment": {"candidates": 3}}, "assessment.candidates: 3"),
        ({"reach": {"optimizer": "paper"}}, {"assessment": {"screen": 0.5}}, "screen: 0.5"),
        ({"reach": {"optimizer": "paper"}}, {"optimizer": {"sigma": 1}}, "optimizer.sigma: 1"),
        ({"reach": {"optimizer": "cma"}}, {"optimizer": "paper"}, "optimizer: 'paper'"),
        ({"forage": {"episodes": 3}}, {}, "episodes: 3"),
        ({"forage": {"box_scale": 0.5}}, {}, "box_scale: 0.5"),
        ({"forage": {"cube_sequence": 2}}, {"optimizer": "sep-cma"}, "cube_sequence: 2"),
        ({"forage": {"optimizer": {"share_range": 50}}}, {}, "share_range: 50"),
        ({"forage": {"robots": 2}}, {"optimizer": {"crossover_rate": 1}}, "crossover_rate: 1"),
        ({"forage": {}}, {"optimizer": {"carry_on": True}}, "carry_on: True"),
        ({"forage": {"optimizer": {"early_stop": 0, "early_stop_checks": 3}}}, {}, "checks: 3"),
    ],
)
def test_unused_study_setting_is_refused(stages, study_keys, key):
    with pytest.raises(InputError, match=f"^study: .*{re.escape(key)} has no effect: "):
        load_study({"stages": stages, **study_keys})


@pytest.mark.parametrize(
    ("stage", "study_keys", "key", "expected"),
    [
        ({"max_pitch": 60}, {}, "max_pitch", 60),
        ({"max_pitch": 20, "practice": {"guarded": True}}, {}, "max_pitch", 20),
        ({"distance_bin": 9}, {"architectures": [9, 10]}, "distance_bin", 9),
        ({"vehicle": "j3cub", "guarded": False}, {}, "guarded", False),
    ],
)
def test_default_or_partly_used_setting_is_accepted(stage, study_keys, key, expected):
    document = load_study({"stages": {"reach": stage}, **study_keys}).document()
    assert document["stages"]["reach"][key] == expected
    assert load_study(document).document() == document


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("optimizer=paper", r"optimizer: 'paper' has no effect: .* stages\.\*\.optimizer$"),
        ("optimizer.sigma=0.5", r"has no effect: .* stages\.\*\.optimizer\.sigma$"),
        ("stages.*.vehicle=j3cub", "vehicle: 'j3cub' has no effect: .*lag, wind"),
        ("stages.*.max_pitch=20", "max_pitch: 20 has no effect"),
        ("stages.*.episodes=20", "episodes: 20 has no effect: practice.episodes"),
        ("stages.*.join.*=[]", r"has no keys for \* to match"),
    ],
)
def test_unused_override_of_run_study_file_is_refused(override, message, tmp_path):
    evolved({"replicates": 1, "stages": {"reach": {"generations": 1, "energy": 9}}}, tmp_path)
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "study.yaml", [override])
    study = load_study(tmp_path / "study.yaml", ["stages.*.optimizer=paper"])
    assert study.stages["reach"].optimizer.name == "paper"


def test_seed_flag_must_not_contradict_override():
    with pytest.raises(InputError, match="seed: 3 contradicts --set seed=4"):
        load_study(bundled.studies()["solo"], ["seed=4"], seed=3)


@pytest.mark.parametrize(
    ("task", "override"),
    [
        ("reach", "episodes=50"),
        ("reach", "max_pitch=20"),
        ("reach", "distance_bin=5"),
        ("forage", "episodes=50"),
        ("forage", "cube_sequence=1"),
    ],
)
def test_unused_evaluation_override_is_refused(task, override):
    with pytest.raises(InputError, match=f"--set {override.replace('=', ': ')} has no effect"):
        mavevo.evaluate(f"bundled:{task}", overrides=[override])


@pytest.mark.parametrize(
    ("format", "options"), [("csv", {"name": "x"}), ("c", {"per_replicate": True})]
)
def test_unused_export_option_is_refused(format, options, tmp_path):
    with pytest.raises(InputError, match=f"has no effect on format {format}"):
        mavevo.export("bundled:reach", format, tmp_path / "out", **options)


@pytest.mark.parametrize("key", ["wind", "lag", "noise"])
def test_setting_that_the_profile_replaces_in_another_simulator_is_refused(key):
    message = f"{key}: 0.2 has no effect: outside the fast simulator it comes from the profile"
    with pytest.raises(InputError, match=message):
        mavevo.evaluate("bundled:j3cub-reach", sim="jsbsim", overrides={key: 0.2})
    with pytest.raises(InputError, match=message):
        load_study({"stages": {"reach": {"sim": "jsbsim", "vehicle": "j3cub", key: 0.2}}})
