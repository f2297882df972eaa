"""Runs networks through episodes of a Gymnasium environment."""

from collections.abc import Iterable, Sequence

import numpy as np

from mavevo.arrays import Floats, Genomes
from mavevo.errors import InputError, RunError
from mavevo.extras import require_extra
from mavevo.gym.actions import action_size, actor
from mavevo.gym.task import GymTask
from mavevo.layered import Layered
from mavevo.settings import Place


def output_sums(layers: Sequence[Genomes], values: Floats) -> Floats:
    *hidden, last = layers
    for layer in hidden:
        values = np.tanh(values @ layer[:, :-1].T + layer[:, -1])
    sums: Floats = values @ last[:, :-1].T + last[:, -1]
    return sums


def play(task: GymTask, network: Layered, trials: Iterable[tuple[Genomes, int]]) -> Floats:
    """The task's terms by [trial, term], for each genome and seed.

    `success` is NaN for an episode with no criterion: no `goal`, and no `is_success` in its info.
    """
    spaces, results = require_extra("gymnasium", "gymnasium").spaces, []
    with task.open_env(Place(task.label())) as env:
        senses, act = env.observation_space, actor(env.action_space)
        if (spaces.flatdim(senses), action_size(env.action_space)) != (task.inputs, task.outputs):
            raise InputError(f"{task.label()}: no longer has the network's inputs and outputs")
        flatten = spaces.flatten.dispatch(type(senses))
        for genome, seed in trials:
            layers, total, steps, over = network.layers(genome.astype(float)), 0.0, 0, False
            observation, info = env.reset(seed=seed)
            while not over and steps < task.max_steps:
                inputs = flatten(senses, observation)
                if not (is_finite := np.isfinite(inputs)).all():
                    index = is_finite.argmin()
                    raise RunError(
                        f"{task.label()}: observation_{index} is {inputs[index]} after {steps} "
                        f"steps of the episode with seed {seed}; observations must be finite"
                    )
                observation, reward, terminated, truncated, info = env.step(
                    act(output_sums(layers, inputs))
                )
                total, steps, over = total + float(reward), steps + 1, terminated or truncated
            if not np.isfinite(total):
                raise RunError(f"{task.label()}: gave a reward that is not finite")
            has_criterion = task.has_goal or "is_success" in info
            success = bool(info.get("is_success", total >= task.goal)) if has_criterion else np.nan
            results.append((total, success, steps))
    return np.array(results, float)
