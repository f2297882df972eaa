"""One vehicle's task as a Gymnasium environment."""

from typing import Any, override

import gymnasium

from mavevo.arrays import Genomes
from mavevo.documents import Document
from mavevo.envs.batches import Batch, Flights, Forages, draw_key
from mavevo.errors import InputError


class Single(gymnasium.Env[Genomes, Genomes]):
    def __init__(self, batch: Batch) -> None:
        self._batch = alone(batch)
        self.observation_space, self.action_space = batch.observation_space, batch.action_space

    @override
    def reset(
        self, *, seed: int | None = None, options: Document | None = None
    ) -> tuple[Genomes, Document]:
        super().reset(seed=seed)
        return self._batch.reset(draw_key(self.np_random))[0, 0], {}

    @override
    def step(self, action: Genomes) -> tuple[Genomes, float, bool, bool, Document]:
        observations, rewards, terminated, truncated, successes = self._batch.step(action)
        info = {} if successes is None else {"is_success": successes.item()}
        return observations[0, 0], rewards.item(), terminated.item(), truncated.item(), info


def alone(batch: Batch) -> Batch:
    if batch.crew > 1:
        raise InputError("a team needs mavevo.envs.team, which is for PettingZoo")
    return batch


def flight(render_mode: None = None, **settings: Any) -> Single:
    return Single(Flights(1, **settings))


def forage(render_mode: None = None, **settings: Any) -> Single:
    return Single(Forages(1, **settings))
