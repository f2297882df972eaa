"""Foraging with neat-python's recurrent network. The world is the Numba port's, to be generous."""

import math
from itertools import pairwise

import numpy as np
from neat.nn import RecurrentNetwork
from numpy.typing import NDArray

from forage_numba import Array, act, sense

EVERY = 20  # it is slow, so it takes only every so many genomes


def activation(x: float) -> float:
    return math.tanh(2.45 * x)


def run(
    boxes: Array, cubes: Array, ends: NDArray[np.int32], weights: Array, starts: NDArray[np.int64]
) -> tuple[int, int]:
    ticks = points = 0
    for genome, (first, last) in list(enumerate(pairwise(starts)))[::EVERY]:
        links = list(zip(*ends[first:last].T.tolist(), weights[first:last].tolist(), strict=True))
        neurons = [
            (
                neuron,
                activation,
                sum,
                0.0,
                1.0,
                [(s, w) for s, target, w in links if target == neuron],
            )
            for neuron in range(8, max(9, ends[first:last].max()) + 1)
        ]
        network = RecurrentNetwork(list(range(8)), [8, 9], neurons)
        own_cubes, robot = cubes[genome].copy(), np.array([250, 250, 0, 0], np.float32)
        readings = np.ones(8, np.float32)
        for _ in range(5000):
            nearest = sense(boxes, own_cubes, robot, readings)
            inputs = readings.tolist()
            points += act(boxes, own_cubes, robot, nearest, inputs[6], *network.activate(inputs))
        ticks += 5000
    return ticks, points
