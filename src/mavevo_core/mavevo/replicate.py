"""One replicate's whole state, and its form as bytes for checkpoints and messages."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mavevo.arrays import State, Table
from mavevo.documents import Document

MEASURES = ("mean_fitness", "max_fitness", "mean_success", "max_success", "half_success")
HISTORY = np.dtype([*((name, "<f8") for name in MEASURES), ("steps", "<i8")])
RECENT_GENERATIONS = 50  # that a stored replicate keeps at hand
CHAMPION = np.dtype(
    [
        ("generation", "<i8"),  # counted from 1
        ("cost", "<i8"),  # the milestone or budget just passed; the history has the steps spent
        ("closing", "?"),  # stands only until the stage is extended
        ("validation", "<f8"),  # success
        ("validation_fitness", "<f8"),  # breaks ties
        ("heldout", "<f8"),  # success
    ]
)


def rank(champion: np.void) -> tuple[float, float]:
    return champion["validation"], champion["validation_fitness"]


@dataclass(frozen=True)
class Replicate:
    number: int
    state: State  # the optimiser's, and a world's if that lives on
    champions: Table  # the fields of CHAMPION, and any of the family's own; the last reigns
    generation: int = 0  # generations evaluated in this stage
    steps: int = 0  # live steps of training in this stage
    inherited_steps: int = 0  # those of its ancestors in earlier stages
    history: Table = field(default_factory=lambda: np.empty(0, HISTORY))  # its latest generations

    @property
    def total_steps(self) -> int:
        return self.inherited_steps + self.steps


_STATE = "state/"
_COUNTS = ("number", "generation", "steps", "inherited_steps")


def pack(header: Document, replicates: Iterable[Replicate]) -> bytes:
    """An .npz archive. Each array holds every replicate's rows in turn; the header counts them."""
    columns: dict[str, list[NDArray[Any]]] = {}
    counts = []
    for replicate in replicates:
        own = {"champions": replicate.champions, "history": replicate.history}
        own |= {_STATE + name: array for name, array in replicate.state.items()}
        for name, array in own.items():
            columns.setdefault(name, []).append(np.atleast_1d(array))
        rows = {name: len(array) if array.ndim else None for name, array in own.items()}
        counts.append({"rows": rows, **{name: getattr(replicate, name) for name in _COUNTS}})
    arrays: dict[str, Any] = {name: np.concatenate(parts) for name, parts in columns.items()}
    text = json.dumps({**header, "replicates": counts}).encode()
    buffer = io.BytesIO()
    np.savez(buffer, header=np.frombuffer(text, np.uint8), **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> tuple[Document, list[Replicate]]:
    """Raises ValueError if the archive is damaged."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            # NumPy can stop reading a member before the point where its checksum is compared.
            if (damaged := archive.zip.testzip()) is not None:
                raise ValueError(f"{damaged} fails its checksum")
            header = json.loads(archive["header"].tobytes())
            unread = {name: archive[name] for name in archive.files}
        replicates = []
        for counts in header.pop("replicates"):
            own = {}
            for name, rows in counts.pop("rows").items():
                single = rows is None
                own[name] = unread[name][0, ...] if single else unread[name][:rows]
                unread[name] = unread[name][1 if single else rows :]
            champions, history = own.pop("champions"), own.pop("history")
            state = {name.removeprefix(_STATE): array for name, array in own.items()}
            replicates.append(
                Replicate(state=state, champions=champions, history=history, **counts)
            )
        return header, replicates
    except MemoryError:
        raise
    except Exception as error:  # zipfile and NumPy have a dozen ways to say "damaged"
        raise ValueError(f"not a whole archive ({error})") from error
