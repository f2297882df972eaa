"""The default study on two one-core Ray nodes, against two local threads."""

import sys
from pathlib import Path

from timing import MAVEVO, main, row, table, timed_study

sys.path.append(str(Path(__file__).parent.parent / "test"))
from ray_nodes import two_nodes


def benchmark(scratch: Path, _: str) -> None:
    def timed(name: str, backend: str, environment: dict[str, str] | None = None):
        line = [*MAVEVO, "run", "bundled:incremental", f"--out={scratch / name}", "--quiet"]
        return timed_study([*line, f"--backend={backend}"], scratch / name, 2, environment)

    before = timed("before", "threads")
    with two_nodes({}) as (environment, _):
        ray = timed("ray", "ray", environment)
    after = timed("after", "threads")  # a shared machine's pace drifts
    local = (before.rate + after.rate) / 2
    table("Backends", "backend", "M steps/s", "of the threads' mean rate", "wall s")
    for name, run in ("threads, before", before), ("ray", ray), ("threads, after", after):
        row(name, f"{run.rate / 1e6:.0f}", f"{run.rate / local:.2f}", f"{run.wall:.1f}")


if __name__ == "__main__":
    main(benchmark, __doc__)
