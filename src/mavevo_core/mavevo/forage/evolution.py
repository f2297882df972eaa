"""Online evolution in worlds that are never reset. A generation is one evaluation's ticks."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from mavevo import graph
from mavevo.ancestry import Ancestry
from mavevo.arrays import Genomes, Keys, State, ordered_mean
from mavevo.documents import Document
from mavevo.forage.controller import ForageController
from mavevo.forage.course import ForageCourse
from mavevo.forage.simulator import Simulator, Worlds
from mavevo.forage.task import Forage
from mavevo.optimizers.mu_plus_one import MuPlusOne, OnlineEvolution
from mavevo.replicate import CHAMPION, HISTORY, Replicate
from mavevo.streams import stream
from mavevo.studies.lesson import Lesson
from mavevo.studies.model import TARGET_CHECK_GENERATIONS, Cell, Workload

WINDOW = 10  # the paper sums points over this many evaluations


def parts(cell: Cell) -> tuple[Forage, MuPlusOne]:
    return cast(Forage, cell.stage.task), cast(MuPlusOne, cell.stage.optimizer)


def workload(cell: Cell) -> Workload:
    task, _ = parts(cell)
    return Workload(task.ticks * task.robots, task.tick_cost, max(16, 128 // task.robots))


def champion(cell: Cell, replicate: Replicate, provenance: Document) -> ForageController:
    return ForageController(parts(cell)[0], replicate.state["champion"], provenance)


def populations(cell: Cell, replicate: Replicate) -> list[OnlineEvolution]:
    """One for each robot."""
    task, settings = parts(cell)
    loops = []
    for robot in range(task.robots):
        prefix = f"robot{robot}/"
        own = {
            k.removeprefix(prefix): v for k, v in replicate.state.items() if k.startswith(prefix)
        }
        key = cell.stream(replicate.number, prefix)
        loops.append(OnlineEvolution.restore(settings, key, task.ticks, own))
    return loops


def start(cell: Cell, number: int, ancestry: Ancestry | None) -> Replicate:
    task, settings = parts(cell)
    simulator = Simulator(cast(Forage, cell.stage.lesson.task))
    ancestor = ancestry.ancestor(cell, number) if ancestry else None
    earlier = _bequest(ancestry.cell, ancestor) if ancestry and ancestor else []
    loops = []
    for robot in range(task.robots):
        ranked = earlier[robot % len(earlier)] if earlier else []
        genomes, scores = [g for g, _ in ranked], [s for _, s in ranked if settings.carry_on]
        key = cell.stream(number, f"robot{robot}/")
        loops.append(OnlineEvolution(settings, key, task.ticks, genomes, scores))

    sizes = (len(graph.hidden_neurons(genome)) for loop in loops for genome in loop.genomes)
    worlds = simulator.new_worlds([simulator.training_key()], max(settings.max_hidden, *sizes))
    if settings.carry_on and ancestry and ancestor and "world" in ancestor.state:
        before = parts(ancestry.cell)[0]
        if (before.robots, before.arena.cubes) == (task.robots, task.arena.cubes):
            worlds.rows[0], worlds.sequences[0] = (
                ancestor.state["world"],
                ancestor.state["sequence"],
            )
            simulator.settle(worlds)
    state = _state(worlds.rows[0], worlds.sequences[0], worlds.activity, loops, np.empty((0, 3)))
    return Replicate(number, state, np.empty(0, CHAMPION))


def _bequest(cell: Cell, ancestor: Replicate) -> list[list[tuple[graph.Links, float]]]:
    """Each robot's genomes and scores, best first. A fixed network's stage has only a champion."""
    if isinstance(cell.stage.optimizer, MuPlusOne):
        return [loop.ranked() for loop in populations(cell, ancestor)]
    return [[(ForageCourse(cell).controller(ancestor.champions[-1]["genome"], {}).genome, 0.0)]]


def advance(
    cell: Cell, replicates: list[Replicate], lesson: Lesson, seconds: float, threads: int
) -> list[Replicate]:
    deadline = time.monotonic() + seconds
    task, settings = parts(cell)
    simulator, cost = Simulator(cast(Forage, lesson.task), threads), task.ticks * task.robots
    teams = [populations(cell, replicate) for replicate in replicates]
    capacity = max(replicate.state["activity"].size for replicate in replicates) // task.robots
    worlds = Worlds(
        np.stack([replicate.state["world"] for replicate in replicates]),
        np.stack([replicate.state["sequence"] for replicate in replicates]),
        np.zeros((len(replicates) * task.robots, capacity), np.float32),
    )
    activity = [
        team[:, : replicate.state["activity"].size // task.robots]
        for team, replicate in zip(np.split(worlds.activity, len(teams)), replicates, strict=True)
    ]
    for view, replicate in zip(activity, replicates, strict=True):
        view[:] = replicate.state["activity"].reshape(view.shape)

    if lesson.fresh:
        simulator.settle(worlds)  # a box may have grown over something

    points, best = [], []
    for _ in range(min(_generations_to_assessment(cell, r, cost) for r in replicates)):
        points.append(live(simulator, worlds, teams, settings.share_range))
        best.append([max(loop.best_score() for loop in team) for team in teams])
        if time.monotonic() >= deadline:
            break

    history = np.zeros((len(points), len(replicates)), HISTORY)
    history["mean_fitness"], history["max_fitness"], history["steps"] = points, best, cost
    history["mean_success"] = history["mean_fitness"] / simulator.task.most_points
    history["max_success"] = history["max_fitness"] / simulator.task.most_points
    advanced = [
        replace(
            r,
            state=_state(
                worlds.rows[i], worlds.sequences[i], activity[i], teams[i], r.state["champion"]
            ),
            generation=r.generation + len(history),
            steps=r.steps + cost * len(history),
            history=history[:, i],
        )
        for i, r in enumerate(replicates)
    ]
    due = [
        i
        for i, r in enumerate(advanced)
        if cell.has_spent(r) or r.generation % _assessment_interval(cell) == 0
    ]
    if due:
        crowned = _crown(
            cell, Simulator(task, threads), [advanced[i] for i in due], [teams[i] for i in due]
        )
        for i, replicate in zip(due, crowned, strict=True):
            advanced[i] = replicate
    return advanced


def live(
    simulator: Simulator, worlds: Worlds, teams: list[list[OnlineEvolution]], share_range: float
) -> list[float]:
    """One generation. Returns each world's points per robot."""
    loops = [loop for team in teams for loop in team]
    earned, left = np.zeros(len(loops), np.int64), simulator.task.ticks
    while left:
        ticks = min(left, *(loop.ticks_to_decision for loop in loops))
        points = simulator.run(worlds, [loop.genome for loop in loops], ticks)
        earned += points
        left -= ticks
        if share_range and not left:
            _share(simulator.robots(worlds), teams, share_range)
        swapped = [loop.feed(p, ticks) for loop, p in zip(loops, points.tolist(), strict=True)]
        worlds.activity[swapped] = 0
    return list(earned.reshape(len(teams), -1).sum(axis=1) / simulator.task.robots)


def _share(robots: Genomes, teams: list[list[OnlineEvolution]], reach: float) -> None:
    """Each robot hears the best stored genome of those in range."""
    offsets = robots[:, :, None, :2] - robots[:, None, :, :2]
    in_range = (offsets[..., 0] ** 2 + offsets[..., 1] ** 2 <= np.float32(reach**2)).tolist()
    for team, hearing in zip(teams, in_range, strict=True):
        offers = [loop.ranked()[0] for loop in team]
        for robot, loop in enumerate(team):
            heard = [offer for o, offer in enumerate(offers) if o != robot and hearing[robot][o]]
            if heard:
                loop.receive(*max(heard, key=lambda offer: offer[1]))


def _assessment_interval(cell: Cell) -> int:
    return TARGET_CHECK_GENERATIONS if cell.stage.target_success else 500


def _generations_to_assessment(cell: Cell, replicate: Replicate, cost: int) -> int:
    affordable = max(1, -(-(cell.stage.total_steps - replicate.total_steps) // cost))
    regular = _assessment_interval(cell) - replicate.generation % _assessment_interval(cell)
    return min(cell.generations - replicate.generation, affordable, regular)


def _crown(
    cell: Cell,
    simulator: Simulator,
    replicates: list[Replicate],
    teams: list[list[OnlineEvolution]],
) -> list[Replicate]:
    """Stored scores are lucky ones, so the best few genomes compete again in fresh worlds."""
    assessment, most = cell.study.assessment, simulator.task.most_points
    entrants = []
    for team in teams:
        ranked = sorted(
            (pair for loop in team for pair in loop.ranked()), key=lambda pair: -pair[1]
        )
        entrants += [genome for genome, _ in ranked[: assessment.candidates]]
    keys = [stream(cell.study.seed, "validation")] * len(entrants)
    validation = ordered_mean(simulator.score(entrants, keys, assessment.validation_episodes), 1)
    places = len(entrants) // len(teams)
    picks = validation.reshape(-1, places).argmax(axis=1) + places * np.arange(len(teams))
    keys = [cell.stream(replicate.number, "heldout") for replicate in replicates]
    heldout = ordered_mean(
        simulator.score([entrants[p] for p in picks], keys, assessment.heldout_episodes), 1
    )
    return [
        replace(
            r,
            state={**r.state, "champion": entrants[pick]},
            champions=np.array(
                [
                    (
                        r.generation,
                        r.total_steps,
                        True,
                        validation[pick] / most,
                        validation[pick],
                        points / most,
                    )
                ],
                CHAMPION,
            ),
        )
        for r, pick, points in zip(replicates, picks, heldout, strict=True)
    ]


def _state(
    world: Genomes,
    sequence: Keys,
    activity: Genomes,
    team: Sequence[OnlineEvolution],
    champion: graph.Links,
) -> State:
    state: State = {
        "world": world,
        "sequence": sequence,
        "activity": activity.ravel(),
        "champion": champion,
    }
    for robot, loop in enumerate(team):
        state |= {f"robot{robot}/{name}": array for name, array in loop.state().items()}
    return state
