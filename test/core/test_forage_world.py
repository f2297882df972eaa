"""The foraging world: against the reference, by hand, and its invariants."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import forage_reference as reference
import mavevo
from mavevo import _core, graph
from mavevo.forage.arena import Arena
from mavevo.forage.simulator import Simulator
from mavevo.forage.task import Forage
from mavevo.settings import Place

pytestmark = pytest.mark.slow

BOXES = Arena.parse("boxes", Place(""))
CROWDED = Arena(
    size=(150, 120), boxes=(((100, 60), (30, 40)), ((30, 110), (20, 20))), cubes=5, start=(40, 40)
)
BIAS, LEFT, RIGHT = 7, 8, 9
STRAIGHT = graph.blank()


def wheels(left, right):
    return np.array([[BIAS, LEFT, 20 * left], [BIAS, RIGHT, 20 * right]], float)


def random_genome(rng):
    genome = graph.blank()
    for _ in range(rng.integers(5)):
        genome = graph.add_link(graph.split_link(genome, rng.random(), 32), rng.random())
    genome[:, 2] = rng.uniform(-0.4, 0.4, len(genome))
    return genome


def world(*cubes, start=(250, 250), heading=0, boxes=(), **settings):
    arena = Arena(
        boxes=boxes,
        cubes=len(cubes) or 1,
        first_cubes=cubes or ((20, 480),),
        start=start,
        heading=heading,
    )
    simulator = Simulator(Forage(arena=arena, **settings))
    return simulator, simulator.new_worlds([1], hidden=4)


def at(distance, degrees):
    return tuple(250 + distance * reference.unit(math.radians(degrees)))


@pytest.mark.parametrize("contact", ["slide", "stop"])
@pytest.mark.parametrize(
    ("arena", "robots"), [(BOXES, 1), (CROWDED, 1), (CROWDED, 3)], ids=["boxes", "crowded", "three"]
)
def test_each_tick_senses_thinks_and_moves_as_the_reference(arena, robots, contact):
    task = Forage(arena=arena, robots=robots, contact=contact, speed=2, ticks_per_point=10**6)
    simulator, rng = Simulator(task), np.random.default_rng(robots)
    worlds = simulator.new_worlds(range(6), hidden=4)
    genomes = [random_genome(rng) for _ in range(6 * robots)]
    seen, touching = np.zeros(7), 0
    for _ in range(100 // robots):
        before, activity = simulator.robots(worlds).astype(float), worlds.activity.copy()
        readings = [[simulator.sense(worlds, w, r) for r in range(robots)] for w in range(6)]
        simulator.run(worlds, genomes, 1)
        after = simulator.robots(worlds).astype(float)
        for index, genome in enumerate(genomes):
            w, r = divmod(index, robots)
            position, heading = before[w, r, :2], before[w, r, 2] * np.pi
            cubes, others = (
                simulator.cubes(worlds)[w, :, :2].astype(float),
                np.delete(before[w, :, :2], r, 0),
            )
            np.testing.assert_allclose(
                readings[w][r], reference.sense(task, position, heading, cubes, others), atol=2e-4
            )

            neurons = [LEFT, RIGHT, *graph.hidden_neurons(genome)]
            thought = reference.think(
                task, genome, readings[w][r], dict(zip(neurons, activity[index], strict=False))
            )
            np.testing.assert_allclose(
                worlds.activity[index, : len(neurons)],
                [thought.get(n, 0) for n in neurons],
                atol=5e-6,
            )

            others = [*after[w, :r, :2], *before[w, r + 1 :, :2]]  # robots move in turn
            position, heading = reference.drive(
                task, position, heading, thought[LEFT], thought[RIGHT], cubes, others
            )
            np.testing.assert_allclose(after[w, r, :2], position, atol=3e-3)
            assert math.remainder(after[w, r, 2] * np.pi - heading, math.tau) == pytest.approx(
                0, abs=3e-6
            )
            seen += readings[w][r] > 0
            touching += reference.clearance(task, position, cubes, others) < 2
    assert seen.all()
    assert touching > 10


@pytest.mark.parametrize(
    ("degrees", "expected"),
    [(0, 1), (14, 1), (16, 0), (44, 0), (-16, 2), (-44, 2), (46, None), (180, None)],
)
def test_the_red_cones_are_adjacent_and_30_degrees_wide(degrees, expected):
    simulator, worlds = world(at(50, degrees))
    assert list(simulator.sense(worlds)[:3]) == pytest.approx(
        [0.75 * (cone == expected) for cone in range(3)]
    )


def test_red_sees_the_nearest_cube_that_no_box_hides():
    cubes = at(100, 10), at(150, -10), at(210, 30)
    simulator, worlds = world(*cubes)
    assert list(simulator.sense(worlds)[:3]) == pytest.approx([0, 0.5, 0])
    simulator, worlds = world(*cubes, boxes=(((300, 260), (10, 10)),))
    assert list(simulator.sense(worlds)[:3]) == pytest.approx([0, 0.25, 0])


def test_rays_measure_the_gap_to_walls_boxes_and_cubes():
    simulator, worlds = world(start=(442, 40))
    np.testing.assert_allclose(
        simulator.sense(worlds)[3:6],
        [1.08 - 0.58 / math.cos(math.pi / 6), 0.5, 1.08 - 0.58 / math.cos(math.pi / 6)],
        atol=1e-5,
    )
    simulator, worlds = world(at(46, 30), boxes=(((333, 250), (10, 10)),))
    np.testing.assert_allclose(simulator.sense(worlds)[3:6], [0.7, 0.3, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("left", "right", "advance", "radians"),
    [(0, 0, 0.5, 0), (1, 1, 1, 0), (-1, -1, 0, 0), (-1, 1, 0.5, 0.1), (1, 0, 0.75, -0.05)],
)
def test_the_drive_follows_the_papers_equations(left, right, advance, radians):
    simulator, worlds = world()
    simulator.run(worlds, [wheels(left, right)], 1)
    expected = [*(250 + advance * reference.unit(radians)), radians / np.pi]
    np.testing.assert_allclose(simulator.robots(worlds)[0, 0, :3], expected, atol=2e-5)


@pytest.mark.parametrize(
    ("contact", "y"), [("slide", 250 + 50 * math.sqrt(0.5)), ("stop", 250 + 2.5 * math.sqrt(0.5))]
)
def test_the_robot_slides_along_a_wall_or_stops_at_it(contact, y):
    simulator, worlds = world(start=(490, 250), heading=45, contact=contact)
    simulator.run(worlds, [STRAIGHT], 100)
    assert simulator.robots(worlds)[0, 0, :2] == pytest.approx(
        [492 if contact == "slide" else y + 240, y], abs=0.01
    )


def test_only_the_nearest_cube_pays_a_point_per_50_ticks_and_goes_after_10():
    simulator, worlds = world(at(29, 90), at(20, 180))
    cubes, still = simulator.cubes(worlds)[0], [wheels(-1, -1)]
    assert [simulator.run(worlds, still, ticks)[0] for ticks in (49, 1, 449)] == [0, 1, 8]
    np.testing.assert_allclose(cubes, [[250, 279, 10], [230, 250, 1]], atol=1e-4)
    assert simulator.run(worlds, still, 1) == 1
    assert cubes[1, 2] == 10
    assert math.dist(cubes[1, :2], (250, 250)) > 30
    assert simulator.run(worlds, still, 5000) == 10  # the other cube, and then nothing is near


def test_a_cube_beyond_30_pays_nothing():
    simulator, worlds = world(at(30.1, 90))
    assert (simulator.sense(worlds)[6], simulator.run(worlds, [wheels(-1, -1)], 500)) == (0, 0)


def test_a_signal_crosses_one_link_a_tick_and_can_be_held():
    relay = np.array([[0, 77, 20], [77, LEFT, 20], [0, RIGHT, 20], [RIGHT, RIGHT, 20]], float)
    pulse = np.outer([0, 1, 0, 0], np.eye(7)[0])
    assert Simulator(Forage()).think(relay, pulse).T.tolist() == [[0, 0, 1, 0], [0, 1, 1, 1]]


LENGTH = st.integers(60, 300)


@given(
    st.tuples(LENGTH, LENGTH),
    st.lists(
        st.tuples(st.tuples(LENGTH, LENGTH), st.tuples(st.integers(1, 90), st.integers(1, 90))),
        max_size=5,
    ),
    st.integers(1, 4),
    st.sampled_from(["slide", "stop"]),
    st.floats(0.1, 3.9),
    st.integers(0, 999),
)
def test_nothing_ever_ends_inside_anything_and_there_are_always_10_cubes(
    size, boxes, robots, contact, speed, seed
):
    arena = Arena(size=size, boxes=tuple(boxes), start=(10, 10))
    task = Forage(
        arena, robots=robots, contact=contact, speed=speed, ticks_per_point=3, points_per_cube=4
    )
    assume(task.conflict() is None and size[0] * size[1] > 10_000)
    simulator, rng = Simulator(task), np.random.default_rng(seed)
    worlds = simulator.new_worlds([seed], hidden=4)
    genomes = [random_genome(rng) for _ in range(robots)]
    for ticks in 1, 7, 50, 300, 1, 1, 1000:
        simulator.run(worlds, genomes, ticks)
        cubes = simulator.cubes(worlds)[0].astype(float)
        assert ((cubes[:, 2] >= 1) & (cubes[:, 2] <= 4)).sum() == 10
        discs = np.concatenate(
            [cubes[:, :2], simulator.robots(worlds)[0, :, :2]]
        )  # all of radius 8
        for index, centre in enumerate(discs):
            assert reference.clearance(task, centre, np.delete(discs, index, 0), []) > -1e-4


@pytest.mark.parametrize("robots", [1, 3])
def test_a_world_does_not_depend_on_its_neighbours_threads_pauses_or_instruction_set(robots):
    task, rng = Forage(arena=CROWDED, robots=robots, ticks_per_point=5), np.random.default_rng(0)
    genomes = [random_genome(rng) for _ in range(70 * robots)]
    results = set()
    for instruction_set in _core.instruction_sets():
        _core.use_instruction_set(instruction_set)
        for count, threads, parts in (1, 1, 1), (70, 2, 1), (19, 1, 30):
            simulator = Simulator(task, threads)
            worlds = simulator.new_worlds(range(70)[-count:], hidden=4)
            points = sum(
                simulator.run(worlds, genomes[-count * robots :], 2400 // parts)
                for _ in range(parts)
            )
            last = (
                worlds.rows[-1],
                worlds.sequences[-1],
                worlds.activity[-robots:],
                points[-robots:],
            )
            results.add(b"".join(array.tobytes() for array in last))
            assert points[-robots:].sum() > 10
    assert len(results) == 1


@pytest.mark.parametrize("name", ["forage", "turtlebot-forage"])
def test_the_bundled_foragers_do_not_lean_on_rounding(name):
    controller = mavevo.load_controller(f"bundled:{name}")
    simulator = Simulator(replace(controller.task, ticks=1))
    worlds = simulator.new_worlds([0], hidden=32)
    activity, worst = {}, 0
    for _ in range(5000):
        activity = reference.think(
            controller.task, controller.genome, simulator.sense(worlds), activity
        )
        simulator.run(worlds, [controller.genome], 1)
        worst = max(worst, *np.abs(worlds.activity[0, :2] - [activity[LEFT], activity[RIGHT]]))
    assert worst < 1e-3
