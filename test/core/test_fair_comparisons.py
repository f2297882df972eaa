"""A comparison names a winner only where its costs, measure and sample size support one."""

from dataclasses import replace

import numpy as np
import pytest

import mavevo
from mavevo.analysis.answer import answer
from mavevo.analysis.comparison import compare_pairs
from mavevo.analysis.findings import Findings
from mavevo.analysis.statistics import compute_min_sample_size, rank_sum
from mavevo.storage import history
from support import evolved, run


def build_study(first, second, replicates=4, task="reach"):
    return {
        "replicates": replicates,
        **({"architectures": 2} if task == "reach" else {"assessment": {"heldout_episodes": 1}}),
        "optimizer": "paper",
        "stages": {"a": {"task": task, **first}, "b": {"task": task, **second}},
        "treatments": {"a": ["a"], "b": ["b"]},
        "comparisons": [["b", "a"]],
    }


def analyze_study(study, directory):
    evolved(study, directory)
    return Findings.of(mavevo.open_run(directory))


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    stage = {"total_steps": 1.1e6, "energy": 100}
    return analyze_study(build_study(stage, stage, 12), tmp_path_factory.mktemp("equal"))


def with_heldout_success(result, values):
    """Return `result` with one replicate for each of `values`, as its champions' success."""
    count = len(values)
    sliced = "generations", "stage_steps", "total_cost", "met_target", "histories"
    return replace(
        result,
        **{name: getattr(result, name)[:count] for name in sliced},
        measures={name: array[:count] for name, array in result.measures.items()},
        reigns=[(np.zeros(1), np.array([value])) for value in values],
    )


def compare_values(findings, baseline_values, challenger_values):
    baseline, challenger = map(
        with_heldout_success, findings.results, (baseline_values, challenger_values)
    )
    (comparison,) = compare_pairs([(challenger, baseline)])
    return comparison.fair, answer(baseline, [comparison])


@pytest.mark.parametrize("population", [400, 3000])
def test_overshot_budget_is_not_equal_cost(population, tmp_path):
    stage = {"total_steps": 2e5, "energy": 100}
    study = build_study(stage, stage | {"optimizer": {"population": population}})
    found = analyze_study(study, tmp_path)
    (comparison,), spent_steps = found.comparisons, found.results[1].total_cost.mean()
    assert comparison.fair is None
    assert "equal total cost" not in found.answer
    assert f"b.arch2 spent {spent_steps:,.0f} steps, more than 5% over" in found.answer


def test_fair_comparison_reports_spent_steps(findings):
    fair = findings.comparisons[0].document()["fair"]
    assert fair["budget"] == 1.1e6
    assert fair["costs"] == [round(result.total_cost.mean()) for result in findings.results]


def test_champion_cost_is_steps_spent_until_its_generation(findings, monkeypatch):
    monkeypatch.setattr(history, "_CHUNK_ROWS", 7)
    run_directory, budgets = findings.run, np.array([1e5, 7e5, 1e9])
    result = Findings.of(run_directory).results[0]
    for index, replicate in enumerate(run_directory.cell(result.cell).replicates):
        costs = run_directory.history("a.arch2", index)["steps"].cumsum()
        assert (
            result.reigns[index][0].tolist()
            == costs[replicate.champions["generation"] - 1].tolist()
        )
        expected = [costs[costs >= 1e5][0], costs[costs >= 7e5][0], costs[-1]]
        assert result.compute_spent_steps(budgets)[:, index].tolist() == expected


@pytest.mark.parametrize(("generations", "is_compared"), [(30, False), (99, False), (100, True)])
def test_paper_measure_needs_window_in_second_half(generations, is_compared, tmp_path):
    study = build_study(*({"generations": n, "energy": 20} for n in (generations, 100)))
    (comparison,) = analyze_study(study, tmp_path).comparisons
    assert (comparison.as_paper is not None) == is_compared
    assert is_compared or comparison.paper_obstacle.endswith(f"a.arch2 ran {generations}")


def test_paper_measure_is_mean_success_of_last_50_generations(tmp_path):
    stage = {"generations": 100, "energy": 20, "goal_radius": 700}
    found = analyze_study(build_study(stage, stage), tmp_path)
    baseline, challenger = (
        np.mean([found.run.history(name, n)["mean_success"][-50:] for n in range(4)])
        for name in ("a.arch2", "b.arch2")
    )
    assert found.comparisons[0].as_paper.difference == pytest.approx(challenger - baseline)
    assert challenger != baseline


def test_report_has_no_change_for_short_stage(tmp_path):
    run(build_study({"generations": 30}, {"generations": 60}), tmp_path)
    table = (tmp_path / "report.html").read_text().split('id="as-paper"')[1].split("</table>")[0]
    assert "needs 100 generations" in table
    assert "%</td>" not in table


def test_foraging_windows_of_different_lengths_are_not_compared(tmp_path):
    stages = {"ticks": 100, "generations": 12}, {"ticks": 100, "generations": 6}
    study = build_study(*stages, task="forage") | {"treatments": {"a": ["a"], "b": ["b", "b"]}}
    (comparison,) = analyze_study(study, tmp_path).comparisons
    assert (comparison.fair, comparison.as_paper) == (None, None)
    assert comparison.obstacle == "the paper's measure needs 10 generations, and b+b ran 6"


def test_winner_has_greater_mean(findings):
    test, sentence = compare_values(findings, [0.98] * 12, [0.99] * 11 + [0.0])
    assert test.p_holm < 0.05 and test.z > 0 > test.difference  # noqa: PT018
    assert test.winner is None
    assert "beat" not in sentence


def test_small_lead_is_not_rounded_to_zero(findings):
    assert (
        "b beat a on architecture 2 (+0.2 points)"
        in compare_values(findings, [0.998] * 5, [1.0] * 5)[1]
    )


@pytest.mark.parametrize("values", [[1.0, 1.0, 1.0], [0.98, 0.99, 1.0]], ids=["tied", "distinct"])
def test_three_replicates_cannot_be_significant(findings, values):
    test, sentence = compare_values(findings, [0.0] * 3, values)
    assert (test.winner, test.required_replicates) == (None, 4)
    assert sentence.startswith(
        "3 replicates cannot give a significant result: this comparison needs at least 4."
    )
    assert "did not clearly differ" not in sentence
    assert compare_values(findings, [0.0] * 4, [*values, 1.0])[0].winner == "challenger"


def test_min_sample_size_grows_with_test_count():
    # The least p is 2/70 for 4 replicates, 2/252 for 5 and 2/924 for 6.
    assert [compute_min_sample_size(count) for count in (1, 2, 6, 7, 23, 24)] == [4, 5, 5, 6, 6, 7]


def test_tied_samples_have_exact_p():
    # All four zeros fall in a given one of the samples in C(8, 2) of C(12, 6) splits.
    assert rank_sum(np.ones(6), np.array([0.0, 0, 0, 0, 1, 1]))[1] == pytest.approx(2 * 28 / 924)
