"""Identifies the flight model by what it computes."""

import hashlib
from functools import cache
from typing import Any

from mavevo import _core
from mavevo.flight.architecture import ARCHITECTURES, Architecture
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import FlightTask, Follow, Reach, Rendezvous, Starts
from mavevo.optimizers.paper_ga import PaperGA
from mavevo.streams import as_keys, stream

# A small, crowded world, in which random networks meet every rule within a few steps.
_WORLD: dict[str, Any] = {
    "volume": (90.0, 100.0, 60.0),
    "goal_spread": (25.0, 30.0, 14.0),
    "start_inset": 20.0,
    "goal_radius": 30.0,
    "energy": 40,
    "distance_scale": 50.0,
    "distance_bin": 5.0,
}
_DISTURBANCES: dict[str, Any] = {
    "lag": 1.5,
    "delay": 2.5,
    "noise": 3.0,
    "heading_noise": 5.0,
    "wind": 0.3,
    "bank_limit": 0.7,
    "pitch_limit": 20.0,
    "climb_limit": 0.25,
}
_STARTS: dict[str, Any] = {
    "start_spread": (10.0, 10.0, 10.0),
    "pitch_spread": 15.0,
    "goal_offset": (2.0, -2.0, 0.5),
}
# With this `max_turn`, the guard's margins leave part of the volume free.
_GUARD: dict[str, Any] = {"guarded": True, "max_turn": 20.0, "max_pitch": 25.0, "reaction": 1.0}
# Settings that exercise each rule that `fingerprint` leaves out.
_RULE_TASKS: dict[str, tuple[FlightTask, ...]] = {
    "terms": (
        Follow(**_WORLD, **_STARTS, starts=Starts(((20.0, 30.0, 25.0), (70.0, 60.0, 35.0)))),
        Rendezvous(**_WORLD, **_STARTS, team_size=3),
    ),
    "disturbances": (Follow(**_WORLD, **_DISTURBANCES), Rendezvous(**_WORLD, **_DISTURBANCES)),
    "guard": (Reach(**_WORLD, **_GUARD), Follow(**_WORLD, **_GUARD, lag=1.0, delay=1.0, wind=0.1)),
    "team_guard": (Rendezvous(**_WORLD, **_GUARD, separation=8.0, lag=1.0),),
    "command_terms": (Rendezvous(**_WORLD),),
}
RULES = tuple(_RULE_TASKS)


@cache
def fingerprint() -> str:
    digest = hashlib.sha256()
    optimizer = PaperGA(population=12, initial_range=2.0)
    keys = as_keys([stream("fingerprint")])
    for task in (Reach(**_WORLD), Follow(**_WORLD), Rendezvous(**_WORLD, claim_window=5)):
        for architecture in ARCHITECTURES.values():
            simulator = Simulator(task, architecture)
            state = optimizer.start(keys, architecture.network(task))
            for _ in range(2):
                totals = simulator.fly(optimizer.ask(state), keys, task.episodes)
                fitness = simulator.fitness(totals, task.episodes)
                state = optimizer.tell(state, fitness, keys)
                digest.update(fitness.tobytes() + totals.steps.tobytes())
            digest.update(optimizer.ask(state).tobytes())
    return digest.hexdigest()[:12]


@cache
def hash_rule(rule: str) -> str:
    """Hash the fitness terms of random networks in episodes that exercise `rule`."""
    hashes_commands = rule == "command_terms"  # stored hashes of the other rules exclude them
    digest, keys = hashlib.sha256(), as_keys([stream("fingerprint", rule)])
    for task in _RULE_TASKS[rule]:
        for axes in 1, 2, 3:
            architecture = Architecture(axes, hidden=4, discrete=False, deeper=(3,))
            weight_count = architecture.network(task).size
            genomes = 2 * _core.uniform(keys, 16 * weight_count).reshape(1, 16, weight_count)
            simulator = Simulator(task, architecture, measures_commands=hashes_commands)
            for name, values in simulator.fly(genomes, keys, 4)._asdict().items():
                if (name in task.command_terms) == hashes_commands:
                    digest.update(values.tobytes())
    return digest.hexdigest()[:12]


def list_rules(task: FlightTask) -> list[str]:
    """Return those of `RULES` that episodes of `task` depend on."""
    is_used = {
        "terms": True,
        "command_terms": True,
        "disturbances": any(
            getattr(task, key) != getattr(FlightTask, key) for key in _DISTURBANCES
        ),
        "guard": task.guarded,
        "team_guard": task.guarded and task.crew > 1,
    }
    return [rule for rule in RULES if is_used[rule]]
