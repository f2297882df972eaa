"""The surroundings that `mavevo replay` takes from a bag, and draws."""

import base64
import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from mavevo.bags.journal import Journal, Step, journals
from mavevo.bags.reading import Bag
from mavevo.bags.world import extract_world
from mavevo.control.frames import Motion
from mavevo.control.readings import Cubes, Odometry, Scan, Team, Teammate
from mavevo.control.setup import Setup
from mavevo.control.transforms import Transform
from mavevo.fence import Fence
from mavevo.reporting.svg import image
from mavevo.reporting.world_plot import draw_plan
from mavevo.vehicles.profile import Robot
from support import ROOT

SECOND = 10**9


@pytest.fixture
def flight():
    return journals(Bag(ROOT / "test/stored/0.1.0/bags/flight"))["/sim"]


def draw_artists(world):
    axes = Figure().add_subplot()
    draw_plan(axes, world)
    return {artist.get_label(): artist for artist in (*axes.lines, *axes.patches)}


def record_robot(clock_offset=0, **transforms):
    """At (5, 1) and facing north, with a lidar that faces west and a return 2 m along its axis."""
    journal = Journal([Setup(Robot(scan_x=0.1, scan_yaw=90), None)], start=0)
    facing_north = math.sqrt(0.5), 0, 0, math.sqrt(0.5)
    for stamp, x in (SECOND, 5), (2 * SECOND, 50):
        pose = Odometry(stamp + clock_offset, "", (x, 1, 0), facing_north, (0, 0, 0), (0, 0, 0))
        journal.sensors["odom"][pose.stamp] = pose
    ranges = np.array([2, math.inf, 0, math.nan])
    for stamp in SECOND, 60 * SECOND:  # the second has no pose
        journal.sensors["scan"][stamp] = Scan(stamp, 0, math.pi / 2, ranges)
    journal.sensors["cubes"][SECOND] = Cubes(SECOND, [(3, 0, 0), (3.01, 0, 0)])
    stamps = SECOND, SECOND, SECOND + clock_offset
    step = Step(SECOND, "", stamps, (0, 0, 0), (), (), (), Motion(), Motion(), 0)
    journal.steps.append(step._replace(transforms=transforms))
    return journal


@pytest.mark.parametrize("clock_offset", [0, 3600 * SECOND])
def test_returns_and_cubes_are_placed_by_the_robots_pose(clock_offset):
    artists = draw_artists(extract_world(record_robot(clock_offset)))
    assert artists.keys() == {"lidar", "cubes seen"}
    np.testing.assert_allclose(artists["lidar"].get_xydata(), [(3, 1.1)])
    np.testing.assert_allclose(artists["cubes seen"].get_xydata(), [(5, 4)])


def test_recorded_transforms_place_the_returns_in_the_sites_frame():
    odom, scan = Transform((100, 0, 0), (1, 0, 0, 0)), Transform((0.1, 0, 0), (1, 0, 0, 0))
    world = extract_world(record_robot(odom=odom, scan=scan))
    np.testing.assert_allclose([*world.obstacles, *world.cubes], [105 + 3.1j, 105 + 4j])


def test_the_fence_goal_radius_and_flying_teammates_are_drawn(flight):
    teammates = [Teammate((10, 20, 30), (0, 0, 0), True), Teammate((1, 2, 3), (0, 0, 0), False)]
    flight.sensors["team"][SECOND] = Team(SECOND, "", teammates, False)
    artists = draw_artists(extract_world(flight))
    corners = flight.setups[0].fence.corners
    np.testing.assert_allclose(artists["fence"].get_xydata(), [*corners, corners[0]])
    np.testing.assert_allclose(artists["teammates"].get_xydata(), [(10, 20)])
    circle = artists["goal radius, 7.5 m"]  # 15 units of the task, at 0.5 m each
    assert (*circle.center, circle.radius) == pytest.approx((*flight.steps[-1].goal[:2], 7.5))


def test_a_concave_fence_and_its_exclusion_zones_are_drawn(flight):
    corners = (0, 0), (90, 0), (90, 40), (40, 40), (40, 90), (0, 90)
    zones = ((10, 10), (20, 10), (20, 20)), ((50, 10), (60, 10), (60, 20), (50, 20))
    artists = draw_artists(extract_world(flight)._replace(fence=Fence(corners, None, zones)))
    np.testing.assert_allclose(artists["fence"].get_xydata()[:-1], corners)
    for patch, zone in zip(artists["exclusion zone"].axes.patches[:2], zones, strict=True):
        np.testing.assert_allclose(patch.get_xy()[:-1], zone)


def test_a_moving_goal_is_a_trail_with_one_mark(flight):
    flight.steps = [step._replace(goal=(i // 2, 9, 9)) for i, step in enumerate(flight.steps[:20])]
    artists = draw_artists(extract_world(flight))
    assert artists["goal's path"].get_xdata().tolist() == list(range(9))
    assert artists["goal"].get_xydata().tolist() == [[9, 9]]


def test_a_goals_name_stays_text(flight):
    setup = flight.setups[0]
    flight.setups = [replace(setup, site=replace(setup.site, goals={"<b>$x^$\x07": (50, 50, 9)}))]
    world = extract_world(flight)
    uri = image("plan", (4, 4), lambda figure: draw_plan(figure.add_subplot(), world))
    assert "<b>$x^$?" in ElementTree.fromstring(base64.b64decode(uri.partition(",")[2])).itertext()
