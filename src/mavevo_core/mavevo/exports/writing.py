"""Chooses an exporter, and where its file goes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from mavevo import bundled
from mavevo.controller import Controller
from mavevo.controller_files import load_controller
from mavevo.documents import Location
from mavevo.errors import InputError
from mavevo.exports.histories import as_csv, frame
from mavevo.settings import Place, check
from mavevo.storage.outputs import write_outputs
from mavevo.storage.run import open_run


def histories(folder: Location, per_replicate: bool = True) -> Any:
    """A pandas DataFrame, with a row for each cell, replicate and generation."""
    return frame(open_run(folder), per_replicate)


def export(
    source: Location | Controller,
    format: str,
    out: Location | None = None,
    *,
    name: str | None = None,
    per_replicate: bool = False,
    overwrite: bool = False,
) -> Path:
    """Writes a controller as `onnx` or `c`, or a run's histories as `csv`. Returns the file.

    With no `out`, the file is named after its source, and must not exist. `out` may also be
    an unchanged earlier export. `overwrite` lifts both conditions.
    """
    from mavevo.exports.c_source import c_source
    from mavevo.exports.onnx_model import onnx_model

    check(format := format.lower(), {"enum": ["onnx", "c", "csv"]}, Place("format"))
    if format == "csv" and name is not None:
        raise InputError(f"name: {name!r} has no effect on format csv; it names C and ONNX exports")
    if format != "csv" and per_replicate:
        raise InputError(f"per_replicate: has no effect on format {format}; it applies to csv")
    if format == "csv" and isinstance(source, Controller):
        raise InputError("source: format csv needs a run folder, not a controller")
    stem = "controller" if isinstance(source, Controller) else Path(source).absolute().stem
    path = Path(out or f"{stem.removeprefix(bundled.PREFIX)}.{format}").expanduser()
    if path.exists() and not (out or overwrite):
        raise InputError(f"{path}: exists; choose another with --out, or pass --overwrite")
    content: bytes | Iterator[bytes]
    if format == "csv":
        content = as_csv(open_run(cast(Location, source)), per_replicate)
    else:
        controller = source if isinstance(source, Controller) else load_controller(source)
        exporter = c_source if format == "c" else onnx_model
        content = exporter(controller, "mavevo" if name is None else name)
    write_outputs("export", path.parent, {path.name: content}, overwrite)
    return path
