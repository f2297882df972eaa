"""A controller for a Gymnasium environment: a layered network."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, cast, override

import numpy as np

from mavevo import _core
from mavevo.analysis.statistics import wilson_interval
from mavevo.arrays import Genomes
from mavevo.controller import Controller, require_names
from mavevo.documents import Document
from mavevo.gym.episodes import output_sums, play
from mavevo.gym.task import GymTask
from mavevo.layered import Layered
from mavevo.layered_files import hidden_layers, read_layers, write_layers
from mavevo.settings import Place, check
from mavevo.simulation.world import Result
from mavevo.task import Task


@dataclass(frozen=True, eq=False)
class GymController(Controller):
    """Its outputs are sums, which `mavevo.gym.actions.actor` turns into an action."""

    encoding_settings = ()

    task: GymTask
    network: Layered
    genome: Genomes
    provenance: Document = field(default_factory=dict)

    @property
    @override
    def inputs(self) -> list[str]:
        return [f"observation_{index}" for index in range(self.network.inputs)]

    @property
    @override
    def outputs(self) -> list[str]:
        return [f"action_{index}" for index in range(self.network.outputs)]

    @classmethod
    @override
    def parse(cls, task: Task, document: Document, place: Place) -> Self:
        task, (hidden, deeper) = cast(GymTask, task), hidden_layers(document, place)
        for key in "inputs", "outputs":
            check(getattr(task, key), {"minimum": 1}, place / "task" / key)
        network = Layered(task.inputs, hidden, task.outputs, deeper)
        made = cls(
            task, network, read_layers(network, document, place), document.get("provenance", {})
        )
        require_names(document, place, inputs=made.inputs, outputs=made.outputs)
        return made

    @override
    def for_task(self, task: Task) -> Self:
        task = cast(GymTask, task)
        if (task.inputs, task.outputs) != (self.network.inputs, self.network.outputs):
            raise Place(task.label()).error("does not have the network's inputs and outputs")
        return replace(self, task=task)

    @override
    def score(self, key: int, episodes: int, threads: int) -> Document:
        trials = ((self.genome, _core.substream(key, n)) for n in range(episodes))
        results = play(self.task, self.network, trials)
        reward, successes, steps = np.nansum(results, axis=0).tolist()
        has_criterion = not np.isnan(results[:, 1]).all()
        return {
            "success": successes / episodes if has_criterion else None,
            "success_interval": list(wilson_interval(successes, episodes))
            if has_criterion
            else None,
            "fitness": reward / episodes,
            "steps": int(steps),
        }

    @override
    def summarise(self, results: Sequence[Result]) -> Document:
        raise Place("sim").error(f"{self.task.label()} is its own simulator")

    @override
    def _think(self, rows: Genomes) -> Genomes:
        return output_sums(self.network.layers(self.genome), rows.astype(float)).astype(np.float32)

    @override
    def _describe(self) -> tuple[str, Document]:
        return "continuous", write_layers(self.network, self.genome)
