"""Identifies the foraging model by what it computes."""

import hashlib
from functools import cache

from mavevo import _core, graph
from mavevo.forage.arena import Arena
from mavevo.forage.evolution import live
from mavevo.forage.simulator import Simulator
from mavevo.forage.task import Forage
from mavevo.layered import Layered
from mavevo.optimizers.mu_plus_one import MuPlusOne, OnlineEvolution
from mavevo.streams import as_keys

# Small and crowded, so that every rule comes into play within a few ticks.
_ARENA = Arena(size=(120, 100), boxes=(((85, 50), (20, 30)),), cubes=3, start=(30, 30))
_SETTINGS = MuPlusOne(
    population=2,
    structure_rate=1,
    mutation_size=1,
    reevaluation=0.1,
    early_stop=0.9,
    early_stop_checks=2,
)


@cache
def fingerprint() -> str:
    digest = hashlib.sha256()
    for contact in "slide", "stop":
        task = Forage(arena=_ARENA, robots=2, ticks=20, ticks_per_point=3, speed=2, contact=contact)
        simulator = Simulator(task)
        worlds = simulator.new_worlds([simulator.training_key()], _SETTINGS.max_hidden)
        team = [OnlineEvolution(_SETTINGS, key, task.ticks) for key in range(task.robots)]
        for _ in range(20):
            points = live(simulator, worlds, [team], share_range=60)
            digest.update(
                f"{points[0]:f}".encode() + worlds.rows.tobytes() + team[0].genome.tobytes()
            )
    return digest.hexdigest()[:12]


@cache
def hash_scoring() -> str:
    """Hash the points that random layered networks earn in fresh worlds."""
    task = Forage(arena=_ARENA, box_scale=0.8, robots=2, ticks=60, ticks_per_point=3, speed=2)
    network = Layered(len(graph.SENSORS), 3, len(graph.OUTPUTS), (2,))
    genomes = list(graph.layered(network, _core.uniform(as_keys(range(8)), network.size)))
    return hashlib.sha256(Simulator(task).score(genomes, range(8), 2).tobytes()).hexdigest()[:12]
