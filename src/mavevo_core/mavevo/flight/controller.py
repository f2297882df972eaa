"""A flight controller: a layered network."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, cast, override

import numpy as np

from mavevo.analysis.statistics import wilson_interval
from mavevo.arrays import Genomes
from mavevo.controller import Controller, require_names
from mavevo.documents import Document
from mavevo.flight.architecture import ROTATIONS, Architecture
from mavevo.flight.simulator import Measures, Simulator
from mavevo.flight.tasks import FlightTask
from mavevo.layered_files import hidden_layers, read_layers, write_layers
from mavevo.settings import Place, check, choose
from mavevo.simulation.world import Result
from mavevo.streams import as_keys
from mavevo.task import Task


@dataclass(frozen=True, eq=False)
class FlightController(Controller):
    encoding_settings = ("distance_scale", "distance_bin")

    task: FlightTask
    architecture: Architecture
    genome: Genomes
    provenance: Document = field(default_factory=dict)

    @property
    @override
    def inputs(self) -> list[str]:
        return self.architecture.inputs(self.task)

    @property
    @override
    def outputs(self) -> list[str]:
        return self.architecture.outputs()

    @classmethod
    @override
    def parse(cls, task: Task, document: Document, place: Place) -> Self:
        task = cast(FlightTask, task)
        check(
            document["outputs"], {"minItems": 2, "maxItems": len(ROTATIONS) + 1}, place / "outputs"
        )
        hidden, deeper = hidden_layers(document, place)
        encodings = {"continuous": False, "discrete": True}
        discrete = choose(encodings, document["encoding"]["kind"], place / "encoding" / "kind")
        architecture = Architecture(len(document["outputs"]) - 1, hidden, discrete, deeper)
        require_names(
            document, place, outputs=architecture.outputs(), inputs=architecture.inputs(task)
        )
        genome = read_layers(architecture.network(task), document, place)
        return cls(task, architecture, genome, document.get("provenance", {}))

    @override
    def for_task(self, task: Task) -> Self:
        task = cast(FlightTask, task)
        old, new = map(self.architecture.network, (self.task, task))
        return replace(self, task=task, genome=new.adopt(self.genome, old))

    @override
    def score(self, key: int, episodes: int, threads: int) -> Document:
        simulator = Simulator(self.task, self.architecture, threads)
        return self._summary(
            simulator.fly(self.genome[None, None], as_keys([key]), episodes), episodes
        )

    @override
    def summarise(self, results: Sequence[Result]) -> Document:
        return self._summary(
            Measures(*np.sum(results, axis=0)[: len(Measures._fields)]), len(results)
        )

    def _summary(self, totals: Measures, episodes: int) -> Document:
        return {
            "success": totals.success.item() / episodes,
            "success_interval": list(wilson_interval(totals.success.item(), episodes)),
            "half_success": totals.half_success.item() / episodes,
            "fitness": Simulator(self.task, self.architecture).fitness(totals, episodes).item(),
            "steps": int(totals.steps.item()),
        }

    @override
    def _think(self, rows: Genomes) -> Genomes:
        return Simulator(self.task, self.architecture).think(self.genome, rows)

    @override
    def _describe(self) -> tuple[str, Document]:
        kind = "discrete" if self.architecture.discrete else "continuous"
        return kind, write_layers(self.architecture.network(self.task), self.genome)
