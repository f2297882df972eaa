"""Evolve neural controllers, and measure whether incremental evolution beats direct evolution."""

from importlib import import_module
from typing import TYPE_CHECKING

from mavevo.errors import InputError, RunError

if TYPE_CHECKING:
    from mavevo.api import (
        calibrate,
        evaluate,
        evolve,
        export,
        histories,
        open_run,
        replay,
        report,
        run,
    )
    from mavevo.controller_files import load_controller

__version__ = "0.4.0"
__all__ = [
    "InputError",
    "RunError",
    "calibrate",
    "evaluate",
    "evolve",
    "export",
    "histories",
    "load_controller",
    "open_run",
    "replay",
    "report",
    "run",
]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `mavevo --help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'mavevo' has no attribute {name!r}")
    return getattr(import_module("mavevo.api"), name)
