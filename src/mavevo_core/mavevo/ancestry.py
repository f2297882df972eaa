"""Where a cell's replicates start: from nothing, or from an earlier stage's last populations."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

from mavevo.optimizers.base import Search
from mavevo.replicate import Replicate
from mavevo.studies.model import Cell


@dataclass(frozen=True)
class Ancestry:
    """A finished cell. Each replicate's `history` holds its recent generations."""

    cell: Cell
    replicates: list[Replicate]
    spent: int  # live steps of all its replicates and all the stages before
    discarded: int  # steps outside a replicate's own line of descent that it owes its start to
    modules: tuple["Ancestry", ...] = ()  # cells that were evolved apart, for the heir to join

    def ancestor(self, heir: Cell, number: int) -> Replicate:
        if heir.stage.inherit == "own":
            return self.replicates[number]
        if isinstance(self.cell.stage.optimizer, Search):  # its last samples may follow a restart
            return max(
                self.replicates, key=lambda r: self.cell.stage.rank_champion(r.champions[-1])
            )
        return max(
            self.replicates,
            key=lambda replicate: (
                math.fsum(replicate.history["mean_fitness"]) / len(replicate.history)
            ),
        )

    def forebears(self, heir: Cell, number: int) -> list[Replicate]:
        return [self.ancestor(heir, number), *(m.replicates[number] for m in self.modules)]

    def steps_behind(self, heir: Cell, number: int) -> int:
        return sum(forebear.total_steps for forebear in self.forebears(heir, number))

    def discarded_for(self, heir: Cell) -> int:
        """Picking the best replicate takes all of them."""
        if heir.stage.inherit == "own":
            return self.discarded
        return self.spent - self.ancestor(heir, 0).total_steps


def hash_origin(cell: Cell, ancestry: Ancestry | None, number: int) -> str:
    """Hash everything that replicate `number` of `cell` inherits from earlier stages."""
    if ancestry is None:
        return "random"
    sources = ancestry.forebears(cell, number)
    # Online evolution keeps its champion in `state`, and has no `genome` column.
    champions = (r.champions[-1] for r in sources if "genome" in (r.champions.dtype.names or ()))
    return _hash([*_serialize_states(sources), *(row["genome"].tobytes() for row in champions)])


def hash_legacy_origin(cell: Cell, ancestry: Ancestry | None) -> str:
    """Return the `origin` that checkpoints up to 0.3.0 store. It covers only replicate 0."""
    if ancestry is None:
        return "random"
    parts = list(_serialize_states(ancestry.forebears(cell, 0)))
    source_cells = [source.cell for source in (ancestry, *ancestry.modules)]
    if any(source.stage.target_success for source in source_cells):
        parts += [str(source.budgets()).encode() for source in source_cells]
    return _hash(parts)


def _serialize_states(replicates: list[Replicate]) -> Iterator[bytes]:
    for replicate in replicates:
        yield from (replicate.state[name].tobytes() for name in sorted(replicate.state))
        yield str(replicate.total_steps).encode()


def _hash(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
