"""Runs a controller again on the sensors that a bag recorded."""

import math
from collections.abc import Iterator
from functools import lru_cache

from mavevo.bags.journal import Journal, Step
from mavevo.control.pilot import Decision, Pilot
from mavevo.control.readings import SCAN_AGE, Goal
from mavevo.control.transforms import ReadingTransformer
from mavevo.controller import Controller
from mavevo.controller_files import parse_controller

# The network gives the same bits everywhere. The angles around it come from the system's library.
COMMAND_TOLERANCE = 1e-9


def divergences(journal: Journal, substitute: Controller | None = None) -> Iterator[float]:
    """For each step, the largest change in an output or the command. NaN if it cannot be run."""

    @lru_cache(maxsize=8)
    def pilot_for(setup: int, genome: str) -> Pilot | None:
        if substitute is None and genome not in journal.genomes:
            return None
        controller = substitute or parse_controller(journal.genomes[genome], f"genome {genome}")
        return journal.setups[setup].pilot(controller)

    transformers = [ReadingTransformer(setup.vehicle) for setup in journal.setups]
    previous: Pilot | None = None
    for step, setup in zip(journal.steps, journal.setup_numbers, strict=True):
        pilot = pilot_for(setup, "" if substitute else step.genome)
        stamps = dict(zip(pilot.topics, step.sensor_stamps, strict=False)) if pilot else {}
        # A sensor that leaves its stamps at 0 cannot be matched with its steps.
        readings = {
            topic: stamp and journal.sensors[topic].get(stamp) for topic, stamp in stamps.items()
        }
        if "goal" in readings:
            readings["goal"] = Goal(0, "", step.goal)
        if pilot is None or len(readings) < len(pilot.topics) or not all(readings.values()):
            yield math.nan
            continue
        if previous:
            pilot.inherit_state(previous)
        previous = pilot
        if substitute is None:  # so that one lost message does not spoil every step after it
            pilot.recall(step.memory)
        readings = transformers[setup].apply_transforms(readings, step.transforms, "")
        yield _difference(step, pilot.step(readings | {SCAN_AGE: step.scan_age}))


def _difference(step: Step, again: Decision) -> float:
    then, now = ((command.forward, *command.angular) for command in (step.command, again.command))
    commands = max(abs(a - b) for a, b in zip(then, now, strict=True))
    outputs = (abs(a - b) for a, b in zip(step.outputs, again.outputs, strict=False))
    return max(commands * (commands > COMMAND_TOLERANCE), *outputs)
