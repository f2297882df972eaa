"""What all controllers share, and the parts of their self-describing JSON files that do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from mavevo import _core
from mavevo.arrays import Floats, Genomes
from mavevo.documents import Document
from mavevo.settings import VERSION, Place, mapping_schema
from mavevo.simulation.world import Result
from mavevo.storage.atomic import write_json
from mavevo.streams import as_keys, stream
from mavevo.task import Task

CONTROLLER_VERSION = 1
MAX_WEIGHT = 10_000
MAX_INPUTS = 4096
_CHECK_TOLERANCE = 1e-3

_LIST = {"type": "array", "maxItems": MAX_INPUTS}
_CHECK = mapping_schema({"inputs": _LIST, "outputs": _LIST}, required=["inputs", "outputs"])
FILE_SCHEMA = mapping_schema(
    {
        "format": {"enum": ["mavevo-controller"]},
        "version": VERSION,
        "task": {"type": "object", "required": ["name"]},
        "encoding": {"type": "object"},
        "inputs": _LIST,
        "outputs": _LIST,
        "network": {"type": "object"},
        "checks": {"type": "array", "maxItems": 100, "items": _CHECK},
        "provenance": {"type": "object"},
    },
    required=["version", "task", "encoding", "inputs", "outputs", "network"],
)


class Controller(ABC):
    encoding_settings: ClassVar[tuple[str, ...]]  # task settings that a file lists under `encoding`

    task: Task
    provenance: Document

    @property
    @abstractmethod
    def inputs(self) -> list[str]: ...

    @property
    @abstractmethod
    def outputs(self) -> list[str]: ...

    @classmethod
    @abstractmethod
    def parse(cls, task: Task, document: Document, place: Place) -> Self:
        """From a file whose outer shape has been checked."""

    @abstractmethod
    def for_task(self, task: Task) -> Self:
        """The same network on another task of its family."""

    @abstractmethod
    def score(self, key: int, episodes: int, threads: int) -> Document:
        """At least `success`, from 0 to 1 or None if the task has no criterion, and `steps`."""

    @abstractmethod
    def summarise(self, results: Sequence[Result]) -> Document:
        """What `score` gives, for episodes that another simulator ran."""

    @abstractmethod
    def _think(self, rows: Genomes) -> Genomes: ...

    @abstractmethod
    def _describe(self) -> tuple[str, Document]:
        """The kind of encoding, and the network."""

    def __call__(self, inputs: ArrayLike) -> Genomes:
        """Outputs for one set of inputs, or for one set per row.

        A recurrent network takes the rows as consecutive ticks, and starts every call afresh.
        """
        rows = np.asarray(inputs, np.float32)
        return self._think(np.atleast_2d(rows)).reshape(*rows.shape[:-1], -1)

    def document(self) -> Document:
        settings, (kind, network) = self.task.document(), self._describe()
        encoding = {"kind": kind, **{name: settings.pop(name) for name in self.encoding_settings}}
        probes = _core.uniform(as_keys(stream("check", n) for n in range(4)), len(self.inputs))
        pairs = zip(probes.tolist(), self(probes).tolist(), strict=True)
        return {
            "format": "mavevo-controller",
            "version": CONTROLLER_VERSION,
            "task": {"name": self.task.name, **settings},
            "encoding": encoding,
            "inputs": self.inputs,
            "outputs": self.outputs,
            "network": network,
            "checks": [{"inputs": inputs, "outputs": outputs} for inputs, outputs in pairs],
            "provenance": self.provenance,
        }

    def save(self, path: str | PathLike[str]) -> None:
        write_json(Path(path), self.document())

    def run_checks(self, checks: list[Document], place: Place) -> None:
        def column(key: str, size: int, limit: float) -> Floats:
            rows = [
                numbers(pair[key], (size,), limit, place / i / key) for i, pair in enumerate(checks)
            ]
            return np.array(rows)

        if not checks:
            return
        outputs = self(column("inputs", len(self.inputs), MAX_WEIGHT))
        expected = column("outputs", len(self.outputs), 1e12)
        agree = np.isclose(outputs, expected, _CHECK_TOLERANCE, _CHECK_TOLERANCE).all(axis=1)
        if not agree.all():
            raise (place / agree.argmin()).error(
                "the network does not give these outputs, so the file is damaged or was edited; "
                "after an edit on purpose, remove `checks`"
            )


def require_names(document: Document, place: Place, **expected: list[str]) -> None:
    for key, names in expected.items():
        if document[key] != names:
            raise (place / key).error(f"expected [{', '.join(names)}]")


def numbers(values: Any, shape: tuple[int, ...], limit: float, place: Place) -> Floats:
    """Checked here because a schema is slow over thousands of numbers."""
    array = np.array(values, object)
    if array.shape != shape or not all(type(value) in (int, float) for value in array.flat):
        wanted = f"{' rows of '.join(map(str, shape))} numbers" if shape else "a number"
        raise place.error(f"expected {wanted}")
    if any(abs(value) > limit for value in array.flat):
        raise place.error(f"has a number beyond the limit of {limit:,.0f}")
    return array.astype(np.float64)
