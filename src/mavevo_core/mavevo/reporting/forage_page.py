"""What a foraging study's report shows.

The paper's figures are from Schlachter et al., "Incremental Online Evolution and Adaptation of
Neural Networks for Robot Control in Dynamic Environments", section III and Figure 4.
"""

from dataclasses import dataclass, replace
from typing import cast

from mavevo.analysis.comparison import Comparison
from mavevo.analysis.findings import Findings
from mavevo.analysis.results import CellResult, ForageResult
from mavevo.forage.arena import Arena
from mavevo.forage.controller import ForageController
from mavevo.forage.task import Forage
from mavevo.reporting.forage_champion import path_and_network
from mavevo.reporting.forage_curves import differences, windows
from mavevo.settings import Place

_MOST_CHAMPIONS = 4  # drawn in one report
_FEWEST_FOR_A_CHART = 4  # comparisons; fewer are easily read from the table
_PAPER_BEST_WINDOW = {"empty": 703, "boxes": 517}
_PAPER_Z = {
    ("empty", "boxes"): 5.2,
    ("empty+empty", "boxes+empty"): 5.6,
    ("empty+boxes", "boxes+boxes"): 3.9,
}


@dataclass(frozen=True)
class ArenaSection:
    best: ForageResult
    picture: str
    points: float  # earned along the path in the picture


def content(findings: Findings) -> dict[str, object]:
    results = cast(list[ForageResult], findings.results)
    by_settings: dict[Forage, list[ForageResult]] = {}
    by_task: dict[Forage, list[ForageResult]] = {}
    for result in results:
        by_settings.setdefault(replace(result.task, arena=Arena()), []).append(result)
        by_task.setdefault(result.task, []).append(result)
    bests = [max(group, key=lambda result: result.champion_rank) for group in by_task.values()]
    arenas = {Arena.parse(name, Place(name)): name for name in _PAPER_BEST_WINDOW}

    def paper_name(result: CellResult) -> str:
        tasks = (cast(Forage, stage.task) for stage in result.cell.stages)
        return "+".join(arenas.get(task.arena, "?") for task in tasks)

    def paper_z(comparison: Comparison) -> float | None:
        pair = paper_name(comparison.challenger), paper_name(comparison.baseline)
        return -_PAPER_Z[pair[1], pair[0]] if pair[::-1] in _PAPER_Z else _PAPER_Z.get(pair)

    tested = [comparison for comparison in findings.comparisons if comparison.as_paper]
    return {
        "chart": differences(tested) if len(tested) >= _FEWEST_FOR_A_CHART else None,
        "groups": [(task.changes(), windows(group)) for task, group in by_settings.items()],
        "champions": [
            ArenaSection(best, *path_and_network(cast(ForageController, best.champion)))
            for best in bests[:_MOST_CHAMPIONS]
            if best.champion
        ],
        "paper_z": paper_z,
        "paper_best": lambda result: _PAPER_BEST_WINDOW.get(arenas.get(result.task.arena, "")),
    }
