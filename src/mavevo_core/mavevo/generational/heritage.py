"""The genomes that a replicate starts from: an earlier stage's, grown and joined by modules."""

from typing import cast

import numpy as np

from mavevo import _core
from mavevo.ancestry import Ancestry
from mavevo.arrays import Genomes
from mavevo.generational.course import Course
from mavevo.generational.seeker import Seeker
from mavevo.optimizers.base import AskTell
from mavevo.streams import as_keys


def heritage(course: Course, number: int, ancestry: Ancestry) -> Genomes:
    """Shaped [1, genome, weight]. Growth leaves every output as it was."""
    cell, network, kind = course.cell, course.network, type(course)
    earlier, ancestor = kind(ancestry.cell), ancestry.ancestor(cell, number)
    genomes = ancestor.champions["genome"][None, -1:]
    if all(cast(AskTell, c.stage.optimizer).bequeaths_population for c in (ancestry.cell, cell)):
        seeker, champion = Seeker(earlier, [ancestor]), genomes[0, 0]
        genomes = seeker.ask()
        if seeker.searching:  # it may have restarted just before the end
            genomes[0, 0] = champion
    genomes, filled = network.adopt(genomes, earlier.network), earlier.network.hidden

    for module, taken in zip(ancestry.modules, cell.stage.join.values(), strict=False):
        champion, source = module.replicates[number].champions["genome"][-1], kind(module.cell)
        network.attach(
            genomes, filled, champion, source.network, [*map(course.blank().outputs.index, taken)]
        )
        filled += source.network.hidden
    if filled < network.hidden:
        # A unit with no weight in would be as silent as its weights out, and slow to wake.
        draws = _core.uniform(as_keys([cell.stream(number, "growth")]), network.size)
        fresh = network.layers(course.scaling().weights(np.float32(0.3) * draws))[0]
        network.layers(genomes)[0][..., filled:, :] = fresh[0, filled:]
    return genomes
