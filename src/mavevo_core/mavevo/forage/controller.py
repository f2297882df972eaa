"""A foraging controller: a recurrent network of any topology."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast, override

import numpy as np

from mavevo import graph
from mavevo.analysis.statistics import mean_margin
from mavevo.arrays import Floats, Genomes
from mavevo.controller import MAX_WEIGHT, Controller, numbers, require_names
from mavevo.documents import Document
from mavevo.forage.simulator import Simulator
from mavevo.forage.task import Forage
from mavevo.settings import Place, check, choose, mapping_schema
from mavevo.simulation.world import Result
from mavevo.task import Task

REPORTED_TICKS = 5000  # points are given per this many ticks, whatever an episode's length

_NETWORK = mapping_schema(
    {"kind": {"enum": ["graph"]}, "links": {"type": "array"}}, ["kind", "links"]
)
_LINK_KEYS = ("from", "to", "weight")
_LINK = mapping_schema({key: {} for key in _LINK_KEYS}, required=_LINK_KEYS)
_HIDDEN = re.compile(r"hidden_([0-9]{1,12})")
_FIXED = {name: number for number, name in enumerate(graph.FIXED_NEURONS)}


def neuron_name(number: float) -> str:
    hidden = int(number) - graph.FIRST_HIDDEN
    return graph.FIXED_NEURONS[int(number)] if hidden < 0 else f"hidden_{hidden}"


@dataclass(frozen=True, eq=False)
class ForageController(Controller):
    encoding_settings = ("red_range", "cone_width", "proximity_range", "ray_angle")

    task: Forage
    genome: graph.Links
    provenance: Document = field(default_factory=dict)

    @property
    @override
    def inputs(self) -> list[str]:
        return list(graph.SENSORS)

    @property
    @override
    def outputs(self) -> list[str]:
        return list(graph.OUTPUTS)

    @classmethod
    @override
    def parse(cls, task: Task, document: Document, place: Place) -> Self:
        check(document["encoding"]["kind"], {"enum": ["continuous"]}, place / "encoding" / "kind")
        require_names(document, place, inputs=list(graph.SENSORS), outputs=list(graph.OUTPUTS))
        check(document["network"], _NETWORK, place / "network")
        place = place / "network" / "links"
        weights: dict[tuple[int, int], float] = {}
        for index, link in enumerate(document["network"]["links"]):
            where = place / index
            if not (isinstance(link, dict) and link.keys() == {*_LINK_KEYS}):
                check(link, _LINK, where)  # too slow to run on every link
            source, target = (_neuron(link[end], where / end) for end in ("from", "to"))
            if target < graph.FIRST_OUTPUT:
                raise (where / "to").error(f"{link['to']} is an input")
            if (source, target) in weights:
                raise where.error(f"links {link['from']} to {link['to']} a second time")
            weight = numbers(link["weight"], (), MAX_WEIGHT, where / "weight")
            weights[source, target] = weight.item()
        genome = np.array([(*pair, weight) for pair, weight in weights.items()], float).reshape(
            -1, 3
        )
        if len(graph.hidden_neurons(genome)) > graph.MAX_HIDDEN:
            raise place.error(f"has more than the limit of {graph.MAX_HIDDEN} hidden neurons")
        return cls(cast(Forage, task), genome, document.get("provenance", {}))

    @override
    def for_task(self, task: Task) -> Self:
        return replace(self, task=cast(Forage, task))

    @override
    def score(self, key: int, episodes: int, threads: int) -> Document:
        (points,) = Simulator(self.task, threads).score([self.genome], [key], episodes)
        return self._summary(points)

    @override
    def summarise(self, results: Sequence[Result]) -> Document:
        return self._summary(np.array([result.points for result in results]))

    def _summary(self, points: Floats) -> Document:
        episodes = len(points)
        mean, scale = float(points.mean()), REPORTED_TICKS / self.task.ticks
        margin = float(mean_margin(points)) if episodes > 1 else self.task.most_points
        interval = max(0.0, mean - margin), min(self.task.most_points, mean + margin)
        return {
            "points": mean * scale,
            "points_interval": [end * scale for end in interval],
            "success": mean / self.task.most_points,
            "steps": episodes * self.task.ticks * self.task.robots,
        }

    @override
    def _think(self, rows: Genomes) -> Genomes:
        return Simulator(self.task).think(self.genome, rows)

    @override
    def _describe(self) -> tuple[str, Document]:
        links = [
            {"from": neuron_name(source), "to": neuron_name(target), "weight": weight}
            for source, target, weight in self.genome.tolist()
        ]
        return "continuous", {"kind": "graph", "links": links}


def _neuron(name: Any, place: Place) -> int:
    if found := _HIDDEN.fullmatch(str(name)):
        return graph.FIRST_HIDDEN + int(found[1])
    return _FIXED[name] if str(name) in _FIXED else choose(_FIXED | {"hidden_0": 0}, name, place)
