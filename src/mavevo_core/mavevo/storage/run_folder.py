"""A run folder, for writing: made or resumed by one process at a time."""

import itertools
import logging
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mavevo import __version__, _core
from mavevo.ancestry import Ancestry
from mavevo.controller_files import BEST_FILE
from mavevo.documents import Document
from mavevo.errors import InputError
from mavevo.generational.seeker import depends_on_target
from mavevo.machine import apply_instruction_set
from mavevo.storage.atomic import LOCK, PARTIAL, exclusive, write_atomically, write_json
from mavevo.storage.cell_store import CellStore
from mavevo.storage.compatibility import check_compatibility, describe_rules
from mavevo.storage.outputs import is_own_output
from mavevo.storage.run import MANIFEST, RUN_VERSION, Run, pack_ancestry, source_ancestry
from mavevo.storage.study_file import write_study_file
from mavevo.studies.model import Study
from mavevo.studies.paths import relativize_paths

log = logging.getLogger(__name__)

_PARTIALS = f".*.[0-9]*{PARTIAL}"
_CONCLUSIONS = ("summary.json", "report.html", BEST_FILE)


class RunFolder(Run):
    """Get one from `claim`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._clock = time.monotonic()

    def restart_clock(self) -> None:
        self._clock = time.monotonic()

    def count_time(self) -> None:
        now = time.monotonic()
        self.manifest["seconds"] += now - self._clock
        self._clock = now
        write_json(self.path / MANIFEST, self.manifest)

    def set_aside(self, store: CellStore) -> Path:
        shelf = self.path / "superseded"
        shelf.mkdir(exist_ok=True)
        names = (shelf / f"{store.cell.name}.{serial}" for serial in itertools.count(1))
        return store.path.rename(next(name for name in names if not name.exists()))

    def archive_retargeted_cells(self, extended_study: Study) -> None:
        """Archive the cells whose restarts would differ under the targets of `extended_study`."""
        for name, cell in self.study.cells.items():
            targets = cell.stage.solved_success, extended_study.cells[name].stage.solved_success
            if targets[0] == targets[1]:
                continue
            store = CellStore(self.path / "cells" / name, cell, None)
            if any(depends_on_target(r, *targets) for r in store.read_checkpointed_replicates()):
                log.warning(
                    "%s starts again, because its restarts depend on target_success; "
                    "its earlier results are kept in %s",
                    name,
                    self.set_aside(store),
                )


@contextmanager
def claim(path: Path, study: Study) -> Iterator[RunFolder]:
    """Makes `path` the folder of `study`. A folder that is refused is left untouched."""
    apply_instruction_set()
    rules = describe_rules(study)
    _admit(path, study, rules)
    with exclusive(path):
        # Again, since another process may have had the folder until a moment ago.
        earlier, inherited = _admit(path, study, rules)
        for leftover in [*path.glob(_PARTIALS), *path.glob(f"cells/*/{_PARTIALS}")]:
            leftover.unlink(missing_ok=True)
        document = relativize_paths(study.document(), path)
        manifest = _manifest(document, rules, earlier)
        if earlier:
            RunFolder(path).archive_retargeted_cells(study)
            # Before the manifest, which is the only record of what the file held until now.
            write_study_file(path, document, earlier["study"])
            if document != earlier["study"]:
                _remove_reports(path)
        if manifest != earlier:
            write_json(path / MANIFEST, manifest)
        if not earlier:
            write_study_file(path, document, document)
        folder = RunFolder(path)
        for number, ancestry in inherited.items():
            write_atomically(folder.inherited_path(number), pack_ancestry(ancestry))
        yield folder


def _remove_reports(path: Path) -> None:
    """Remove the files that describe the run as it was before an extension."""
    figures = (f"figures/{figure.name}" for figure in path.glob("figures/*"))
    for name in *_CONCLUSIONS, *(name for name in figures if is_own_output("report", path, name)):
        (path / name).unlink(missing_ok=True)


def _admit(path: Path, study: Study, rules: Document) -> tuple[Document, dict[int, Ancestry]]:
    """The folder's manifest, if it has one, and the populations that it has yet to copy."""
    run = None
    if (path / MANIFEST).exists():
        run = Run(path)
        check_compatibility(run, study, rules)
    elif blocker := next((p for p in (path, *path.parents) if p.is_file()), None):
        raise InputError(f"{blocker}: is a file, not a folder")
    elif path.exists() and {*path.iterdir()} - {path / LOCK, *path.glob(_PARTIALS)}:
        raise InputError(f"{path}: has other files and is not a run folder; choose an empty one")
    return (run.manifest if run else {}), _uncopied(run, study)


def _uncopied(run: Run | None, study: Study) -> dict[int, Ancestry]:
    uncopied = {}
    for number in study.architectures if study.start_from else ():
        if run and run.inherited_path(number).exists():
            ancestry = run.inherited(number)
        else:
            ancestry = uncopied[number] = source_ancestry(study, number)
        first_stages = (study.stages[path[0]] for path in study.treatments.values())
        available = len(ancestry.replicates)
        if study.replicates > available and any(stage.inherit == "own" for stage in first_stages):
            raise InputError(
                f"{study.start_from}: gave {available} replicates to start from, "
                f"not the {study.replicates} asked for"
            )
    return uncopied


def _manifest(document: Document, rules: Document, earlier: Document) -> Document:
    here = {
        "mavevo": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "instruction_set": _core.instruction_set(),
    }
    versions = earlier.get("versions", [])
    return {
        "version": RUN_VERSION,
        **rules,
        "versions": versions if here in versions else [*versions, here],
        "seconds": earlier.get("seconds", 0.0),
        "study": document,
    }
