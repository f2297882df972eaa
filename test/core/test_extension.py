"""Any extension of a run equals a fresh run of the extended study."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.lib.recfunctions import drop_fields

import mavevo
from support import ROOT, evolved

# Short episodes and a large goal, so that success varies within a few generations.
FLIGHT = {
    "task": "reach",
    "volume": [200, 200, 100],
    "goal_spread": [40, 40, 10],
    "start_inset": 30,
    "goal_radius": 50,
    "energy": 120,
}
FORAGE = {"task": "forage", "ticks": 100, "ticks_per_point": 2, "nearby": 80}
OPTIMIZERS = [
    {"name": "paper", "population": 12},
    {"name": "sep-cma", "population": 6, "patience": 1},
    {"name": "structural", "population": 8, "patience": 1},
    {"name": "online", "population": 3},
]


def evolve_study(study, directory):
    """Return every replicate's state, champions and history as bytes.

    A champion's `cost` is left out: it only labels the budget that the champion was selected under.
    """
    return {
        name: [
            (
                {key: array.tobytes() for key, array in replicate.state.items()},
                drop_fields(replicate.champions, "cost").tobytes(),
                replicate.history.tobytes(),
                replicate.generation,
                replicate.total_steps,
            )
            for replicate in replicates
        ]
        for name, replicates in evolved(study, directory).items()
    }


def assert_extension_equals_fresh_run(studies, directory):
    for study in studies:
        extended = evolve_study(study, directory / "extended")
    assert extended == evolve_study(studies[-1], directory / "fresh")


def build_study(optimizer, stages, **keys):
    is_online = optimizer["name"] == "online"
    return {
        "optimizer": optimizer,
        "stages": {
            name: (FORAGE if is_online else FLIGHT) | stage for name, stage in stages.items()
        },
        "treatments": {"all": list(stages)},
        **({"assessment": {"heldout_episodes": 1}} if is_online else {"architectures": 2}),
        **keys,
    }


@st.composite
def draw_studies(draw):
    """Draw a study and an extension of it."""
    optimizer = draw(st.sampled_from(OPTIMIZERS))
    generation_steps = 100 if optimizer["name"] == "online" else 2500
    before, after = {}, {}
    for index in range(draw(st.integers(2, 3))):
        stage = {"generations": draw(st.integers(1, 12))}
        changes = {"generations": stage["generations"] + draw(st.sampled_from([0, 1, 9, 50]))}
        if index == 0 and draw(st.booleans()):
            stage["total_steps"] = generation_steps * draw(st.integers(1, 12))
            changes["total_steps"] = stage["total_steps"] * draw(st.integers(1, 2))
        if target := draw(st.sampled_from([0, 0.1, 0.5, 0.9, 1])):
            stage["target_success"] = target
            changes["target_success"] = draw(st.sampled_from([target, (1 + target) / 2, 0]))
        if index:
            stage["inherit"] = draw(st.sampled_from(["own", "best"]))
        before[f"stage{index}"], after[f"stage{index}"] = stage, stage | changes
    seed, count = draw(st.integers(0, 1000)), draw(st.integers(2, 4))
    return (
        build_study(optimizer, before, seed=seed, replicates=count),
        build_study(optimizer, after, seed=seed, replicates=count + draw(st.integers(0, 1))),
    )


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(draw_studies())
@pytest.mark.slow
def test_any_extension_equals_fresh_run(tmp_path_factory, studies):
    assert_extension_equals_fresh_run(studies, tmp_path_factory.mktemp("property"))


def test_later_stage_restarts_when_replicate_0_is_unchanged(tmp_path):
    def build(first_stage):
        stages = {"first": first_stage, "last": {"generations": 2}}
        return build_study(OPTIMIZERS[0], stages, seed=1, replicates=4)

    replicates = evolved(build({"generations": 3}), tmp_path / "probe")["first.arch2"]
    budget = replicates[0].total_steps
    assert min(replicate.total_steps for replicate in replicates) < budget
    studies = [build({"generations": count, "total_steps": budget}) for count in (3, 20)]
    assert_extension_equals_fresh_run(studies, tmp_path)


@pytest.mark.parametrize("optimizer", [OPTIMIZERS[0], OPTIMIZERS[3]], ids=["paper", "online"])
def test_target_met_only_at_end_of_budget_does_not_stop_extension(optimizer, tmp_path):
    studies = [
        build_study(optimizer, {"only": {"generations": n, "target_success": 0.3}}, replicates=6)
        for n in (6, 12)
    ]
    (replicates,) = evolved(studies[0], tmp_path / "extended").values()
    champions = [replicate.champions[-1] for replicate in replicates]
    assert any(champion["closing"] and champion["validation"] >= 0.3 for champion in champions)
    assert_extension_equals_fresh_run(studies[1:], tmp_path)


def test_raised_target_repeats_skipped_restart(tmp_path, caplog):
    studies = [
        build_study(OPTIMIZERS[1], {"only": {"generations": 20, "target_success": t}}, replicates=6)
        for t in (0.3, 0.95)
    ]
    assert_extension_equals_fresh_run(studies, tmp_path)
    assert "its restarts depend on target_success" in caplog.text


def test_stale_cell_of_earlier_release_is_left_out_until_resumed(tmp_path, caplog):
    directory = shutil.copytree(ROOT / "test/stored/0.3.0/project/stale", tmp_path / "extended")
    summary = mavevo.report(directory)
    assert ([cell["name"] for cell in summary["cells"]], summary["finished"]) == (
        ["first.arch2"],
        False,
    )
    assert "first+last.arch2 is left out" in caplog.text
    assert_extension_equals_fresh_run([directory / "study.yaml"], tmp_path)
    assert (directory / "superseded/first+last.arch2.1/champion.json").exists()
