"""Networks in layers: how a flat genome maps onto one, and how they grow."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mavevo.arrays import Genomes

MAX_HIDDEN = 1024
MAX_SIZE = 250_000  # weights; a controller file with more could not be opened
MAX_LAYERS, MAX_DEEP_UNITS = 4, 256  # as in cpp/flight/model.hpp


@dataclass(frozen=True)
class Layered:
    inputs: int
    hidden: int  # tanh units; 0 for a perceptron
    outputs: int
    deeper: tuple[int, ...] = ()  # the units of any further hidden layers

    @property
    def widths(self) -> list[int]:
        return [*filter(None, [self.hidden]), *self.deeper]

    def shapes(self) -> list[tuple[int, int]]:
        """Neurons and their weights, layer by layer. A neuron's last weight is its bias."""
        sizes = [self.inputs, *self.widths, self.outputs]
        return [(neurons, sources + 1) for sources, neurons in pairwise(sizes)]

    @property
    def size(self) -> int:
        return sum(neurons * weights for neurons, weights in self.shapes())

    def layers(self, genomes: NDArray[Any]) -> list[NDArray[Any]]:
        """Views of the last axis of `genomes` in the layers' shapes."""
        layers, start = [], 0
        for neurons, weights in self.shapes():
            flat = genomes[..., start : start + neurons * weights]
            layers.append(flat.reshape(*genomes.shape[:-1], neurons, weights))
            start += neurons * weights
        return layers

    def adopt(self, genomes: Genomes, source: "Layered") -> Genomes:
        """The same networks in this shape. New inputs and units come last, at zero weight."""
        moved = np.zeros((*genomes.shape[:-1], self.size), np.float32)
        for old, new in zip(source.layers(genomes), self.layers(moved), strict=True):
            _copy_weights(old, new[..., : old.shape[-2], :])
        return moved

    def attach(
        self, genomes: Genomes, first: int, module: Genomes, source: "Layered", taken: Sequence[int]
    ) -> None:
        """Puts a module's hidden units in place from `first` on. It drives the outputs `taken`
        alone, and joins the others at zero weight."""
        (hidden, outputs), (theirs, their_outputs) = self.layers(genomes), source.layers(module)
        units = slice(first, first + source.hidden)
        _copy_weights(theirs, hidden[..., units, :])
        for output in taken:
            outputs[..., output, :] = 0
            outputs[..., output, units] = their_outputs[output, :-1]
            outputs[..., output, -1] = their_outputs[output, -1]


def _copy_weights(old: Genomes, new: Genomes) -> None:
    shared = min(old.shape[-1], new.shape[-1]) - 1
    new[..., :shared] = old[..., :shared]
    new[..., -1] = old[..., -1]
