"""From messages and images to readings."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from transforms3d.euler import euler2quat

from mavevo.control import readings
from mavevo.control.cube_finder import CubeMemory, find_cubes, red_pixels
from mavevo.control.frames import Attitude
from mavevo.control.lidar import Lidar, check_scan
from mavevo.vehicles.profile import load_vehicle

ROBOT = load_vehicle("turtlebot4")


def scan(ranges, first=0.0, increment=math.pi / 2):
    header = Message(stamp=Message(sec=1, nanosec=0))
    limits = {"range_min": 0.1, "range_max": 5.0}
    return readings.scan(
        Message(header=header, ranges=ranges, angle_min=first, angle_increment=increment, **limits)
    )


def test_a_scans_special_values_follow_rep_117():
    ranges = scan([1.0, -math.inf, math.inf, 9.0, 0.0, math.nan, 0.05, -1.0]).ranges
    expected = [1.0, readings.TOO_NEAR, math.inf, math.inf, 0.0, *[math.nan] * 3]
    np.testing.assert_array_equal(ranges, expected)


@pytest.mark.parametrize("ranges", [[], [0.0] * 4, [math.nan] * 3 + [1.0]])
def test_a_blind_lidar_is_not_taken_for_open_space(ranges):
    with pytest.raises(ValueError, match="too few valid rays"):
        check_scan(scan(ranges), ROBOT)


@pytest.mark.parametrize(("first", "increment", "ahead"), [(0, 1, 3), (-2, 1, 1), (2, -1, 3)])
def test_a_turned_lidar_is_read_from_the_robots_centre(first, increment, ahead):
    ranges = [4.0] * 4
    ranges[ahead] = 1.0
    lidar = Lidar(scan(ranges, first * math.pi / 2, increment * math.pi / 2), ROBOT)
    assert lidar.range_at(0.0) == pytest.approx(0.96)
    assert lidar.get_points(2.0) == pytest.approx([0.96])
    assert not lidar.covers(math.pi / 4)


@given(*[st.floats(-limit, limit) for limit in (1, 1.2, 3.1, 1, 1)])
def test_body_rates_mean_the_same_turn_at_any_bank(roll, pitch, yaw, turn, climb):
    attitude = Attitude(euler2quat(roll, -pitch, yaw))
    assert (attitude.yaw, attitude.pitch) == pytest.approx((yaw, pitch), abs=1e-9)
    angular = attitude.body_rates((turn, climb))
    assert attitude.rates(angular) == pytest.approx((turn, climb, 0), abs=1e-9)


def image(cubes, encoding="rgb8", width=640, height=480):
    """Of cubes that face a pinhole camera, with padding after each row."""
    focal = width / 2 / math.tan(math.radians(ROBOT.field_of_view / 2))
    pixels = np.full((height, width + 3, len(encoding) - 1), 110, np.uint8)
    for ahead, left in cubes:
        ahead -= ROBOT.camera_x
        half = round(focal * ROBOT.cube_size / 2 / (ahead - ROBOT.cube_size / 2))
        column, row = round(width / 2 - focal * left / ahead), height // 2
        face = pixels[row - half : row + half, column - half : column + half]
        face[:], face[..., encoding.index("r")] = 30, 180
    step = pixels[0].size
    return Message(encoding=encoding, width=width, height=height, step=step, data=pixels.tobytes())


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "rgba8", "bgra8"])
def test_cubes_are_found_where_they_are(encoding):
    cubes = [(1.5, 0.3), (3.0, -0.7)]
    found = find_cubes(red_pixels(image(cubes, encoding)), ROBOT)
    np.testing.assert_allclose(found, cubes, rtol=0.04)


@pytest.mark.parametrize(("field", "value"), [("encoding", "mono8"), ("height", 481), ("step", 0)])
def test_an_image_that_cannot_be_read_says_so(field, value):
    with pytest.raises(ValueError, match=r"encoding|size"):
        red_pixels(Message(**vars(image([])) | {field: value}))


def test_a_cube_seen_corner_on_is_found_at_its_centre():
    red, tall = np.zeros((240, 320), bool), 100
    red[70:170, 90:230] = True
    corner = 160 / math.tan(math.radians(ROBOT.field_of_view / 2)) * ROBOT.cube_size / tall
    centre = ROBOT.camera_x + corner + ROBOT.cube_size / math.sqrt(2)
    np.testing.assert_allclose(find_cubes(red, ROBOT), [(centre, 0)], atol=0.003)


@pytest.mark.parametrize("side", [1, -1])
def test_a_cube_that_the_images_edge_cuts_is_found_where_it_is(side):
    whole = red_pixels(image([(1.5, 0.0)]))
    left = side * (1.5 - ROBOT.camera_x) * math.tan(math.radians(ROBOT.field_of_view / 2))
    cut = ndimage.shift(whole, (0, -side * whole.shape[1] / 2), order=0)
    assert 0 < cut.sum() < 0.7 * whole.sum()
    np.testing.assert_allclose(find_cubes(cut, ROBOT), [(1.5, left)], rtol=0.03)


def facing(yaw):
    return readings.Odometry(0, "", (0, 0, 0), euler2quat(0, 0, yaw), (0, 0, 0), (0, 0, 0))


def test_a_near_cube_is_remembered_only_while_it_is_out_of_view():
    memory = CubeMemory(ROBOT)
    memory.update([(0.6, 0.0)], facing(0), None, 0)
    assert memory.update([], facing(math.pi / 2), None, 1) == [pytest.approx((0, -0.6))]
    assert memory.update([], facing(0), None, 2) == []


@pytest.mark.parametrize(
    ("reach", "degrees", "kept"),
    [
        pytest.param(0.5, 360, True, id="there"),
        pytest.param(0.2, 360, True, id="hidden"),
        pytest.param(0.75, 360, False, id="wall behind"),
        pytest.param(math.inf, 360, False, id="gone"),
        pytest.param(9, 90, True, id="where the lidar does not look"),
        pytest.param(math.nan, 360, True, id="unknown"),
        pytest.param(0.0, 360, True, id="no echo"),
    ],
)
def test_a_cube_is_forgotten_when_the_lidar_finds_its_place_empty(reach, degrees, kept):
    memory = CubeMemory(ROBOT)
    memory.update([(0.6, 0.0)], facing(0), None, 0)
    first = math.radians(-degrees / 2 - ROBOT.scan_yaw)
    rays = readings.Scan(0, first, math.radians(1), np.full(degrees, reach))
    assert len(memory.update([], facing(math.pi / 2), rays, 1)) == kept
