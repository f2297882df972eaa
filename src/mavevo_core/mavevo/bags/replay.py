"""`mavevo replay`: what a bag holds, what happened in it, and whether it happens again."""

import re
from pathlib import Path

import numpy as np

from mavevo.arrays import Floats
from mavevo.bags import tables
from mavevo.bags.journal import TYPES, Journal, journals
from mavevo.bags.reading import Bag
from mavevo.bags.rerun import divergences
from mavevo.bags.storage import strip_compression_suffix
from mavevo.controller import Controller
from mavevo.documents import Document
from mavevo.storage.outputs import write_outputs

PAGE = "replay.html"


def replay(
    path: Path, out: Path | None, substitute: Controller | None, overwrite: bool
) -> Document:
    bag = Bag(path)
    found = journals(bag)
    whole = {name: journal for name, journal in found.items() if not journal.missing()}
    summary: Document = {
        "topics": {
            name: {"type": kind, "count": bag.counts[name]}
            for name, kind in sorted(bag.types.items())
        },
        "damage": bag.damage,
        "missing": [],
        "vehicles": {},
        "page": None,
    }
    if not whole:
        nearest = min(
            (journal.missing() for journal in found.values()), key=len, default=Journal().missing()
        )
        lacking = [*nearest, *["steps"] * (not any(journal.steps for journal in found.values()))]
        summary["missing"] = [f"{topic} ({TYPES[topic]})" for topic in lacking]
        return summary

    from mavevo.reporting.replay_page import render  # Matplotlib is slow to import

    columns = {
        name: tables.columns(j, list(divergences(j, substitute))) for name, j in whole.items()
    }
    path = path.resolve()
    bag_name = strip_compression_suffix(path).stem if path.is_file() else path.name
    out = out or path.with_name(f"{bag_name}-replay")
    files = {}
    for name, journal in whole.items():
        prefix = re.sub(r"\W", "-", name.strip("/"), flags=re.ASCII)[:100] + "-" * (name != "/")
        files[f"{prefix}steps.csv"] = tables.steps_csv(journal, columns[name])
        files[f"{prefix}events.csv"] = tables.events_csv(journal)
        summary["vehicles"][name] = _findings(journal, columns[name])
    summary["page"] = str(out / PAGE)
    files[PAGE] = render(path.name, summary, whole, columns).encode()
    write_outputs("replay", out, files, overwrite)
    return summary


def _findings(journal: Journal, table: dict[str, Floats]) -> Document:
    divergence = table["divergence"]
    steps, checked, differing = len(divergence), int((divergence >= 0).sum()), divergence > 0
    first = float(table["seconds"][differing][0]) if differing.any() else None
    largest = float(np.max(divergence[differing], initial=0))
    if not steps:
        verdict = "The controller never stepped."
    elif not checked:
        verdict = f"None of its {steps:,} steps can be run again: the bag lacks their sensors."
    elif first is None:
        verdict = f"Run again, {checked:,} of {steps:,} steps give the same outputs and commands."
    else:
        verdict = (
            f"Run again, {differing.sum():,} of {checked:,} steps diverge, "
            f"first at {first:.2f} s and by up to {largest:.3g}."
        )
    if 0 < checked < steps:
        verdict += f" The bag lacks the sensors or genome of {steps - checked:,}."
    return {
        "verdict": verdict,
        "steps": steps,
        "checked": checked,
        "diverged": int(differing.sum()),
        "first_divergence": first,
        "largest_divergence": largest,
        "overridden": int(np.count_nonzero(table["overrides"])),
        "genomes": len(journal.genomes),
        "events": len(journal.events),
    }
