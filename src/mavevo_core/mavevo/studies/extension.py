"""Whether one study only adds to another, so that it can go on in the same folder."""

from collections.abc import Iterator

from mavevo.documents import Document
from mavevo.simulation.physics import FAST
from mavevo.studies.model import Study
from mavevo.studies.paths import strip_directories


def changes(old: Study, new: Study) -> Iterator[str]:
    """Each way in which `new` does more than add replicates, budget or cells."""
    if old.family != new.family:
        yield f"it is a {old.family} study"
        return
    yield from _differences("", _fixed(old), _fixed(new))
    if new.replicates < old.replicates:
        yield f"replicates was {old.replicates} and is now fewer"
    for number in old.architectures:
        if number not in new.architectures:
            yield f"architectures no longer has {number}"
    for name, path in old.treatments.items():
        if new.treatments.get(name) != path:
            yield f"treatments.{name} was [{', '.join(path)}]"
    # A function is identified by its file's name and hash, so a project may be moved.
    old_stages, new_stages = (strip_directories(s.document())["stages"] for s in (old, new))
    for name, stage in old.stages.items():
        if name in new.stages:
            was, now = old_stages[name], new_stages[name]
            was.setdefault("sim", FAST)
            now.setdefault("sim", FAST)
            for budget in "generations", "total_steps", "target_success":
                was.pop(budget, None)
                now.pop(budget, None)
            if (new.stages[name].target_success or 2) < (stage.target_success or 2):
                yield f"stages.{name}.target_success is now lower"
            if new.stages[name].total_steps < stage.total_steps:
                yield f"stages.{name}.total_steps is now lower"
            yield from _differences(f"stages.{name}.", was, now)
    for name, cell in old.cells.items():
        if name in new.cells and new.cells[name].generations < cell.generations:
            yield f"stages.{cell.stage.name}.generations is now lower"


def _fixed(study: Study) -> Document:
    return {
        "seed": study.seed,
        "start_from": "given" if study.start_from else "not given",
        "assessment": study.assessment.document(),
    }


def _differences(prefix: str, was: Document, now: Document) -> Iterator[str]:
    for kind in "task", "name", "sim":  # under another, the other keys cannot be compared
        if was.get(kind) != now.get(kind):
            was, now = {kind: was.get(kind)}, {kind: now.get(kind)}
    for key in was | now:
        before, after = was.get(key, "not given"), now.get(key, "not given")
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(f"{prefix}{key}.", before, after)
        elif before != after:
            yield f"{prefix}{key} was {before} and is now {after}"
