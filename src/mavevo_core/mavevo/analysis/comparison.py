"""One treatment against another: as the paper counts, and fairly."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product, starmap

import numpy as np

from mavevo.analysis.results import CellResult
from mavevo.analysis.statistics import (
    ALPHA,
    can_be_significant,
    compute_min_sample_size,
    holm,
    rank_sum,
    welch_interval,
)
from mavevo.arrays import Floats
from mavevo.documents import Document
from mavevo.generational.champions import milestones
from mavevo.optimizers.base import AskTell
from mavevo.studies.model import UNLIMITED, Cell, Study

MAX_OVERSHOOT = 0.05  # of a treatment's mean cost over the budget, as a fraction of the budget
_TEST_KEYS = ("z", "p", "p_holm", "required_replicates", "winner")


@dataclass(frozen=True)
class Difference:
    baseline: float
    challenger: float
    difference: float  # the challenger's mean less the baseline's
    interval: tuple[float, float]
    z: float  # of the rank-sum test; above 0 where the challenger ranks higher
    p: float
    replicate_counts: tuple[int, int]  # of the baseline and the challenger
    p_holm: float = 1.0
    required_replicates: int | None = None  # set if `replicate_counts` cannot give a winner

    @property
    def winner(self) -> str | None:
        """The side with the greater mean, if the rank-sum test is significant and agrees."""
        if self.p_holm >= ALPHA or self.z * self.difference <= 0:
            return None
        return "challenger" if self.z > 0 else "baseline"

    def document(self) -> Document:
        lists = {"interval": list(self.interval), "replicate_counts": list(self.replicate_counts)}
        return {**asdict(self), **lists, "winner": self.winner}


@dataclass(frozen=True)
class Comparison:
    challenger: CellResult  # the incremental treatment, unless the study names its own pairs
    baseline: CellResult
    as_paper: Difference | None  # on the paper's measure, whatever each treatment cost
    fair: Difference | None = None  # of independent replicates at equal total cost
    budget: float | None = None  # that cost, in live steps per replicate
    costs: tuple[float, float] | None = None  # the baseline's and challenger's mean steps there
    obstacle: str | None = None  # why there is no fair comparison
    paper_obstacle: str | None = None  # why `as_paper` is None
    saving: Difference | None = None  # of minus log2 of the cost of a target that both had

    @property
    def independent(self) -> bool:
        """Whether no two replicates, of either treatment, have an ancestor in common."""
        ours, theirs = self.challenger.cell, self.baseline.cell
        related = ours.study.seed == theirs.study.seed and any(
            ours.study.stages[root].optimizer == theirs.study.stages[root].optimizer
            for root in ours.roots & theirs.roots
        )
        return self.challenger.independent and self.baseline.independent and not related

    @property
    def speedup(self) -> Document | None:
        """How many times fewer steps the challenger took to the target, in geometric means."""
        if self.saving is None:
            return None
        return {
            "baseline": 2**-self.saving.baseline,
            "challenger": 2**-self.saving.challenger,
            "ratio": 2**self.saving.difference,
            "interval": [2**end for end in self.saving.interval],
            **{key: getattr(self.saving, key) for key in _TEST_KEYS},
        }

    def name_of(self, side: str) -> str:
        if (
            self.baseline.cell.study.comparisons
            or self.baseline.run_name
            or self.baseline.cell.study.family == "gym"
        ):
            return (self.challenger if side == "challenger" else self.baseline).label
        return "incremental" if side == "challenger" else "direct"

    def document(self) -> Document:
        costs = {"budget": int(self.budget or 0), "costs": list(map(round, self.costs or ()))}
        return {
            "challenger": self.challenger.cell.name,
            "baseline": self.baseline.cell.name,
            "as_paper": self.as_paper and self.as_paper.document(),
            "fair": self.fair and {**self.fair.document(), **costs},
            "speedup": self.speedup,
            "obstacle": self.obstacle,
            "paper_obstacle": self.paper_obstacle,
        }


def compare(study: Study, results: list[CellResult]) -> list[Comparison]:
    finished = {result.cell.name: result for result in results if result.finished}
    return compare_pairs(
        (finished[challenger.name], finished[baseline.name])
        for challenger, baseline in _pairs(study)
        if challenger.name in finished and baseline.name in finished
    )


def compare_pairs(pairs: Iterable[tuple[CellResult, CellResult]]) -> list[Comparison]:
    """Each challenger with its baseline. Holm's correction is over them all."""
    comparisons = list(starmap(_compare, pairs))
    families = [
        _corrected([getattr(comparison, measure) for comparison in comparisons])
        for measure in ("as_paper", "fair", "saving")
    ]
    return [
        replace(comparison, as_paper=as_paper, fair=fair, saving=saving)
        for comparison, as_paper, fair, saving in zip(comparisons, *families, strict=True)
    ]


def _pairs(study: Study) -> Iterator[tuple[Cell, Cell]]:
    """The study's own, or else each incremental treatment with each direct one of its last task."""
    paths = [(study.treatments[a], study.treatments[b]) for a, b in study.comparisons]
    if not paths:
        staged = {path: _is_incremental(study, path) for path in study.treatments.values()}
        paths = [
            (incremental, direct)
            for incremental, direct in product(staged, staged)
            if staged[incremental] > staged[direct]
            and study.stages[incremental[-1]].problem() == study.stages[direct[-1]].problem()
        ]
    for challenger, baseline in paths:
        for number in study.architectures:
            yield Cell(study, challenger, number), Cell(study, baseline, number)


def _is_incremental(study: Study, path: tuple[str, ...]) -> bool:
    stages = [study.stages[name] for name in path]
    problems = {stage.problem() for stage in stages}
    return len(problems) > 1 or any(stage.curriculum or stage.join for stage in stages)


def _compare(challenger: CellResult, baseline: CellResult) -> Comparison:
    if obstacle := _find_test_obstacle(challenger, baseline):
        return Comparison(challenger, baseline, None, obstacle=obstacle, paper_obstacle=obstacle)
    paper_obstacle = _find_paper_obstacle(challenger) or _find_paper_obstacle(baseline)
    as_paper = (
        None if paper_obstacle else _difference(challenger.paper_measure, baseline.paper_measure)
    )
    comparison = Comparison(challenger, baseline, as_paper, paper_obstacle=paper_obstacle)
    if not comparison.independent:
        return replace(comparison, obstacle="the replicates share ancestors")
    stages = challenger.cell.stage, baseline.cell.stage
    if stages[0].target_success == stages[1].target_success > 0:
        # One that never got there counts what it spent, which understates its cost.
        costs = -np.log2(challenger.total_cost), -np.log2(baseline.total_cost)
        comparison = replace(comparison, saving=_difference(*costs))
    if any(isinstance(stage.optimizer, AskTell) for stage in stages):
        return _at_equal_cost(comparison, milestones(baseline.cell.stage.task))
    # Online evolution is judged by what it earns as it goes, so the paper's measure is fair.
    if np.ptp([*challenger.total_cost, *baseline.total_cost]) > 0:
        return replace(comparison, obstacle="the treatments ran for different numbers of ticks")
    if as_paper is None:
        return replace(comparison, obstacle=paper_obstacle)
    cost = float(baseline.total_cost[0])
    return replace(comparison, fair=as_paper, budget=cost, costs=(cost, cost))


def _find_test_obstacle(*results: CellResult) -> str | None:
    for result in results:
        if len(result.reigns) < 2:
            return "a test needs at least 2 replicates"
        if not result.measures_success:
            stage = result.cell.stage
            return f"{stage.task.label()} has no success criterion (set stages.{stage.name}.goal)"
    return None


def _find_paper_obstacle(result: CellResult) -> str | None:
    if (generation_count := min(result.generations)) < result.min_paper_generations:
        return (
            f"the paper's measure needs {result.min_paper_generations} generations, "
            f"and {result.cell.name} ran {generation_count}"
        )
    return None


def _at_equal_cost(comparison: Comparison, marks: Floats) -> Comparison:
    challenger, baseline = comparison.challenger, comparison.baseline
    if challenger.cell.stage.total_steps == baseline.cell.stage.total_steps:
        marks = np.union1d(marks, [baseline.cell.stage.total_steps])
    # One that stopped at its target keeps its champion for any greater budget.
    costs = np.concatenate([challenger.total_cost, baseline.total_cost])
    unsolved = costs[~np.concatenate([challenger.met_target, baseline.met_target])]
    allowed = min(result.cell.stage.total_steps for result in (challenger, baseline))
    enough = allowed if allowed < UNLIMITED else marks[np.searchsorted(marks, costs.max())]
    reached = marks[marks <= (unsolved.min() if len(unsolved) else enough)]
    if len(reached) == 0:
        return replace(comparison, obstacle="the runs are too short")
    budget = float(reached[-1])
    spent_steps = [result.compute_spent_steps(reached[-1:])[0] for result in (challenger, baseline)]
    samples = challenger.heldout_at(spent_steps[0]), baseline.heldout_at(spent_steps[1])
    if np.isnan(np.concatenate(samples)).any():
        cause = "a replicate ends before another begins its last stage (give both one total_steps)"
        return replace(comparison, obstacle=cause)
    for result, steps in zip((challenger, baseline), spent_steps, strict=True):
        # Replicates that stopped at their target must not hide the overshoot of the others.
        overshot = steps[steps >= budget]
        if len(overshot) and overshot.mean() > (1 + MAX_OVERSHOOT) * budget:
            cause = (
                f"{result.cell.name} spent {overshot.mean():,.0f} steps, more than "
                f"{MAX_OVERSHOOT:.0%} over the budget of {budget:,.0f} "
                "(raise total_steps, or lower population)"
            )
            return replace(comparison, obstacle=cause)
    mean_costs = float(spent_steps[1].mean()), float(spent_steps[0].mean())
    return replace(comparison, fair=_difference(*samples), budget=budget, costs=mean_costs)


def _difference(challenger: Floats, baseline: Floats) -> Difference:
    means = float(baseline.mean()), float(challenger.mean())
    interval, counts = welch_interval(challenger, baseline), (len(baseline), len(challenger))
    return Difference(
        *means, means[1] - means[0], interval, *rank_sum(challenger, baseline), counts
    )


def _corrected(family: list[Difference | None]) -> list[Difference | None]:
    p_values = [test.p for test in family if test]
    adjusted, test_count = iter(holm(p_values)), len(p_values)

    def correct_test(test: Difference) -> Difference:
        p_holm = next(adjusted)
        if p_holm < ALPHA or can_be_significant(*test.replicate_counts, test_count):
            return replace(test, p_holm=p_holm)
        return replace(test, p_holm=p_holm, required_replicates=compute_min_sample_size(test_count))

    return [test and correct_test(test) for test in family]
