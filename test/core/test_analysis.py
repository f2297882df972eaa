import base64
import re
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mavevo
from mavevo.analysis.findings import Findings
from mavevo.analysis.statistics import (
    holm,
    mean_margin,
    rank_sum,
    welch_interval,
    wilson_interval,
)
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.simulator import Simulator
from mavevo.reporting.curves import binned_history
from mavevo.storage import history
from mavevo.streams import as_keys
from support import run, small_study

TITLE = '<script>alert("x")</script> $a^ & {{ 1 }}'
EQUAL_COST = {
    "title": TITLE,
    "replicates": 6,
    "architectures": [2, 8],
    "optimizer": "paper",
    "stages": {"reach": {"total_steps": 3e6}, "follow": {"total_steps": 9e6}},
    "treatments": {"direct": ["follow"], "incremental": ["reach", "follow"]},
}


@pytest.fixture(scope="module")
def equal_cost(tmp_path_factory):
    folder = tmp_path_factory.mktemp("equal")
    return folder, run(EQUAL_COST, folder, pictures=True)


def count_rank_sum_p(first, second):
    """Return the exact two-sided p, by counting every split of the ranks."""
    ranks = stats.rankdata([*first, *second])
    sums = np.array(list(map(sum, combinations(ranks, len(first)))))
    return min(1, 2 * min(np.mean(sums <= sums[0]), np.mean(sums >= sums[0])))


def test_statistics_on_cases_worked_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])
    assert rank_sum(np.array([4.0, 5, 6]), np.array([1.0, 2, 3])) == pytest.approx(
        (4.5 / np.sqrt(5.25), 2 / 20)
    )
    assert rank_sum(np.ones(4), np.ones(4)) == (0, 1)
    assert welch_interval(np.ones(3), np.zeros(3)) == (1, 1)
    assert mean_margin(np.array([[1.0], [2], [3]])) == pytest.approx(
        [4.3027 / np.sqrt(3)], abs=1e-4
    )
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)


@given(st.integers(0, 999), st.integers(2, 20), st.integers(2, 20))
def test_the_interval_is_welchs(seed, first, second):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0, 1, first), rng.normal(1, 3, second)
    assert welch_interval(a, b) == pytest.approx(
        stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    )


@pytest.mark.slow
def test_a_budget_of_steps_ends_every_replicate_with_the_generation_that_spends_it(equal_cost):
    folder, summary = equal_cost
    for cell in summary["cells"]:
        budget = 3e6 if cell["task"] == "reach" else 9e6
        for number, cost in enumerate(cell["by_replicate"]["total_cost"]):
            last = mavevo.open_run(folder).history(cell["name"], number)["steps"][-1]
            assert cost - last < budget <= cost


def test_comparisons_follow_from_the_replicates(equal_cost):
    _, summary = equal_cost
    cells = {cell["name"]: cell["by_replicate"] for cell in summary["cells"]}
    comparisons = summary["comparisons"]
    assert [(c["baseline"], c["challenger"]) for c in comparisons] == [
        ("follow.arch2", "reach+follow.arch2"),
        ("follow.arch8", "reach+follow.arch8"),
    ]
    for c in comparisons:
        direct, incremental = (
            cells[c[side]]["heldout_success"] for side in ("baseline", "challenger")
        )
        assert c["fair"]["difference"] == pytest.approx(np.mean(incremental) - np.mean(direct))
        assert c["fair"]["p"] == pytest.approx(count_rank_sum_p(incremental, direct))
        assert c["as_paper"] is None
        assert "needs 100 generations" in c["paper_obstacle"]
    assert [c["fair"]["p_holm"] for c in comparisons] == holm([c["fair"]["p"] for c in comparisons])
    assert [c["fair"]["budget"] for c in comparisons] == [9e6, 9e6]
    assert summary["answer"].startswith("At equal total cost")


@pytest.mark.slow
def test_a_longer_treatment_is_compared_as_it_stood_at_the_shorter_ones_cost(tmp_path):
    def comparison(name, direct_steps):
        stages = {
            "reach": {"total_steps": 3e6},
            "follow": {"total_steps": 8e6},
            "long": {"task": "follow", "total_steps": direct_steps},
        }
        overrides = {"architectures": 2, "stages": stages, "treatments.direct": ["long"]}
        summary = run(EQUAL_COST, tmp_path / name, overrides=overrides)
        return summary["comparisons"][0], summary["cells"][0]["mean_success"]

    equal, equal_success = comparison("equal", 8e6)
    longer, longer_success = comparison("longer", 5e7)
    assert longer["fair"] == equal["fair"]
    assert longer_success > equal_success


@pytest.mark.parametrize(("loser", "winner"), [("follow", "incremental"), ("then", "direct")])
@pytest.mark.slow
def test_the_answer_names_a_clear_winner(tmp_path, loser, winner):
    stages = {
        "reach": {"total_steps": 1e6},
        "follow": {"total_steps": 2e7},
        "then": {"task": "follow", "total_steps": 2e7},
    }
    stages[loser]["optimizer"] = {"initial_range": 0, "weight_limit": 0}  # flies straight, silently
    treatments = {"a": ["follow"], "b": ["reach", "then"]}
    summary = run(
        {"architectures": 8, "optimizer": "paper", "stages": stages, "treatments": treatments},
        tmp_path,
    )
    assert summary["answer"].startswith(f"At equal total cost, {winner} evolution was better")


@pytest.mark.parametrize(
    ("overrides", "obstacle"),
    [
        ({"stages.follow.inherit": "best"}, "share ancestors"),
        ({"comparisons": [["incremental", "team"]]}, "share ancestors"),
        ({"replicates": 1}, "at least 2 replicates"),
        ({"stages.follow.generations": 1}, "too short"),
        ({"stages.reach.generations": 600}, "before another begins its last stage"),
    ],
    ids=str,
)
def test_an_unfair_comparison_is_not_passed_off_as_fair(tmp_path, overrides, obstacle):
    summary = run(small_study(), tmp_path, overrides=overrides)
    assert summary["comparisons"][0]["fair"] is None
    assert obstacle in summary["answer"]
    assert obstacle in (tmp_path / "report.html").read_text()


def test_measures_are_means_over_the_last_50_generations(equal_cost):
    folder, summary = equal_cost
    cell = summary["cells"][0]
    histories = [mavevo.open_run(folder).history(cell["name"], n) for n in range(6)]
    assert min(map(len, histories)) > 50
    for measure in "mean_fitness", "max_fitness", "mean_success", "max_success":
        assert cell[measure] == pytest.approx(np.mean([h[measure][-50:] for h in histories]))
    assert cell["steps"] == sum(h["steps"].sum() for h in histories)


def test_champions_improve_on_validation_and_are_scored_on_other_episodes(equal_cost):
    stored = mavevo.open_run(equal_cost[0])
    cell = stored.study.cells["follow.arch8"]
    simulator = Simulator(cell.stage.task, ARCHITECTURES[8])
    for replicate in stored.cell(cell).replicates:
        champions = replicate.champions
        assert (np.diff(champions["validation"]) >= 0).all()
        fresh = (
            simulator.fly(champions["genome"][None].copy(), as_keys([99]), 4000).success[0] / 4000
        )
        np.testing.assert_allclose(champions["heldout"], fresh, atol=0.07)


def test_curves_are_bin_means_however_the_history_is_read(tmp_path, monkeypatch):
    mavevo.evolve("reach", tmp_path, arch=2, replicates=1, generations=240, progress=False)
    stored = mavevo.open_run(tmp_path)
    monkeypatch.setattr(history, "_CHUNK_ROWS", 7)
    _, means = binned_history(Findings.of(stored).results[0], by_steps=False)
    expected = stored.history("reach.arch2")["mean_fitness"].reshape(80, 3).mean(axis=1)
    np.testing.assert_allclose(means[0, 0], expected, atol=1e-6)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_keeps_text_as_text(equal_cost):
    folder, summary = equal_cost
    page = Page((folder / "report.html").read_text())
    assert not page.tags & {"script", "link"}
    assert TITLE in page.text
    assert summary["answer"] in page.text
    assert "paper, Table VI*" in page.text
    assert "1003" in page.text  # its mean fitness for architecture 2
    assert f"{100 * summary['comparisons'][0]['fair']['interval'][0]:+.1f} to" in page.text
    assert len(page.links) == 2 * (
        2 + 1
    )  # per task: curves for two architectures, and flight paths
    for link in page.links:
        svg = base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(svg).tag.endswith("svg")
        assert not re.search(rb'href="[^#]', svg)
