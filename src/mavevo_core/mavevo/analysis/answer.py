"""A run's finding, in a sentence."""

from mavevo.analysis.comparison import Comparison, Difference
from mavevo.analysis.results import CellResult, ForageResult
from mavevo.analysis.statistics import can_be_significant, compute_min_sample_size

_MOST_WINS, _MOST_PAIRS = 3, 6  # named in one list; more are only counted

type Test = tuple[Comparison, Difference]


def answer(best: CellResult, comparisons: list[Comparison]) -> str:
    if not comparisons:
        return f"{_achievement(best)}."
    obstacle = comparisons[0].obstacle
    if tests := [(c, c.fair) for c in comparisons if c.fair]:
        sentence = f"At equal total cost, {_tally(tests)}"
        if missing := len(comparisons) - len(tests):
            sentence += f"; {missing} more could not be compared fairly"
    elif tests := [(c, c.as_paper) for c in comparisons if c.as_paper]:
        sentence = (
            f"As the paper counts, {_tally(tests)}; there is no fair comparison, because {obstacle}"
        )
    else:
        sentence = f"{_achievement(best)}; nothing is compared, because {obstacle}"
    if warning := _describe_too_few_replicates(comparisons, len(tests) or len(comparisons)):
        return f"{warning} {sentence}."
    return f"{sentence}.{_savings(comparisons)}"


def _describe_too_few_replicates(comparisons: list[Comparison], test_count: int) -> str | None:
    """Return a sentence if no comparison has enough replicates to give a winner."""
    counts = [(len(c.challenger.reigns), len(c.baseline.reigns)) for c in comparisons]
    fewest = min(map(min, counts))
    if fewest < 2 or any(can_be_significant(*pair, test_count) for pair in counts):
        return None
    return (
        f"{fewest} replicates cannot give a significant result: "
        f"{'this comparison needs' if test_count == 1 else f'{test_count} comparisons need'} "
        f"at least {compute_min_sample_size(test_count)}."
    )


def _savings(comparisons: list[Comparison]) -> str:
    tested = [(c, c.saving) for c in comparisons if c.saving]
    clear = [
        f"{c.name_of(test.winner)} needed {2 ** abs(test.difference):.1f} times fewer steps on "
        f"{c.baseline.cell.stage.task.label()}{_on_architecture(c)}"
        for c, test in tested
        if test.winner
    ]
    if 0 < len(clear) <= _MOST_WINS:
        return f" To reach the target, {'; '.join(clear)}."
    count = f"{len(clear) or 'none'} of {len(tested)}"
    return f" The cost of reaching the target clearly differed in {count}." * bool(tested)


def _achievement(best: CellResult) -> str:
    subject = f"Champions of {best.cell.name}"
    if best.champion is None:
        return "No champion has been picked yet"
    if not best.measures_success:
        return (
            f"{subject} earn a mean reward of {best.validation_fitness.mean():.4g} in validation "
            f"(success is not measured: {best.cell.stage.task.label()} has no reward threshold "
            "and reported no success, so set `goal`)"
        )
    if isinstance(best, ForageResult):
        points = best.heldout_points.mean()
        return f"{subject} earn {points:.1f} points per 5,000 ticks in fresh worlds"
    return f"{subject} succeed in {best.heldout.mean():.1%} of held-out episodes"


def _scale(comparison: Comparison) -> int:
    """From a measure to points: of foraging, or of success in per cent."""
    return 1 if isinstance(comparison.baseline, ForageResult) else 100


def _tally(tests: list[Test]) -> str:
    comparison, only = tests[0]
    if comparison.baseline.cell.study.comparisons:
        return _named_pairs(tests)
    if len(tests) == 1:
        mean, low, high = (_scale(comparison) * x for x in (only.difference, *only.interval))
        finding = (
            f"{comparison.name_of(only.winner)} evolution was"
            if only.winner
            else "neither method was clearly"
        )
        if only.required_replicates:
            return f"incremental less direct was {mean:+.1f} points"
        return (
            f"{finding} better (incremental less direct: {mean:+.1f} points, "
            f"95% interval {low:+.1f} to {high:+.1f})"
        )
    unclear = sum(test.winner is None for _, test in tests)
    if unclear == len(tests):
        return f"neither method was clearly better in any of {len(tests)} comparisons"
    return (
        f"of {len(tests)} comparisons, incremental evolution won {_wins(tests, 'challenger')}, "
        f"direct evolution won {_wins(tests, 'baseline')}, "
        f"and {unclear or 'none'} had no clear winner"
    )


def _lead(comparison: Comparison, test: Difference) -> str:
    sign = -1 if test.winner == "baseline" else 1
    points = sign * _scale(comparison) * test.difference
    return f"{points:+.1g} points" if 0 < abs(points) < 1 else f"{points:+.0f} points"


def _on_architecture(comparison: Comparison) -> str:
    number = comparison.baseline.cell.architecture_number
    return f" on architecture {number}" if number else ""


def _wins(tests: list[Test], side: str) -> str:
    wins = [
        f"{c.baseline.cell.stage.task.label()}{_on_architecture(c)}: {_lead(c, test)}"
        for c, test in tests
        if test.winner == side
    ]
    if 0 < len(wins) <= _MOST_WINS:
        return f"{len(wins)} ({'; '.join(wins)})"
    return str(len(wins) or "none")


def _named_pairs(tests: list[Test]) -> str:
    clear = [(comparison, test) for comparison, test in tests if test.winner]
    if len(tests) <= _MOST_PAIRS:
        return "; ".join(_pair(*test) for test in tests)
    counted = f"{len(clear) or 'none'} of {len(tests)} comparisons had a clear winner"
    if 0 < len(clear) <= _MOST_PAIRS:
        return f"{counted}: {'; '.join(_pair(*test) for test in clear)}"
    return counted


def _pair(comparison: Comparison, test: Difference) -> str:
    names = [comparison.name_of(side) for side in ("challenger", "baseline")]
    first, second = reversed(names) if test.winner == "baseline" else names
    if test.required_replicates:
        return f"{first} less {second}{_on_architecture(comparison)} was {_lead(comparison, test)}"
    verb = "beat" if test.winner else "did not clearly differ from"
    return f"{first} {verb} {second}{_on_architecture(comparison)} ({_lead(comparison, test)})"
