"""Flies a stage's genomes in another simulator."""

from collections.abc import Iterator
from itertools import product
from typing import override

import numpy as np

from mavevo.arrays import Floats, Genomes, Keys
from mavevo.flight.architecture import Architecture
from mavevo.flight.controller import FlightController
from mavevo.flight.simulator import Measures, Simulator, TakeOffOrder
from mavevo.flight.tasks import FlightTask
from mavevo.simulation.venue import Trial, Venue
from mavevo.streams import genome_keys


class Elsewhere(Simulator):
    def __init__(
        self, task: FlightTask, architecture: Architecture, threads: int, venue: Venue
    ) -> None:
        super().__init__(task, architecture, threads)
        self._architecture, self._venue = architecture, venue

    @override
    def flights(
        self, genomes: Genomes, keys: Keys, episodes: int, shared: bool, order: TakeOffOrder | None
    ) -> Iterator[Floats]:
        shape, own = (*genomes.shape[:2], episodes), genome_keys(keys, genomes.shape[1], shared)
        trials = [
            Trial(
                FlightController(self.task, self._architecture, genomes[group, genome]),
                int(own[group, genome]),
                episode,
            )
            for group, genome, episode in product(*map(range, shape))
        ]
        results = np.reshape(self._venue.run(trials, self._threads), (*shape, -1))
        yield results.transpose(3, 2, 0, 1)[: len(Measures._fields)]
