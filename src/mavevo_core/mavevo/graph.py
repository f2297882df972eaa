"""Recurrent networks of any topology, as lists of links, and the ways they vary.

The operators are those of Schlachter et al., "Incremental Online Evolution and Adaptation of
Neural Networks for Robot Control in Dynamic Environments", section II-C. None changes its input.
"""

from itertools import accumulate, pairwise, product, starmap

import numpy as np

from mavevo import _core
from mavevo.arrays import Floats, Genomes, limit_mutation
from mavevo.layered import Layered

# Rows of source, target and weight. Neurons are numbered: SENSORS, the bias, OUTPUTS, then hidden.
type Links = Floats

SENSORS = (
    *(f"{kind}_{side}" for kind in ("red", "proximity") for side in ("left", "middle", "right")),
    "touch",
)
OUTPUTS = ("left", "right")
FIXED_NEURONS = (*SENSORS, "bias", *OUTPUTS)
FIRST_OUTPUT, FIRST_HIDDEN = len(SENSORS) + 1, len(FIXED_NEURONS)
HIDDEN_IDENTITIES = 10**12  # so many that two different splits all but never share one
MAX_HIDDEN = 254


def blank() -> Links:
    """Every input linked to both outputs, at zero weight."""
    pairs = product(range(FIRST_OUTPUT), range(FIRST_OUTPUT, FIRST_HIDDEN))
    return np.array([(*pair, 0) for pair in pairs], np.float64)


def layered(network: Layered, genomes: Genomes) -> Links:
    """Links by [genome, link, 3]. Each hidden layer delays what is sensed by one tick."""
    ends = accumulate(network.widths, initial=FIRST_HIDDEN)
    groups = [
        range(len(SENSORS)),
        *starmap(range, pairwise(ends)),
        range(FIRST_OUTPUT, FIRST_HIDDEN),
    ]
    pairs = [
        (source, target)
        for sources, targets in pairwise(groups)
        for target in targets
        for source in (*sources, len(SENSORS))
    ]
    return np.dstack([np.broadcast_to(pairs, (*genomes.shape, 2)), genomes]).astype(np.float64)


def hidden_neurons(links: Links) -> list[int]:
    """A hidden neuron exists while a link touches it."""
    return sorted(int(end) for end in set(links[:, :2].ravel().tolist()) if end >= FIRST_HIDDEN)


def perturb(links: Links, draws: Floats, rate: float, size: float, limit: float) -> Links:
    """`draws` are uniform from -1 to 1, one a link. One within the rate is uniform there too."""
    child = links.copy()
    moves = draws * (np.abs(draws) < rate) * (size / max(rate, 1e-30))
    child[:, 2] = limit_mutation(links[:, 2] + moves, links[:, 2], limit)
    return child


def delete_link(links: Links, choice: float) -> Links:
    """Here and below, `choice` is uniform from 0 to 1."""
    index = int(choice * len(links))
    return np.concatenate([links[:index], links[index + 1 :]])


def add_link(links: Links, choice: float) -> Links:
    """At zero weight, between any two neurons not yet linked that way, a neuron and itself too."""
    sources = [*range(FIRST_HIDDEN), *hidden_neurons(links)]
    present = _pairs(links)
    absent = [pair for pair in product(sources, sources[FIRST_OUTPUT:]) if pair not in present]
    return np.concatenate([links, [(*absent[int(choice * len(absent))], 0)]]) if absent else links


def split_link(links: Links, choice: float, max_hidden: int) -> Links:
    """A new neuron takes the link's weight in, and has 1 out.

    Its identity is a hash of the link's ends. So robots that split the same link make the same
    neuron, and `crossover` can line genomes up with no shared innovation counter.
    """
    hidden = hidden_neurons(links)
    if len(links) == 0 or len(hidden) >= max_hidden:
        return links
    source, target, weight = links[int(choice * len(links))].tolist()
    key = _core.substream(_core.substream(0, int(source)), int(target))
    while (neuron := FIRST_HIDDEN + key % HIDDEN_IDENTITIES) in hidden:
        key = _core.substream(key, 0)
    halves = [(source, neuron, weight), (neuron, target, 1)]
    return np.concatenate([delete_link(links, choice), halves])


def crossover(fitter: Links, other: Links, draws: Floats) -> Links:
    """The fitter parent's topology. A link that both have takes either one's weight."""
    theirs = _pairs(other)
    child = fitter.copy()
    for row, (pair, draw) in enumerate(zip(_pairs(fitter), draws.tolist(), strict=True)):
        if draw > 0 and pair in theirs:
            child[row, 2] = theirs[pair]
    return child


def _pairs(links: Links) -> dict[tuple[float, float], float]:
    return {(source, target): weight for source, target, weight in links.tolist()}
