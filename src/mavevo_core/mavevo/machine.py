"""How the core uses this machine: its threads and instruction set."""

import os

from mavevo import _core
from mavevo.errors import InputError

MAX_JOBS = 1024


def thread_count(jobs: int | None) -> int:
    """`jobs`, or the number of cores this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0))
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs: {jobs} is not from 1 to {MAX_JOBS}")
    return jobs


def apply_instruction_set() -> None:
    """Obeys MAVEVO_ISA, which overrides the fastest set that the CPU has."""
    if name := os.environ.get("MAVEVO_ISA", "").lower():
        if name not in _core.instruction_sets():
            known = ", ".join(_core.instruction_sets())
            raise InputError(f"MAVEVO_ISA: {name!r} is not available; this CPU has {known}")
        _core.use_instruction_set(name)
