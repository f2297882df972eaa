"""The fitness terms `command_effort` and `command_change`."""

from dataclasses import replace

import numpy as np
import pytest

import mavevo
from mavevo.flight.course import FlightCourse
from mavevo.flight.simulator import Measures, Simulator
from mavevo.generational.champions import challenge, no_champions
from mavevo.simulation.episodes import make_world, play
from mavevo.simulation.venue import Trial
from mavevo.streams import as_keys
from mavevo.studies.loading import load_study
from mavevo.vehicles.profile import load_vehicle


def make_course(**stage):
    study = load_study({"architectures": [2], "stages": {"reach": {"generations": 1, **stage}}})
    return FlightCourse(*study.cells.values())


def test_measuring_commands_changes_no_other_measure():
    controller = mavevo.load_controller("bundled:multicopter-rendezvous")
    unmeasured, measured = (
        Simulator(controller.task, controller.architecture, measures_commands=is_on).fly(
            controller.genome[None, None], as_keys([1]), 70
        )
        for is_on in (False, True)
    )
    assert measured.command_effort > 0
    assert measured.command_change > 0
    np.testing.assert_array_equal(
        measured._replace(command_effort=[[0]], command_change=[[0]]), unmeasured
    )


def test_a_stepped_episode_measures_the_commands_of_the_batch():
    controller, vehicle = mavevo.load_controller("bundled:reach"), load_vehicle("ideal-aircraft")
    controller = replace(controller, task=replace(controller.task, energy=40))
    simulator = Simulator(controller.task, controller.architecture, measures_commands=True)
    expected = simulator.fly(controller.genome[None, None], as_keys([3]), 1)
    trial = Trial(controller, 3, 0)
    result = play(make_world(vehicle, controller, None), vehicle, trial, lambda: None)
    assert result._fields[: len(Measures._fields)] == Measures._fields
    assert result.command_effort == pytest.approx(expected.command_effort.item(), abs=1e-4)
    assert result.command_change == pytest.approx(expected.command_change.item(), abs=1e-4)
    assert result.command_change > 0


@pytest.mark.parametrize(
    ("stage", "is_measured"),
    [
        ({}, False),
        ({"fitness": {"command_change": -1}}, True),
        ({"curriculum": {"start": {"fitness": {"command_effort": -1}}}}, True),
    ],
)
def test_a_stage_measures_commands_only_if_it_weighs_them(stage, is_measured):
    course, turning_genome = make_course(**stage), np.float32([[[0, 0, 1, 0, 0, -1]]])
    totals = course.totals(course.cell.stage.task, turning_genome, as_keys([1]), 1, True)
    assert totals["command_effort"].item() == pytest.approx(is_measured * np.tanh(1) ** 2, abs=1e-3)


@pytest.mark.parametrize(("fitness", "winner"), [({"success": 1}, 0), ({"command_effort": -1}, 1)])
def test_a_stage_with_command_terms_selects_champions_by_its_fitness(fitness, winner):
    course = make_course(energy=400, goal_radius=500, fitness=fitness)
    # The first turns hard and signals within 475 of the goal. The second never turns or signals.
    candidates = np.float32([[[0, 20, 0, -4, 0, 1], [0, 0, 0, 0, 0, -1]]])
    (champion,) = challenge(course, [0], [no_champions(6)], candidates).values()
    np.testing.assert_array_equal(champion["genome"][0], candidates[0, winner])
    assert (champion["validation"] > 0.5) == (winner == 0)
