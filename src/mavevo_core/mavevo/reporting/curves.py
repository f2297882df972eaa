"""Learning curves, and held-out success against cost, for one task and architecture."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from mavevo.analysis.results import CellResult
from mavevo.arrays import Floats
from mavevo.generational.champions import milestones
from mavevo.reporting.svg import COLOURS, band, image
from mavevo.studies.model import UNLIMITED

_POINTS = 80
_CURVES = {"mean_fitness": "Population mean fitness", "mean_success": "Population mean success"}


def binned_history(result: CellResult, by_steps: bool) -> tuple[Floats, Floats]:
    """Each bin's middle, in generations or steps, and means by [measure, replicate, bin]."""
    shortest = min(result.stage_steps if by_steps else result.generations)
    edges = np.linspace(0, shortest, min(_POINTS, *result.generations) + 1)
    areas = np.zeros((len(_CURVES), len(result.histories), len(edges)))
    for replicate, history in enumerate(result.histories):
        offset = 0
        for rows in history.chunks(result.generations[replicate]):
            widths = rows["steps"] if by_steps else np.ones(len(rows), int)
            ends = offset + np.cumsum(np.append(0, widths))
            for measure, name in enumerate(_CURVES):
                area = np.cumsum(np.append(0, widths * rows[name]))
                areas[measure, replicate] += np.interp(edges, ends, area)
            offset = ends[-1]
    return (edges[:-1] + edges[1:]) / 2, np.diff(areas) / np.diff(edges)


def curves(arms: Sequence[CellResult], budgets: Sequence[float]) -> str:
    # Under a budget of steps, replicates last different numbers of generations.
    by_steps = any(arm.cell.stage.total_steps < UNLIMITED for arm in arms)

    def draw(figure: Figure) -> None:
        figure.subplots_adjust(left=0.05, right=0.98, top=0.8, bottom=0.15, wspace=0.2)
        *learning, cost = (figure.add_subplot(1, 3, column) for column in (1, 2, 3))
        for result, colour in zip(arms, cycle(COLOURS)):
            middles, means = binned_history(result, by_steps)
            for axes, samples in zip(learning, means[: 1 + result.measures_success], strict=False):
                band(axes, middles, samples, colour)
            if result.measures_success:
                band(cost, *_heldout_curve(result), colour)
        for axes, title in zip(learning, _CURVES.values(), strict=True):
            axes.set(
                title=title, xlabel=f"{'live steps' if by_steps else 'generations'} of this stage"
            )
        figure.legend(learning[0].lines, [arm.label for arm in arms], loc="upper left", ncol=4)
        for budget in budgets:
            cost.axvline(budget, color="#555", linestyle=":")
        cost.set(title="Champion's held-out success", xlabel="total live steps per replicate")
        for axes in *learning, cost:
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            axes.xaxis.set_major_formatter(EngFormatter())
        for axes in learning[1], cost:
            axes.set_ylim(-0.02, 1.02)

    return image(f"curves-{arms[0].cell.name}", (11, 2.9), draw)


def _heldout_curve(result: CellResult) -> tuple[Floats, Floats]:
    """Over the costs at which every replicate was in this stage, or the last if there are none."""
    first, last = max(costs[0] for costs, _ in result.reigns), result.total_cost.min()
    if first > last:
        return result.total_cost.mean(keepdims=True), result.heldout[:, None]
    marks = milestones(result.cell.stage.task) + result.discarded
    budgets = np.array([first, *marks[(marks > first) & (marks < last)], last])
    spent_steps = result.compute_spent_steps(budgets)
    return spent_steps.mean(axis=1), np.array(list(map(result.heldout_at, spent_steps))).T
