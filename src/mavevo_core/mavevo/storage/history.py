"""A replicate's per-generation history: a file of fixed-size rows that only grows.

Rows count only as far as a checkpoint vouches for them, so a torn append is harmless.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mavevo.arrays import Floats, Table
from mavevo.replicate import HISTORY
from mavevo.storage.atomic import naming

_CHUNK_ROWS = 60_000  # a whole number of windows


@dataclass(frozen=True)
class HistoryFile:
    path: Path

    def write(self, first_row: int, rows: Table, checksum: int) -> int:
        """Returns the checksum carried on over `rows`."""
        content = rows.tobytes()
        with naming(self.path), self.path.open("r+b" if self.path.exists() else "wb") as file:
            file.seek(first_row * HISTORY.itemsize)
            file.write(content)
        return zlib.crc32(content, checksum)

    def read(self, start: int, stop: int) -> Table:
        if start == stop:
            return np.empty(0, HISTORY)
        return np.fromfile(self.path, HISTORY, stop - start, offset=start * HISTORY.itemsize)

    def chunks(self, rows: int) -> Iterator[Table]:
        """In pieces, so that memory stays flat however long the history."""
        for start in range(0, rows, _CHUNK_ROWS):
            yield self.read(start, min(start + _CHUNK_ROWS, rows))

    def accumulate_steps(self, row_count: int) -> Iterator[Floats]:
        """Yield the running total of `steps` over the first `row_count` rows, in chunks."""
        total = 0.0
        for chunk in self.chunks(row_count):
            totals = total + chunk["steps"].cumsum()
            total = totals[-1]
            yield totals

    def checksum(self, rows: int) -> int:
        checksum = 0
        for chunk in self.chunks(rows):
            checksum = zlib.crc32(chunk.tobytes(), checksum)
        return checksum
