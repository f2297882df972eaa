"""The transfer table: how the bundled controllers do in other simulators."""

import json

from mavevo import bundled
from mavevo.documents import Document

HEADS = "controller", "vehicle", "episodes", "fast simulator", "other simulator", "result there"


def measured() -> list[Document]:
    return list(json.loads((bundled.CONFIG / "transfer.json").read_text())["rows"])


def cells(row: Document) -> list[str]:
    form = (
        "{:.0%} ({:.0%} to {:.0%})" if row["measure"] == "success" else "{:.1f} ({:.1f} to {:.1f})"
    )
    fast, other = (form.format(*row[key]) for key in ("fast", "other"))
    return [row["controller"], row["vehicle"], str(row["episodes"]), fast, row["sim"], other]


def as_markdown(rows: list[Document]) -> str:
    lines = [HEADS, ["---"] * len(HEADS), *map(cells, rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
