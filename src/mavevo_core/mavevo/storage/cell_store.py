"""One cell's folder: its checkpoints, histories and champion."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from mavevo import __version__
from mavevo.ancestry import Ancestry, hash_legacy_origin, hash_origin
from mavevo.controller import Controller
from mavevo.controller_files import CHAMPION_FILE
from mavevo.documents import Document
from mavevo.errors import InputError
from mavevo.families import method_of
from mavevo.replicate import RECENT_GENERATIONS, Replicate, pack, rank, unpack
from mavevo.settings import Place, check_version
from mavevo.storage.atomic import sync, write_atomically
from mavevo.storage.history import HistoryFile
from mavevo.studies.model import Cell

log = logging.getLogger(__name__)

CHECKPOINT_VERSION = 1


class CellStore:
    """Holds each replicate with its recent generations as `history`. Opening writes nothing."""

    def __init__(self, path: Path, cell: Cell, ancestry: Ancestry | None) -> None:
        self.path = path
        self.cell = cell
        self.ancestry = ancestry
        self.superseded = False  # what is on disk grew from a start that has since changed
        self._origins: dict[int, str] = {}  # cache of `hash_origin`, by replicate number
        # A replicate and its history's checksum change together, so Ctrl-C cannot part them.
        self._entries: dict[int, tuple[Replicate, int]] = {}
        self._unsaved: set[int] = set()
        self._checkpoint: Path | None = None

    @property
    def replicates(self) -> list[Replicate]:
        return [replicate for replicate, _ in self._entries.values()]

    def history_file(self, number: int) -> HistoryFile:
        return HistoryFile(self.path / f"history-{number:03}.bin")

    def unfinished(self) -> list[Replicate]:
        return [r for r in self.replicates if not self.cell.has_finished(r)]

    def finished(self) -> bool:
        return len(self._entries) >= self.cell.study.replicates and not self.unfinished()

    def discarded_steps(self) -> int:
        return self.ancestry.discarded_for(self.cell) if self.ancestry else 0

    def as_ancestry(self) -> Ancestry:
        spent = sum(replicate.steps for replicate in self.replicates)
        if self.ancestry:
            spent += sum(earlier.spent for earlier in (self.ancestry, *self.ancestry.modules))
        return Ancestry(self.cell, self.replicates, spent, self.discarded_steps())

    def best_rank(self) -> tuple[float, float]:
        best = self._find_best_replicate()
        return rank(best.champions[-1]) if best else (-1.0, 0.0)

    def champion(self) -> Controller | None:
        """The best of the replicates' champions, by validation."""
        best = self._find_best_replicate()
        if best is None:
            return None
        champion = best.champions[-1]
        provenance = {
            "mavevo": __version__,
            "seed": self.cell.study.seed,
            "cell": self.cell.name,
            "optimizer": self.cell.stage.optimizer.name,
            "replicate": best.number,
            "generation": int(champion["generation"]),
            "validation_success": float(champion["validation"]),
            "heldout_success": float(champion["heldout"]),
        }
        return method_of(self.cell).champion(self.cell, best, provenance)

    def load(self) -> None:
        """Takes the newest whole checkpoint, if there is one."""
        for path in self._checkpoints()[::-1]:
            try:
                self._load(path)
            except InputError:
                raise
            except (ValueError, FileNotFoundError) as error:
                log.warning("%s is damaged and was passed over: %s", path, error)
            else:
                return

    def read_checkpointed_replicates(self) -> list[Replicate]:
        """Return the replicates of every readable checkpoint, without checking their origins."""
        replicates = []
        for path in self._checkpoints():
            with suppress(ValueError):
                replicates += unpack(path.read_bytes())[1]
        return replicates

    def accept(self, replicate: Replicate) -> None:
        """Takes a replicate whose `history` holds the generations since it was last accepted."""
        before, checksum = self._entries.get(replicate.number, (replicate, 0))
        self.path.mkdir(parents=True, exist_ok=True)
        history = self.history_file(replicate.number)
        checksum = history.write(before.generation, replicate.history, checksum)
        recent = np.concatenate([before.history, replicate.history])[-RECENT_GENERATIONS:].copy()
        self._unsaved.add(replicate.number)
        self._entries[replicate.number] = replace(replicate, history=recent), checksum

    def save(self) -> None:
        """Writes a checkpoint, and keeps the whole one before it."""
        if not self._unsaved:
            return
        for number in self._unsaved:
            sync(self.history_file(number).path)
        header = {
            "version": CHECKPOINT_VERSION,
            "origins": [self._get_origin(number) for number in self._entries],
            "checksums": [checksum for _, checksum in self._entries.values()],
        }
        older = self._checkpoints()
        serial = int(older[-1].stem.removeprefix("checkpoint-")) + 1 if older else 1
        path = self.path / f"checkpoint-{serial:08}.npz"
        write_atomically(path, pack(header, self.replicates))
        for stale in older:
            if stale != self._checkpoint:
                stale.unlink()
        self._checkpoint = path
        self._unsaved.clear()

    def save_champion(self) -> None:
        if champion := self.champion():
            champion.save(self.path / CHAMPION_FILE)

    def _find_best_replicate(self) -> Replicate | None:
        rank_champion = self.cell.stage.rank_champion
        return max(self._assessed(), key=lambda r: rank_champion(r.champions[-1]), default=None)

    def _assessed(self) -> list[Replicate]:
        return [replicate for replicate in self.replicates if len(replicate.champions)]

    def _checkpoints(self) -> list[Path]:
        return sorted(self.path.glob(f"checkpoint-{'[0-9]' * 8}.npz"))

    def _get_origin(self, number: int) -> str:
        if number not in self._origins:
            self._origins[number] = hash_origin(self.cell, self.ancestry, number)
        return self._origins[number]

    def _matches_origins(self, header: Document, replicates: list[Replicate]) -> bool:
        """Return whether every replicate started from what the earlier stages hold now."""
        if "origins" in header:
            return bool(header["origins"] == [self._get_origin(r.number) for r in replicates])
        # Extending a replicate adds steps, so `inherited_steps` covers the other replicates.
        return header["origin"] == hash_legacy_origin(self.cell, self.ancestry) and (
            self.ancestry is None
            or all(
                r.inherited_steps == self.ancestry.steps_behind(self.cell, r.number)
                for r in replicates
            )
        )

    def _load(self, path: Path) -> None:
        header, replicates = unpack(path.read_bytes())
        check_version(header, CHECKPOINT_VERSION, Place(str(path)))
        if not self._matches_origins(header, replicates):
            self.superseded = True
            return
        entries = list(zip(replicates, header["checksums"], strict=True))
        for replicate, checksum in entries:
            history = self.history_file(replicate.number)
            if history.checksum(replicate.generation) != checksum:
                raise ValueError(f"{history.path.name} does not match it")
        self._entries = {entry[0].number: entry for entry in entries}
        self._checkpoint = path
