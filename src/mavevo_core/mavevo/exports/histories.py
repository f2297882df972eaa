"""A run's histories as one table, for pandas or as CSV."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mavevo.extras import require_extra
from mavevo.replicate import MEASURES
from mavevo.storage.run import Run

_FIGURES = (*MEASURES, "steps", "total_steps")


def columns(per_replicate: bool) -> list[str]:
    return ["cell", "replicate" if per_replicate else "replicates", "generation", *_FIGURES]


def blocks(run: Run, per_replicate: bool) -> Iterator[tuple[str, list[NDArray[Any]]]]:
    """Each cell's name and the other columns. Means are over the replicates that ran so long."""
    for name, cell in run.study.cells.items():
        store = run.cell(cell)
        longest = max((replicate.generation for replicate in store.replicates), default=0)
        sums, counts = np.zeros((len(_FIGURES), longest)), np.zeros(longest, int)
        for replicate in store.replicates:
            rows = store.history_file(replicate.number).read(0, replicate.generation)
            total = replicate.inherited_steps + rows["steps"].cumsum()
            figures = [*(rows[key] for key in _FIGURES[:-1]), total]
            if per_replicate:
                yield (
                    name,
                    [np.full(len(rows), replicate.number), np.arange(len(rows)) + 1, *figures],
                )
            else:
                sums[:, : len(rows)] += figures
                counts[: len(rows)] += 1
        if not per_replicate:
            yield name, [counts, np.arange(longest) + 1, *sums / counts]


def frame(run: Run, per_replicate: bool) -> Any:
    pandas, (_, *names) = require_extra("pandas", "pandas"), columns(per_replicate)
    parts = [
        pandas.DataFrame({"cell": cell, **dict(zip(names, arrays, strict=True))})
        for cell, arrays in blocks(run, per_replicate)
    ]
    whole = pandas.concat(parts or [pandas.DataFrame(columns=["cell", *names])], ignore_index=True)
    return whole.astype({"cell": "category"})


def as_csv(run: Run, per_replicate: bool) -> Iterator[bytes]:
    """A piece at a time. A cell's name begins with a letter or digit, so it is never a formula."""
    yield _lines([columns(per_replicate)])
    for cell, arrays in blocks(run, per_replicate):
        yield _lines((cell, *row) for row in zip(*(a.tolist() for a in arrays), strict=True))


def _lines(rows: Any) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
