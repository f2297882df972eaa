"""The (μ+1) loop on a robot, in a folder that keeps it across restarts."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from mavevo import __version__
from mavevo.controller_files import BEST_FILE
from mavevo.forage.controller import ForageController
from mavevo.graph import Links
from mavevo.optimizers.mu_plus_one import MuPlusOne, OnlineEvolution
from mavevo.replicate import CHAMPION, Replicate, pack, unpack
from mavevo.settings import Place, check_version
from mavevo.storage.atomic import write_atomically

POPULATION_VERSION = 1


class Learner:
    """`founder` gives the task, and the first population unless the folder has one."""

    def __init__(
        self, folder: Path, founder: ForageController, settings: MuPlusOne, key: int
    ) -> None:
        self._path, self._founder = folder / "population.npz", founder
        ticks = founder.task.ticks
        self._header = {
            "version": POPULATION_VERSION,
            "ticks": ticks,
            "population": settings.population,
        }
        if not self._path.exists():
            self.loop = OnlineEvolution(settings, key, ticks, [founder.genome])
            return
        place = Place(str(self._path))
        try:
            header, (stored,) = unpack(self._path.read_bytes())
        except ValueError as error:
            raise place.error(f"{error}; move it away to begin again") from None
        check_version(header, POPULATION_VERSION, place)
        for name in "ticks", "population":
            if header[name] != self._header[name]:
                raise (place / name).error(f"was {header[name]}; use that, or another folder")
        self.loop = OnlineEvolution.restore(settings, key, ticks, stored.state)

    def candidate(self) -> str:
        """The controller file to run now."""
        return json.dumps(self._controller(self.loop.genome).document())

    def best(self) -> tuple[ForageController, float]:
        genome, score = self.loop.ranked()[0]
        return self._controller(genome, score=score), score

    def save(self) -> None:
        stored = Replicate(0, self.loop.state(), np.empty(0, CHAMPION))
        write_atomically(self._path, pack(self._header, [stored]))
        self.best()[0].save(self._path.with_name(BEST_FILE))

    def _controller(self, genome: Links, **facts: float) -> ForageController:
        provenance = {"mavevo": __version__, "evaluation": self.loop.evaluations, **facts}
        return replace(self._founder, genome=genome, provenance=provenance)
