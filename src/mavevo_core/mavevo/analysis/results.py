"""One cell's figures, replicate by replicate."""

import logging
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import override

import numpy as np

from mavevo.arrays import Flags, Floats
from mavevo.controller import Controller
from mavevo.documents import Document
from mavevo.families import family_of
from mavevo.forage.controller import REPORTED_TICKS
from mavevo.forage.task import Forage
from mavevo.gym.task import GymTask
from mavevo.optimizers.base import AskTell
from mavevo.replicate import MEASURES, Replicate
from mavevo.storage.cell_store import CellStore
from mavevo.storage.history import HistoryFile
from mavevo.storage.run import Run
from mavevo.studies.model import Cell

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CellResult:
    """Arrays have one value for each replicate that has begun."""

    cell: Cell
    finished: bool
    generations: list[int]
    stage_steps: list[int]
    measures: dict[str, Floats]  # means over the last window of generations
    discarded: int  # steps of other replicates that each owes its start to
    total_cost: Floats  # live steps over all stages, discarded runs included
    met_target: Flags
    reigns: list[tuple[Floats, Floats]]  # each champion's total cost and held-out success
    validation_fitness: Floats  # of the replicates that have a champion
    measures_success: bool  # false for an environment with no success criterion
    champion: Controller | None
    champion_rank: tuple[float, float]
    histories: list[HistoryFile]
    run_name: str = ""  # where several runs are compared

    @property
    def label(self) -> str:
        own = ", ".join(self.cell.treatments) or f"stage {' + '.join(self.cell.stage_names)}"
        return f"{self.run_name}: {own}" if self.run_name else own

    @property
    def steps(self) -> int:
        return sum(self.stage_steps)

    @property
    def heldout(self) -> Floats:
        """Only of the replicates that have a champion yet."""
        return np.array([success[-1] for _, success in self.reigns if len(success)])

    @property
    def independent(self) -> bool:
        """Whether each replicate has ancestors of its own."""
        own = all(stage.inherit == "own" for stage in self.cell.stages[1:])
        return own and not self.cell.study.start_from

    @property
    def paper_measure(self) -> Floats:
        """What the paper compares treatments on."""
        return self.measures["mean_success"]

    @property
    def min_paper_generations(self) -> int:
        """The fewest generations for which `paper_measure` describes the end of the stage.

        A generational optimiser's window must lie in the second half of the stage, or its mean
        measures the first population. Online evolution sums points, so it needs a full window.
        """
        window = family_of(self.cell.study).window
        return 2 * window if isinstance(self.cell.stage.optimizer, AskTell) else window

    def compute_spent_steps(self, budgets: Floats) -> Floats:
        """Return the total cost after the generation that reached each of `budgets`.

        The shape is [budget, replicate]. A replicate that stopped earlier has its final cost, and
        one whose earlier stages had already spent the budget has NaN.
        """
        spent_steps = np.tile(self.total_cost, (len(budgets), 1))
        for index, history in enumerate(self.histories):
            start_cost = self.total_cost[index] - self.stage_steps[index]
            for stage_costs in history.accumulate_steps(self.generations[index]):
                costs = np.append(start_cost + stage_costs, np.inf)
                reached = costs[np.searchsorted(costs, budgets)]
                spent_steps[:, index] = np.minimum(spent_steps[:, index], reached)
            spent_steps[budgets <= start_cost, index] = np.nan
        return spent_steps

    def heldout_at(self, spent_steps: Floats) -> Floats:
        """Return the held-out success of each replicate's champion after its `spent_steps`.

        It is NaN for a replicate that had no champion by then.
        """
        return np.array(
            [
                success[costs <= limit][-1] if costs[0] <= limit else np.nan
                for (costs, success), limit in zip(self.reigns, spent_steps, strict=True)
            ]
        )

    def by_replicate(self) -> dict[str, Floats]:
        figures = {**self.measures, "heldout_success": self.heldout}
        if self.measures_success:
            return figures
        return {
            **{name: np.empty(0) if "success" in name else figures[name] for name in figures},
            "validation_reward": self.validation_fitness,
        }

    def document(self) -> Document:
        figures = {name: values.tolist() for name, values in self.by_replicate().items()}
        return {
            "name": self.cell.name,
            "treatments": self.cell.treatments,
            "task": self.cell.stage.task.name,
            "architecture": self.cell.architecture_number or None,
            "finished": self.finished,
            "generations": min(self.generations),
            "replicates": len(self.reigns),
            "steps": self.steps,
            # `fmean` is correctly rounded, so it gives the same under every NumPy.
            **{name: fmean(values) if values else None for name, values in figures.items()},
            "heldout_episodes": self.cell.assessment.heldout_episodes,
            "by_replicate": {
                **figures,
                "generations": self.generations,
                "total_cost": self.total_cost.astype(int).tolist(),
                **(
                    {"met_target": self.met_target.tolist()}
                    if self.cell.stage.target_success
                    else {}
                ),
            },
        }


@dataclass(frozen=True)
class ForageResult(CellResult):
    @property
    def task(self) -> Forage:
        assert isinstance(self.cell.stage.task, Forage)
        return self.cell.stage.task

    @property
    @override
    def paper_measure(self) -> Floats:
        """Points per robot in the last window."""
        counted = np.minimum(self.generations, family_of(self.cell.study).window)
        # Rounding restores ties between equal sums, which the rank-sum test must see.
        return np.round(self.measures["mean_fitness"] * counted, 6)

    @property
    def heldout_points(self) -> Floats:
        return self.heldout * (REPORTED_TICKS / self.task.ticks_per_point)

    @property
    def window_size(self) -> int:
        """A run shorter than one window counts as one."""
        return min(family_of(self.cell.study).window, *self.generations)

    @cached_property
    def windows(self) -> Floats:
        """Points per robot by [replicate, window]."""
        size = self.window_size
        whole = min(self.generations) // size * size
        return np.array(
            [
                np.concatenate(
                    [
                        rows["mean_fitness"].reshape(-1, size).sum(axis=1)
                        for rows in history.chunks(whole)
                    ]
                )
                for history in self.histories
            ]
        )

    @override
    def by_replicate(self) -> dict[str, Floats]:
        return {
            **super().by_replicate(),
            "last_window": self.paper_measure,
            "best_window": self.windows.max(axis=1),
            "heldout_points": self.heldout_points,
        }

    @override
    def document(self) -> Document:
        return {**super().document(), "best_window": float(self.windows.max())}


def cell_results(run: Run) -> list[CellResult]:
    results = []
    for store in map(run.cell, run.study.cells.values()):
        if store.superseded:
            log.warning(
                "%s is left out, because a stage before it was extended; resume the run to "
                "evolve it again",
                store.path,
            )
        if any(replicate.generation for replicate in store.replicates):
            results.append(_result(store))
    return results


def _result(store: CellStore) -> CellResult:
    begun = [replicate for replicate in store.replicates if replicate.generation]
    discarded, window = store.discarded_steps(), family_of(store.cell.study).window
    kind = ForageResult if isinstance(store.cell.stage.task, Forage) else CellResult
    return kind(
        cell=store.cell,
        finished=store.finished(),
        generations=[replicate.generation for replicate in begun],
        stage_steps=[replicate.steps for replicate in begun],
        measures={
            name: np.array([fmean(r.history[name][-window:].tolist()) for r in begun])
            for name in MEASURES
        },
        discarded=discarded,
        total_cost=np.array([float(r.total_steps + discarded) for r in begun]),
        met_target=np.array([store.cell.has_met_target(r) for r in begun]),
        reigns=[
            (_compute_champion_costs(store, r) + discarded, r.champions["heldout"].copy())
            for r in begun
        ],
        validation_fitness=np.concatenate([r.champions["validation_fitness"][-1:] for r in begun]),
        measures_success=_measures_success(store),
        champion=store.champion(),
        champion_rank=store.best_rank(),
        histories=[store.history_file(replicate.number) for replicate in begun],
    )


def _compute_champion_costs(store: CellStore, replicate: Replicate) -> Floats:
    """Return the total steps that `replicate` had spent when each of its champions was selected."""
    rows = replicate.champions["generation"] - 1
    costs, first_row = np.full(len(rows), float(replicate.inherited_steps)), 0
    for chunk in store.history_file(replicate.number).accumulate_steps(replicate.generation):
        in_chunk = (rows >= first_row) & (rows < first_row + len(chunk))
        costs[in_chunk] += chunk[rows[in_chunk] - first_row]
        first_row += len(chunk)
    return costs


def _measures_success(store: CellStore) -> bool:
    """Return false for a Gymnasium task with no `goal` in which no episode reported a success."""
    task = store.cell.stage.task
    return (
        not isinstance(task, GymTask)
        or task.has_goal
        or any(
            r.champions["validation"].any()
            or r.champions["heldout"].any()
            or r.history["max_success"].any()
            for r in store.replicates
        )
    )
