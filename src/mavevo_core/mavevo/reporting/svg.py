"""Matplotlib figures as images that a page can hold inside itself."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mavevo.analysis.statistics import mean_margin
from mavevo.arrays import Floats

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, as publishers refuse Type 3
    "savefig.dpi": 150,  # of the parts that are rasterized
    "svg.fonttype": "none",
    "svg.hashsalt": "mavevo",
    "text.parse_math": False,
}


_kept: ContextVar[tuple[str, dict[str, bytes]] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping(form: str | None) -> Iterator[dict[str, bytes]]:
    """Gives the figures that are drawn meanwhile, as svg or pdf, by their files' names."""
    files: dict[str, bytes] = {}
    token = _kept.set((form, files) if form else None)
    try:
        yield files
    finally:
        _kept.reset(token)


def image(name: str, size: tuple[float, float], draw: Callable[[Figure], None]) -> str:
    """A data URI of what `draw` puts on a figure of `size` inches."""
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=size)
        draw(figure)
        figure.savefig(
            buffer, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        if kept := _kept.get():
            (form, files), file = kept, io.BytesIO()
            figure.savefig(file, format=form)
            files[f"{len(files) + 1:02}-{name}.{form}"] = file.getvalue()
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def band(axes: Axes, x: Floats, samples: Floats, colour: str) -> None:
    """The mean of `samples`, one row a replicate, with its 95% interval."""
    mean, margin = samples.mean(axis=0), mean_margin(samples)
    axes.fill_between(x, mean - margin, mean + margin, color=colour, alpha=0.18, linewidth=0)
    axes.plot(x, mean, color=colour, linewidth=1.4, marker="o" if x[0] == x[-1] else "")
