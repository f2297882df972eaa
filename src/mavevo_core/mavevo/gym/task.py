"""A Gymnasium environment and its settings."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Self, override

from mavevo.controller import MAX_INPUTS
from mavevo.documents import Document
from mavevo.extras import require_extra
from mavevo.gym.actions import action_size
from mavevo.layered import MAX_HIDDEN
from mavevo.settings import Place, check, redefault, setting
from mavevo.task import SlowAssessment, Task

_NO_GOAL = 1e30
_MODULE_REFERENCE = re.compile(r'"([\w.]+):[^"]')  # the start of a JSON string MODULE:ID


@dataclass(frozen=True)
class Options:
    values: Document = field(default_factory=dict, hash=False)

    @staticmethod
    def parse(value: Any, place: Place) -> "Options":
        check(value, {"type": "object"}, place)
        return Options(value)

    def document(self) -> Document:
        return self.values


@dataclass(frozen=True)
class GymTask(Task):
    """A plug-in's task subclasses this, with a `name`, settings of its own and `make`."""

    name = family = "gym"
    terms = ("reward", "success", "steps")
    fixed = frozenset({"inputs", "outputs"})
    assessment = search_assessment = SlowAssessment
    solved = 1.0

    episodes: int = redefault(Task, "episodes", 1)
    env: str = setting("", "Its Gymnasium id, or MODULE:ID to import it first", maxLength=200)
    env_options: Options = setting(Options(), "Keyword arguments for it")
    max_steps: int = setting(10_000, "No episode is longer", minimum=1, maximum=10_000_000)
    goal: float = setting(_NO_GOAL, "The reward that is a success; by default its threshold")
    inputs: int = setting(0, "Found from the environment", minimum=0, maximum=MAX_INPUTS)
    outputs: int = setting(0, "Found from the environment", minimum=0, maximum=MAX_HIDDEN)

    @property
    def has_goal(self) -> bool:
        """Whether the study or the environment's reward threshold gave a `goal`."""
        return self.goal != _NO_GOAL

    def make(self) -> Any:
        gymnasium = require_extra("gymnasium", "gymnasium")
        if self.env.startswith("mavevo/"):
            require_extra("mavevo.envs", "gymnasium")
        return gymnasium.make(self.env, **self.env_options.values)

    def open_env(self, place: Place) -> Any:
        """Return `make()`, or raise `InputError` at `place` if the settings do not allow it."""
        gymnasium = require_extra("gymnasium", "gymnasium")
        try:
            return self.make()
        except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
            raise place.error(str(error)) from None

    @override
    def list_modules(self) -> list[str]:
        """Return the modules that `env` or a value in `env_options` names as MODULE:ID."""
        own = [self.env.partition(":")[0]] if ":" in self.env else []
        options = json.dumps(self.env_options.values, ensure_ascii=False)
        return own + _MODULE_REFERENCE.findall(options)

    @override
    def completed(self, place: Place) -> Self:
        """Create the environment and store its sizes, so that a run opens without it."""
        if self.inputs and self.outputs and self.has_goal:
            return self
        with self.open_env(place / "env") as env:
            try:
                inputs = require_extra("gymnasium", "gymnasium").spaces.flatdim(
                    env.observation_space
                )
                outputs = action_size(env.action_space)
            except ValueError as error:
                raise (place / "env").error(str(error)) from None
            threshold = env.spec and env.spec.reward_threshold
        for key, size in ("inputs", inputs), ("outputs", outputs):
            if getattr(self, key) not in (0, size):
                raise (place / key).error(f"is {getattr(self, key)}, but {self.label()} has {size}")
        check(inputs, {"maximum": MAX_INPUTS}, place / "inputs")
        check(outputs, {"maximum": MAX_HIDDEN}, place / "outputs")
        goal = self.goal if self.has_goal or threshold is None else threshold
        return replace(self, inputs=int(inputs), outputs=outputs, goal=float(goal))

    @override
    def label(self) -> str:
        return self.env or self.name

    @override
    def paper_generations(self) -> tuple[int, int, int]:
        return 100, 100, 100

    @override
    def first_milestone_power(self) -> int:
        return 3
