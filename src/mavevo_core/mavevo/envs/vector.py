"""Many episodes of one vehicle's task, stepped in one call to the core."""

from typing import Any, override

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mavevo.arrays import Genomes
from mavevo.documents import Document
from mavevo.envs.batches import Batch, Flights, Forages, draw_key
from mavevo.envs.single import alone


class Vector(VectorEnv[Genomes, Genomes, Any]):
    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, batch: Batch) -> None:
        self._batch, self.num_envs = alone(batch), batch.count
        self.single_observation_space = batch.observation_space
        self.single_action_space = batch.action_space
        self.observation_space = batch_space(batch.observation_space, batch.count)
        self.action_space = batch_space(batch.action_space, batch.count)

    @override
    def reset(
        self, *, seed: int | None = None, options: Document | None = None
    ) -> tuple[Genomes, Document]:
        super().reset(seed=seed)
        return self._batch.reset(draw_key(self.np_random))[:, 0], {}

    @override
    def step(self, actions: Genomes) -> tuple[Genomes, Any, Any, Any, Document]:
        observations, rewards, terminated, truncated, successes = self._batch.step(actions)
        info = (
            {}
            if successes is None
            else {"is_success": successes, "_is_success": np.ones_like(successes)}
        )
        return observations[:, 0], rewards[:, 0], terminated[:, 0], truncated[:, 0], info


def flight(num_envs: int = 1, render_mode: None = None, **settings: Any) -> Vector:
    return Vector(Flights(num_envs, **settings))


def forage(num_envs: int = 1, render_mode: None = None, **settings: Any) -> Vector:
    return Vector(Forages(num_envs, **settings))
