"""The aircraft guard and the route planner, inside fences that are not convex."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import ndimage

from flight_support import (
    FENCES,
    crosses_an_edge,
    draw_points,
    fitted,
    make_random_fence,
    restless_genomes,
)
from mavevo import _core
from mavevo.control.route_planner import RoutePlanner
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.free_space import compute_boundary
from mavevo.flight.guard import wall_margin
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import Reach, Starts

ALL_FENCES = FENCES | {f"random-{n}": make_random_fence(np.random.default_rng(n)) for n in range(4)}
each_fence = pytest.mark.parametrize("fence", ALL_FENCES.values(), ids=ALL_FENCES)


def fit_fence(fence, task):
    """Return `task` with a volume round `fence`, and `fence` in the task's units."""
    margin, height = wall_margin(task), task.volume[2]
    fence = replace(fence.scaled(margin, (3 * margin, 3 * margin, 0)), heights=(0, height))
    return replace(task, volume=(30 * margin, 30 * margin, height)), fence


@each_fence
def test_clearance_and_free_space_match_a_sampled_reference(fence):
    points = np.random.default_rng(0).uniform(-1, 19, (300, 2))
    is_inside = Path(fence.corners).contains_points(points)
    for zone in fence.exclusions:
        is_inside &= ~Path(zone).contains_points(points)
    assert [fence.holds((*point, 0)) for point in points] == is_inside.tolist()

    boundary = compute_boundary(fence, 1.0)
    clearances = fence.compute_clearances(np.linspace(*boundary, 9))
    assert 0.9999 < clearances.min() <= clearances.max() < 1.021
    # No part of the boundary is missing: it is next to every point that has just the margin.
    marginal = draw_points(np.random.default_rng(0), fence, 100, 1.03, 1.05)
    assert abs(boundary.compute_offsets(marginal)).min(axis=1).max() < 0.051


@each_fence
@pytest.mark.parametrize(
    ("vehicle", "changes", "number"),
    [("ideal-aircraft", {}, 12), ("arducopter", {"delay": 6}, 10), ("arduplane", {"wind": 0.5}, 2)],
)
def test_random_genomes_stay_inside_in_the_strongest_wind(fence, vehicle, changes, number):
    task, fence = fit_fence(fence, fitted(Reach, vehicle, energy=1500, **changes))
    architecture, random = ARCHITECTURES[number], np.random.default_rng(number)
    simulator, margin = Simulator(task, architecture, fence=fence), wall_margin(task)
    lowest = []
    for genome, point in zip(
        restless_genomes(6, task, architecture), draw_points(random, fence, 6, margin), strict=True
    ):
        heading, wind_direction = random.uniform(-np.pi, np.pi, 2)
        position = point.real, point.imag, task.volume[2] / 2
        trace = simulator.trace(
            genome, simulator.make_worst_start(position, heading, 0, wind_direction)
        )
        assert trace.result.steps == task.energy
        lowest.append(fence.compute_clearances(trace.samples["position"][::3] @ [1, 1j, 0]).min())
    assert 0.05 * margin < min(lowest) < margin


def test_the_batch_and_the_single_step_guard_give_the_same_bits():
    task, fence = fit_fence(
        FENCES["thin-wall"], fitted(Reach, "arducopter", energy=600, noise=0, heading_noise=0)
    )
    start = 7.5 * wall_margin(task), 7 * wall_margin(task), task.volume[2] / 2
    task = replace(task, starts=Starts((start,)), start_spread=(0, 0, 0))
    simulator = Simulator(task, ARCHITECTURES[10], fence=fence)
    (genome,) = restless_genomes(1, task, ARCHITECTURES[10]) / 100
    episode, pilot, turning, path, override_count = (
        simulator.episode(1, 0),
        simulator.pilot(genome),
        0.0,
        [],
        0,
    )
    while episode.flying(0):
        path.append(episode.body(0)[:3])
        *_, commands, _, overrides, turning = pilot.decide(
            episode.body(0), episode.goal(), [], False, turning
        )
        episode.step([commands])
        override_count += overrides & 1
    assert override_count > 10
    original = _core.instruction_set()
    try:
        for name in _core.instruction_sets():
            _core.use_instruction_set(name)
            np.testing.assert_array_equal(
                simulator.trace(genome, simulator.start(1, 0)).samples["position"], path
            )
    finally:
        _core.use_instruction_set(original)


@each_fence
def test_a_route_exists_where_a_flood_fill_finds_a_wide_passage(fence):
    planner, axis = RoutePlanner(fence, 1.0), np.arange(0, 18, 0.2)
    grid = axis + 1j * axis[:, None]
    clearances = fence.compute_clearances(grid)
    wide, _ = ndimage.label(clearances > 1.24)
    narrow, _ = ndimage.label(clearances > 0.95, np.ones((3, 3)))
    for pair in np.random.default_rng(0).choice(np.flatnonzero(wide), (12, 2)):
        start, goal = grid.flat[pair].tolist()
        route = planner.find_route(start, goal)
        if len({*wide.flat[pair]}) == 1:
            assert route.length >= abs(goal - start) - 1e-9
            assert not crosses_an_edge(fence, np.array([start, route.waypoint]))
        elif len({*narrow.flat[pair]}) == 2:
            assert route is None
