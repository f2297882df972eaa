"""A run folder, for reading: its study, and its cells as far as they have come."""

import json
from dataclasses import replace
from pathlib import Path

from mavevo.ancestry import Ancestry
from mavevo.arrays import Table
from mavevo.documents import Document, Location
from mavevo.errors import InputError
from mavevo.replicate import pack, unpack
from mavevo.settings import Place, check, check_version, choose
from mavevo.storage.cell_store import CellStore
from mavevo.studies.loading import resolve
from mavevo.studies.model import Cell, Study, architecture_suffix
from mavevo.studies.paths import anchor_paths, strip_directories

RUN_VERSION = 1
MANIFEST = "run.json"
_MANIFEST = {
    "type": "object",
    "required": ["version", "model", "versions", "seconds", "study"],
    "properties": {
        "versions": {"type": "array"},
        "seconds": {"type": "number"},
        "rules": {"type": "object"},
        "modules": {"type": "object"},
    },
}


class Run:
    def __init__(self, path: Path) -> None:
        self.path = path
        place = Place(str(path / MANIFEST))
        try:
            self.manifest: Document = json.loads((path / MANIFEST).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{path}: not a run folder; it has no {MANIFEST}") from None
        except (ValueError, RecursionError) as error:
            raise place.error(f"damaged: {error}") from None
        check_version(self.manifest, RUN_VERSION, place)
        check(self.manifest, _MANIFEST, place)
        self.study = resolve(anchor_paths(self.manifest["study"], path), place / "study")

    def cell(self, cell: Cell) -> CellStore:
        """Empty until the cells that it starts from have finished."""
        path, earlier = self.path / "cells" / cell.name, list(map(self.cell, cell.sources))
        if cell.parent is None:
            inherited = self.inherited(cell.architecture_number) if self.study.start_from else None
            store = CellStore(path, cell, inherited)
        elif all(store.finished() for store in earlier):
            parent, *modules = (store.as_ancestry() for store in earlier)
            store = CellStore(path, cell, replace(parent, modules=tuple(modules)))
        else:
            return CellStore(path, cell, None)
        store.load()
        return store

    def history(self, cell: str, replicate: int = 0) -> Table:
        """One row per generation."""
        store = self.cell(choose(self.study.cells, cell, Place("cell")))
        if not 0 <= replicate < len(store.replicates):
            raise InputError(f"{cell} has no replicate {replicate}")
        return store.history_file(replicate).read(0, store.replicates[replicate].generation)

    def inherited_path(self, architecture_number: int) -> Path:
        return self.path / f"inherited{architecture_suffix(architecture_number)}.npz"

    def inherited(self, architecture_number: int) -> Ancestry:
        """This folder's own copy of the populations that `start_from` named."""
        path = self.inherited_path(architecture_number)
        try:
            header, replicates = unpack(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path}: {error}; delete it, and resuming copies it again") from None
        check_version(header, RUN_VERSION, Place(str(path)))
        source = resolve(header["study"], Place(str(path))).cells[header["cell"]]
        return Ancestry(source, replicates, header["spent"], header["discarded"])


def open_run(folder: Location) -> Run:
    return Run(Path(folder).expanduser())


def pack_ancestry(ancestry: Ancestry) -> bytes:
    header = {
        "version": RUN_VERSION,
        "study": strip_directories(ancestry.cell.study.document()),
        "cell": ancestry.cell.name,
        "spent": ancestry.spent,
        "discarded": ancestry.discarded,
    }
    return pack(header, ancestry.replicates)


def source_cells(path: Path) -> tuple[Run, list[Cell]]:
    """What `start_from` can mean: a cell's folder, or where a run's last treatment ends."""
    path = path.resolve()
    if path.parent.name == "cells" and not (path / MANIFEST).exists():
        run = Run(path.parent.parent)
        return run, [choose(run.study.cells, path.name, Place(str(path)))]
    run = Run(path)
    return run, [run.study.last_cell(number) for number in run.study.architectures]


def source_ancestry(heir: Study, architecture_number: int) -> Ancestry:
    path = Path(str(heir.start_from))
    run, cells = source_cells(path)
    if run.study.family != heir.family:
        raise InputError(f"{path}: is a {run.study.family} run, and this is a {heir.family} study")
    for cell in cells:
        if cell.architecture_number == architecture_number:
            if not (store := run.cell(cell)).finished():
                raise InputError(f"{path}: {cell.name} has not finished; resume it first")
            for heir_cell in heir.cells.values():
                first = (
                    not heir_cell.parent and heir_cell.architecture_number == architecture_number
                )
                if first and (cause := heir_cell.cannot_inherit(cell)):
                    raise InputError(f"{path}: stages.{heir_cell.stage.name}.{': '.join(cause)}")
            return store.as_ancestry()
    numbers = ", ".join(str(cell.architecture_number) for cell in cells)
    raise InputError(f"{path}: has architecture {numbers}, not {architecture_number}")
