"""Cases small enough to work out on paper."""

import numpy as np
import pytest

from flight_reference import directions
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.simulator import Measures, Simulator
from mavevo.flight.tasks import Follow, Reach, Rendezvous

FULL = 20  # a bias that saturates its output
CENTRE = np.array([500, 750, 300])


def fly(number, task, goal, poses, weights=(), **biases):
    """Flies a perceptron. Poses are x, y, z, degrees; weights are output, input, value."""
    architecture = ARCHITECTURES[number]
    genome = np.zeros(architecture.network(task).size, np.float32)
    (layer,) = architecture.network(task).layers(genome)
    for output, bias in biases.items():
        layer[architecture.outputs().index(output), -1] = bias
    for output, source, weight in weights:
        layer[architecture.outputs().index(output), architecture.inputs(task).index(source)] = (
            weight
        )
    start = Simulator(task, architecture).start(0, 0)
    start[:3] = goal
    start[3 : 3 + 4 * len(poses)] = (np.array(poses) / [1, 1, 1, 180]).ravel()
    return Simulator(task, architecture).trace(genome, start)


def signal_within(distance):
    return {"weights": [("signal", "distance", -1900)], "signal": distance}


def test_table_one():
    shapes = {
        n: (a.axes, a.hidden, a.discrete, len(a.inputs(Reach()))) for n, a in ARCHITECTURES.items()
    }
    assert [shapes[n] for n in (1, 2, 5, 6, 9, 12)] == [
        (1, 0, True, 8),
        (1, 0, False, 2),
        (3, 0, True, 13),
        (3, 0, False, 4),
        (2, 10, True, 12),
        (3, 10, False, 4),
    ]
    assert ARCHITECTURES[10].network(Reach()).size == 10 * 4 + 3 * 11


@pytest.mark.parametrize("number", [2, 4])
def test_full_left_yaw_closes_a_circle_of_radius_38_in_120_steps(number):
    path = fly(number, Reach(energy=121), CENTRE, [(200, 200, 300, 0)], yaw=FULL).samples[
        "position"
    ]
    np.testing.assert_allclose(path[120], path[0], atol=2e-3)
    middle = path[:120].mean(axis=0)
    np.testing.assert_allclose(
        np.linalg.norm(path - middle, axis=1), 1 / np.sin(np.radians(1.5)), atol=2e-3
    )
    assert middle[1] > 238


@pytest.mark.parametrize("number", [4, 6])
def test_positive_pitch_raises_the_nose_and_loops_over_the_top(number):
    samples = fly(
        number, Reach(energy=61), (900, 200, 300), [(200, 200, 300, 0)], pitch=FULL
    ).samples
    np.testing.assert_allclose(samples["forward"][10], [np.sqrt(3) / 2, 0, 0.5], atol=1e-5)
    np.testing.assert_allclose(samples["forward"][60], [-1, 0, 0], atol=1e-5)
    assert abs(samples["inputs"][60][1]) == pytest.approx(1, abs=1e-5)  # the goal is now behind


def test_positive_roll_lifts_the_left_wing_and_is_sensed():
    for number, sensed in (6, 30 / 180), (5, 1 / 8):
        sample = fly(number, Reach(energy=11), CENTRE, [(200, 200, 300, 0)], roll=FULL).samples[10]
        np.testing.assert_allclose(sample["left"], [0, np.sqrt(3) / 2, 0.5], atol=1e-5)
        index = ARCHITECTURES[number].inputs(Reach()).index("roll")
        assert sample["inputs"][index] == pytest.approx(sensed, abs=1e-5)


@pytest.mark.parametrize(("roll", "degrees"), [(0, -3), (FULL, 0), (-FULL, -6)])
def test_a_left_yaw_banks_left(roll, degrees):
    sample = fly(6, Reach(energy=2), CENTRE, [(200, 200, 300, 0)], yaw=FULL, roll=roll).samples[1]
    assert sample["inputs"][3] * 180 == pytest.approx(degrees, abs=1e-3)


def test_the_frame_stays_orthonormal_through_a_whole_flight():
    task = Reach(energy=15_000, volume=(9e4, 9e4, 9e4))
    samples = fly(6, task, CENTRE, [(4e4, 4e4, 4e4, 0)], yaw=1.1, pitch=0.7, roll=-0.3).samples
    frame = np.stack([samples["forward"][14_999], samples["left"][14_999]])
    np.testing.assert_allclose(frame @ frame.T, np.eye(2), atol=1e-6)


def test_a_goal_to_the_left_and_above_gives_positive_inputs():
    inputs = fly(4, Reach(energy=1), (200, 300, 400), [(200, 200, 300, 0)]).samples["inputs"][0]
    np.testing.assert_allclose(inputs[:3], [np.hypot(100, 100) / 1900, 0.5, 0.25], atol=1e-6)


GRAY = "0000 1000 1100 0100 0110 1110 1010 0010 0011 1011 1111 0111 0101 1101 1001 0001".split()  # noqa: SIM905


@pytest.mark.parametrize("bin_number", range(16))
def test_gray_codes_come_lowest_bit_first(bin_number):
    distance, bearing = 15 * bin_number + 7, np.pi * ((bin_number + 0.5) / 8 - 1)
    goal = CENTRE + distance * np.array([np.cos(bearing), np.sin(bearing), 0])
    inputs = fly(1, Reach(energy=1), goal, [(*CENTRE, 0)]).samples["inputs"][0]
    assert "".join(str(int(unit)) for unit in inputs[:8]) == GRAY[bin_number] * 2


def test_far_distances_share_the_last_bin():
    inputs = fly(1, Reach(energy=1), CENTRE, [(75, 75, 300, 0)]).samples["inputs"][0]
    assert list(inputs[:4]) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("threshold", "expected"), [(15.5, (86, 1, 0, 44)), (17.5, (84, 0, 0, 43))]
)
def test_a_signal_counts_at_the_sensed_distance(threshold, expected):
    trace = fly(2, Reach(), CENTRE, [(399, 750, 300, 0)], **signal_within(threshold))
    assert trace.result[:4] == pytest.approx(expected, abs=1e-3)


def test_leaving_the_volume_or_running_out_of_energy_earns_nothing():
    assert fly(2, Reach(), CENTRE, [(991, 750, 300, 0)]).result[:4] == (0, 0, 0, 5)
    assert fly(2, Reach(), CENTRE, [(400, 750, 300, 0)], yaw=FULL).result[:4] == (0, 0, 0, 5000)


@pytest.mark.parametrize(("number", "count"), [(4, 26), (2, 8)])
def test_the_goal_flees_straight_away_along_each_direction(number, count):
    ways = directions(planar=number == 2)
    assert len(ways) == count
    for way in ways:
        pose = (*(CENTRE - 20 * way - [2, 0, 0]), 0)  # one step short of being exactly in line
        goals = fly(number, Follow(goal_speed=1 / 3, energy=2), CENTRE, [pose]).samples["goal"]
        np.testing.assert_allclose(goals[1] - goals[0], 2 / 3 * way, atol=1e-4)


def test_the_goal_flees_only_within_35_and_keeps_15_from_the_walls():
    goals = fly(4, Follow(energy=3), CENTRE, [(464, 750, 300, 0)]).samples["goal"]
    assert list(goals[:, 0]) == [500, 500, 501]
    goals = fly(4, Follow(energy=2), (984.5, 750, 300), [(960, 749, 300, 0)]).samples["goal"]
    np.testing.assert_allclose(goals[1], [984.5, 751, 300])


def team(lag):
    """Aircraft 0 signals in the goal at step 10, and aircraft 1 `lag` steps later."""
    poses = [
        (466, 750, 300, 0),
        (534 + 2 * lag, 750, 300, 180),
        (9, 9, 300, 180),
        (9, 99, 300, 180),
    ]
    return fly(2, Rendezvous(), CENTRE, poses, **signal_within(15))


@pytest.mark.parametrize(("lag", "success"), [(0, 1), (1, 1), (75, 1), (76, 0)])
def test_a_second_arrival_counts_within_75_steps(lag, success):
    result = team(lag).result
    assert (result.success, result.half_success) == (success, 1 - success)
    assert result.progress == pytest.approx((20 + 20 + 2 * lag) / 4, abs=1e-3)
    assert result.steps == 11 + 11 + lag + 5 + 5


def test_the_claim_is_sensed_for_the_75_steps_after_it():
    samples = team(100).samples
    assert list(samples["step"][samples["inputs"][:, 3] == 1]) == list(range(11, 86))


def test_only_flying_teammates_within_25_are_sensed():
    poses = [(100, 9, 300, 0), (140, 9, 300, 180), (5, 500, 300, 180), (20, 500, 300, 180)]
    samples = fly(2, Rendezvous(energy=20), CENTRE, poses).samples
    near = samples[samples["inputs"][:, 2] == 1]
    assert list(near["step"][near["aircraft"] == 0]) == list(range(4, 17))
    assert list(near["step"][near["aircraft"] == 3]) == [0, 1, 2]  # aircraft 2 then leaves


def test_fitness_is_mean_progress_plus_the_bonuses():
    totals = Measures(*np.array([4000.0, 3, 2, 0, 0, 0, 0, 0, 0, 0]))
    assert Simulator(Rendezvous(), ARCHITECTURES[1]).fitness(totals, 8) == 500 + 300 + 100


@pytest.mark.parametrize(("number", "height"), [(2, 0), (4, 150)])
def test_starts_fill_their_ranges(number, height):
    starts = np.array([Simulator(Reach(), ARCHITECTURES[number]).start(1, e) for e in range(8000)])
    np.testing.assert_allclose(starts[:, :3].min(axis=0), CENTRE - [300, 450, height], atol=3)
    np.testing.assert_allclose(
        starts[:, :3].max(axis=0), CENTRE + np.array([300, 450, height]), atol=3
    )
    corners = [[75, 75, 300], [925, 75, 300], [75, 1425, 300], [925, 1425, 300]]
    assert starts[:, 3:6].tolist() == corners * 2000
    inwards = np.degrees(np.arctan2(750 - starts[:, 4], 500 - starts[:, 3]))
    off = (starts[:, 6] * 180 - inwards + 180) % 360 - 180
    np.testing.assert_allclose([off.min(), off.max()], [-45, 45], atol=0.3)
    team_start = Simulator(Rendezvous(), ARCHITECTURES[number]).start(1, 3)
    assert team_start[3:19].reshape(4, 4)[:, :3].tolist() == corners
