"""Picks champions on validation episodes, and scores them on held-out ones.

A replicate is assessed whenever its total cost passes a milestone. All treatments share the
milestones, which is what lets them be compared at equal cost.
"""

from collections.abc import Sequence

import numpy as np

from mavevo.arrays import Floats, Genomes, Table
from mavevo.generational.course import Course
from mavevo.replicate import CHAMPION
from mavevo.streams import as_keys, stream
from mavevo.studies.lesson import Lesson
from mavevo.task import SCREENING_EPISODES, Task

_DECADE = (100, 125, 160, 200, 250, 315, 400, 500, 630, 800)  # Renard's R10 series


def milestones(task: Task) -> Floats:
    """Costs in live steps."""
    powers = range(task.first_milestone_power() - 2, 16)
    return np.array([step * 10.0**power for power in powers for step in _DECADE])


def no_champions(weights: int) -> Table:
    return np.empty(0, [*CHAMPION.descr, ("genome", "<f4", (weights,))])


def challenge(
    course: Course, numbers: Sequence[int], reigns: Sequence[Table], candidates: Genomes
) -> dict[int, Table]:
    """A new champion, by position, for each replicate whose best candidate beats its last one.

    The caller fills in `generation`, `cost` and `closing`.
    """
    cell, winners = course.cell, {}
    success, fitness = _validate(course, candidates)
    for index, champions in enumerate(reigns):
        scores = zip(success[index], fitness[index], candidates[index], strict=True)
        rows = np.array(
            [(0, 0, False, s, f, 0.0, genome) for s, f, genome in scores], champions.dtype
        )
        ranks = list(map(cell.stage.rank_champion, rows))
        best = ranks.index(max(ranks))
        if len(champions) == 0 or ranks[best] > cell.stage.rank_champion(champions[-1]):
            winners[index] = rows[[best]]
    if winners:
        genomes = np.stack([winner["genome"] for winner in winners.values()])
        keys = as_keys(cell.stream(numbers[index], "heldout") for index in winners)
        episodes = cell.assessment.heldout_episodes
        successes = course.score(Lesson(cell.stage.task), genomes, keys, episodes, False).success
        for winner, count in zip(winners.values(), successes, strict=True):
            winner["heldout"] = count / episodes
    return winners


def _validate(course: Course, candidates: Genomes) -> tuple[Floats, Floats]:
    """Success and fitness. One set of episodes serves the whole study, so all champions compare."""
    cell, flat = course.cell, candidates.reshape(1, -1, candidates.shape[-1])
    lesson = Lesson(cell.stage.task, cell.stage.selection_fitness)
    keys = as_keys([stream(cell.study.seed, "validation")])
    screen, episodes = cell.assessment.screen, cell.assessment.validation_episodes
    success, fitness = np.ones((2, flat.shape[1]))
    for count in [
        *[SCREENING_EPISODES] * (screen > 0 and episodes > SCREENING_EPISODES),
        episodes,
    ]:
        if (passed := success >= screen).any():
            scores = course.score(lesson, flat[:, passed], keys, count, True)
            success[passed], fitness[passed] = scores.success[0] / count, scores.fitness[0]
    return success.reshape(candidates.shape[:2]), fitness.reshape(candidates.shape[:2])
