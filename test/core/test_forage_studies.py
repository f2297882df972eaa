"""Foraging through studies, arena files, controller files and the command."""

import json

import numpy as np
import pytest
from scipy import stats

import mavevo
from mavevo import InputError
from mavevo.evolution import first_state
from mavevo.forage.evolution import populations
from mavevo.studies.loading import load_study
from support import command, run, save, small_forage, snapshot

ARENA = """\
size: [300, 200]
cubes: 4
first_cubes: [[30, 30]]
start: [50, 100]
boxes:
  - {centre: [150, 100], size: [20, 80.5]}
"""


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    return folder, run("bundled:forage", folder)


def test_the_papers_study_is_calibrated(paper):
    _, summary = paper
    assert (summary["steps"], len(summary["cells"])) == (120_000_000, 6)
    for arena, best in ("empty", 703), ("boxes", 517):
        ours = max(cell["best_window"] for cell in summary["cells"] if cell["name"].endswith(arena))
        assert ours == pytest.approx(best, rel=0.15)
    first = summary["comparisons"][0]
    assert (first["challenger"], first["baseline"], first["fair"]["winner"]) == (
        "empty",
        "boxes",
        "challenger",
    )
    assert first["fair"]["p"] < 0.01


def test_windows_and_tests_follow_from_the_histories(paper):
    folder, summary = paper
    stored, last = mavevo.open_run(folder), {}
    for cell in summary["cells"][:2]:
        points = np.array([stored.history(cell["name"], n)["mean_fitness"] for n in range(40)])
        windows = points.reshape(40, 10, 10).sum(axis=2)
        assert cell["by_replicate"]["last_window"] == windows[:, -1].tolist()
        assert cell["best_window"] == windows.max()
        last[cell["name"]] = windows[:, -1]
    z = stats.norm.isf(stats.mannwhitneyu(*last.values(), use_continuity=False).pvalue / 2)
    assert summary["comparisons"][0]["fair"]["z"] == pytest.approx(z)
    report = (folder / "report.html").read_text()
    assert all(
        f">{figure}<" in report for figure in (f"{z:+.1f}", "+5.2", "+5.6", "+3.9", 703, 517)
    )
    assert report.count("<img") == 3


def test_a_champions_held_out_score_holds_in_other_fresh_worlds(paper):
    path = paper[0] / "best.json"
    result = json.loads(command("evaluate", path, "--json").stdout)
    assert result["success"] == pytest.approx(
        mavevo.load_controller(path).provenance["heldout_success"], abs=0.1
    )
    assert result["points"] == pytest.approx(100 * result["success"])
    assert "points per 5,000 ticks in 1,000 fresh worlds" in command("evaluate", path).stdout
    assert mavevo.evaluate(path, arena="empty")["points"] > result["points"]
    assert mavevo.evaluate(path, overrides=["ticks=2500"])["points"] == pytest.approx(
        result["points"], rel=0.2
    )


@pytest.mark.parametrize("carry_on", [False, True])
def test_a_later_stage_clears_scores_and_layout_unless_it_carries_on(tmp_path, carry_on):
    run(small_forage(), tmp_path, overrides={"optimizer.carry_on": carry_on})
    stored = mavevo.open_run(tmp_path)
    cell = stored.study.cells["empty+boxes"]
    ancestry, fresh = stored.cell(cell).ancestry, first_state(cell, 0, None).state["world"]
    kept_places = 0
    for number, ancestor in enumerate(ancestry.replicates):
        heir = first_state(cell, number, ancestry)
        for old, new in zip(
            populations(ancestry.cell, ancestor), populations(cell, heir), strict=True
        ):
            assert sorted(g.tobytes() for g in new.genomes) == sorted(
                g.tobytes() for g in old.genomes
            )
            assert new.best_score() == (old.best_score() if carry_on else 0)
        assert np.array_equal(heir.state["world"], fresh) != carry_on
        kept_places += np.array_equal(heir.state["world"][:2], ancestor.state["world"][:2])
        for x, y in [heir.state["world"][:2], *heir.state["world"][8:].reshape(-1, 3)[:, :2]]:
            assert all(
                max(abs(x - bx), abs(y - by)) > 65 for bx, by, _, _ in cell.stage.task.boxes()
            )
    assert (kept_places > 5) == carry_on


def test_every_run_meets_the_same_cubes_whatever_its_seed():
    def layout(number, **overrides):
        return (
            first_state(load_study(small_forage(), overrides).cells["empty"], number, None)
            .state["world"]
            .tobytes()
        )

    assert layout(0) == layout(7, seed=99) != layout(0, **{"stages.*.cube_sequence": 1})


def test_own_arenas_work_from_the_command_and_travel_with_the_results(tmp_path):
    arena = tmp_path / "My Yard.YAML"
    arena.write_bytes(ARENA.upper().replace("\n", "\r\n").encode("utf-8-sig"))
    line = [
        "evolve",
        "forage",
        "--arena",
        arena.name,
        "--replicates",
        2,
        "--generations",
        5,
        "--out",
        "a",
    ]
    assert command(*line, cwd=tmp_path).returncode == 0
    later = command(
        "evolve",
        "forage",
        "--from",
        "a",
        "--arena",
        "Boxes",
        "--generations",
        2,
        "--out",
        "b",
        cwd=tmp_path,
    )
    assert later.returncode == 0, later.stderr

    study = save({"stages": {"forage": {"arena": arena.name}}}, tmp_path / "study.yaml")
    expected = load_study(study).stages["forage"].task
    assert (expected.boxes(), expected.arena.cubes) == ([(150, 100, 20, 80.5)], 4)
    assert load_study(study, ["stages.forage.arena.cubes=7"]).stages["forage"].task.arena.cubes == 7

    arena.write_text(ARENA.replace("cubes: 4", "cubes: 5"))
    before = snapshot(tmp_path / "a")
    assert "arena.cubes was 4 and is now 5" in command(*line, cwd=tmp_path).stderr
    assert snapshot(tmp_path / "a") == before
    arena.unlink()
    assert mavevo.load_controller(tmp_path / "a" / "best.json").task == expected
    assert mavevo.report(tmp_path / "a")["finished"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            ARENA.replace("centre", "center"),
            "yard.yaml: boxes.0.center: unknown key; did you mean 'centre'",
        ),
        (ARENA.replace("80.5", "-1"), "yard.yaml: boxes.0.size.1: -1 is less than"),
        (ARENA.replace("[150,", "[1500,"), "yard.yaml: boxes.0.centre: is outside the arena"),
        (
            ARENA.replace("cubes: 4", "cubes: 999"),
            "yard.yaml: cubes: 999 is greater than the maximum of 256",
        ),
        (ARENA.replace("cubes: 4", "cubes: 250"), "arena: the arena has no room"),
        (ARENA.replace("[50, 100]", "[145, 100]"), "arena.start: overlaps"),
        (ARENA.replace("[30, 30]", "[150, 90]"), "arena.first_cubes.0: overlaps"),
        (None, "yard.yaml is not a file, nor one of boxes, empty"),
    ],
    ids=range(8),
)
def test_a_bad_arena_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "yard.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        mavevo.evolve("forage", tmp_path / "out", arena=tmp_path / "yard.yaml")
    assert not (tmp_path / "out").exists()


def test_flight_and_foraging_do_not_mix(paper, tmp_path):
    for attempt, message in [
        (lambda: mavevo.evolve("forage", tmp_path, arch=3), "forage has none"),
        (lambda: mavevo.evolve("reach", tmp_path, arena="boxes"), "arena: unknown key"),
        (lambda: mavevo.evolve("reach", tmp_path, start_from=paper[0]), "is a forage run"),
        (lambda: mavevo.evolve("reach", paper[0]), "it is a forage study"),
        (lambda: mavevo.evaluate("bundled:reach", task="forage"), "cannot do forage"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()


def test_treatments_of_unequal_length_are_not_called_fair(tmp_path):
    summary = run(small_forage(), tmp_path, overrides={"treatments.direct": ["boxes"]})
    assert summary["comparisons"][0]["fair"] is None
    assert "different numbers of ticks" in summary["answer"]


@pytest.mark.parametrize("name", ["forage-sensitivity", "forage-robots", "forage-cures"])
@pytest.mark.slow
def test_the_other_bundled_studies_compare_fairly(tmp_path, name):
    overrides = ["replicates=2", "stages.*.generations=10", "stages.*.ticks=50"]
    comparisons = run(f"bundled:{name}", tmp_path, overrides=overrides)["comparisons"]
    assert (
        len(comparisons) == {"forage-sensitivity": 22, "forage-robots": 2, "forage-cures": 6}[name]
    )
    assert all(comparison["fair"] for comparison in comparisons)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ({"from": "red_lft", "to": "left", "weight": 1}, "1.from: .* did you mean 'red_left'"),
        ({"from": "left", "to": "touch", "weight": 1}, "1.to: touch is an input"),
        ({"from": "bias", "to": "left", "weight": 1}, "1: links bias to left a second time"),
        ({"from": "bias", "to": "right", "weight": "1"}, "1.weight: expected a number"),
        ({"from": "bias", "to": "right", "weight": 1e9}, "1.weight: has a number beyond"),
        ({"from": "bias", "to": "right"}, "1.weight: missing"),
        ([], "1: expected a mapping"),
    ],
    ids=range(7),
)
def test_a_bad_link_is_named(tmp_path, link, message):
    document = mavevo.load_controller("bundled:forage").document()
    document["network"]["links"] = [{"from": "bias", "to": "left", "weight": 1}, link]
    with pytest.raises(InputError, match=f"c.json: network.links.{message}"):
        mavevo.load_controller(save(document, tmp_path / "c.json"))
