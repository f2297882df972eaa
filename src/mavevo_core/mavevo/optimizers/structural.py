"""A genetic algorithm that evolves which links and hidden units a layered network has.

A weight of exactly 0 is a link that is absent, and a unit with no link out is unused. So every
genome fits the same kernel, and its controller file is an ordinary one.
"""

from dataclasses import astuple, dataclass
from typing import override

import numpy as np
from numpy.typing import ArrayLike

from mavevo import _core
from mavevo.arrays import Floats, Keys, State, Weights
from mavevo.layered import Layered
from mavevo.optimizers.base import Search
from mavevo.optimizers.paper_ga import PaperGA
from mavevo.settings import redefault, setting

_FAINT = 0.01  # a new link's weight is within this, so that behaviour barely changes


@dataclass(frozen=True)
class Structural(Search, PaperGA):
    name = "structural"

    immigrants: int = redefault(PaperGA, "immigrants", 0)
    initial_range: float = redefault(PaperGA, "initial_range", 1.0)
    mutation_rate: float = redefault(PaperGA, "mutation_rate", 0.3)
    mutation_size: float = redefault(PaperGA, "mutation_size", 1.0)
    structure_rate: float = setting(
        0.4, "Chance of deleting a link, adding one or adding a unit", minimum=0, maximum=1
    )

    @override
    def unsuited(self, network: Layered) -> str | None:
        return "structural takes at most one hidden layer" if network.deeper else None

    @override
    def start(self, keys: Keys, network: Layered, inherited: Weights | None = None) -> State:
        """From nothing, each output has one hidden unit, which hears every input."""
        genomes = super().start(keys, network, inherited)["genomes"].astype(np.float32)
        if inherited is None and network.hidden:
            outputs = network.layers(genomes)[1]
            own = np.arange(network.outputs) % network.hidden
            outputs[..., :-1] *= np.arange(network.hidden) == own[:, None]
            _clear_unused(network, genomes)
        return {"genomes": genomes, "network": np.tile(astuple(network)[:3], (len(keys), 1))}

    @override
    def tell(self, state: State, fitness: Floats, keys: Keys) -> State:
        network = Layered(*state["network"][0].tolist())
        linked = self.copies(state["genomes"], fitness) != 0
        genomes = np.where(linked, super().tell(state, fitness, keys)["genomes"], np.float32(0))
        mutants = genomes[:, self.elites :]
        draws = _core.uniform(_core.substreams(keys, 0), mutants.shape[1] * 6)
        draws = draws.reshape(*mutants.shape[:2], 6)
        for index in zip(*np.nonzero(abs(draws[..., 0]) < self.structure_rate), strict=True):
            _vary(network, mutants[index], *draws[index][1:].tolist())
        _clear_unused(network, genomes)
        return {**state, "genomes": genomes}


def _vary(network: Layered, genome: Weights, kind: float, choice: float, *signed: float) -> None:
    """Every draw is uniform from -1 to 1."""

    def pick(options: ArrayLike, draw: float = choice) -> Weights:
        """One index where `options` is true, or none."""
        indices = np.flatnonzero(options)
        return indices[int(abs(draw) * len(indices)) :][:1]

    possible, layers = np.ones(network.size, bool), network.layers(genome)
    if network.hidden:
        used = layers[1][:, :-1].any(axis=0)
        into, out_of = network.layers(possible)
        into[~used], out_of[:, :-1] = False, used
    if kind < -1 / 3:
        genome[pick(genome != 0)] = 0
    elif kind < 1 / 3 or not network.hidden:
        genome[pick(possible & (genome == 0))] = _FAINT * signed[0]
    else:
        unit, output = pick(~used), int(abs(signed[1]) * network.outputs)
        layers[0][unit, pick(np.ones(network.inputs), signed[2])] = signed[0]
        layers[1][output, unit] = _FAINT * signed[1]


def _clear_unused(network: Layered, genomes: Weights) -> None:
    if network.hidden:
        hidden, outputs = network.layers(genomes)
        hidden[~outputs[..., :-1].any(axis=-2)] = 0
