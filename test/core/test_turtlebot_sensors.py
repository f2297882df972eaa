"""TurtleBots' sensors without ROS: lidar gaps, the LDS-02's scans, base clock and dock."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest

import mavevo
from mavevo.control.frames import Motion
from mavevo.control.lidar import Lidar, check_scan
from mavevo.control.readings import SCAN_AGE, Scan
from mavevo.control.robot_guard import RobotGuard
from mavevo.control.senses import Senses
from mavevo.control.setup import choose_controller
from mavevo.simulation.episodes import make_world
from mavevo.simulation.lidar_faults import FaultyLidar
from mavevo.vehicles.profile import load_vehicle
from test_lidar_faults import (
    BEARINGS,
    ROBOT,
    TIME_STEP,
    Room,
    compute_allowed_speed,
    create_odometry,
    create_pilot,
    create_readings,
    create_scan,
    drive,
)

ALL_FAULTS = [
    "sim_scan_period=0.2",
    "sim_scan_skip_interval=16",
    "sim_empty_fraction=0.72",
    "sim_blind_range=0.16",
    "sim_scan_seam=true",
]
OPEN_SCAN = Scan(0, -math.pi, math.radians(2), np.full(180, 2.0), 0.03)


def create_message(topic, seconds):
    stamp = Message(sec=int(seconds), nanosec=round(seconds % 1 * 1e9))
    header, zero = Message(stamp=stamp, frame_id="odom"), Message(x=0, y=0, z=0)
    if topic == "scan":
        limits = {"angle_min": 0, "angle_increment": 0.1, "range_min": 0.1, "range_max": 5}
        return Message(header=header, ranges=[1.0] * 63, **limits)
    pose = Message(position=zero, orientation=Message(w=1, x=0, y=0, z=0))
    twist = Message(linear=zero, angular=zero)
    return Message(header=header, pose=Message(pose=pose), twist=Message(twist=twist))


def create_senses(name):
    return Senses(load_vehicle(name), ("scan", "odom"), goal_moves=False, decoders={})


def deliver(senses, topic, now, delay=0.0, engaged=True):
    return senses.take(topic, create_message(topic, now - delay), now, now, engaged)


def create_driver_scan(ranges):
    """Return 360 `ranges` as ld08_driver does: NaN for no echo, cut to the first and last echo."""
    indices = np.flatnonzero(ranges)
    reported = np.where(ranges > 0, ranges, math.nan)[indices[0] : indices[-1] + 1]
    return create_scan(reported, indices[0], range_min=0, range_max=100)


@pytest.mark.parametrize(("age", "gain"), [(0.24, 1), (0.2975, 0.5), (0.35, 0), (0.6, 0)])
def test_command_falls_to_zero_as_scan_ages(age, gain):
    guard, lidar = RobotGuard(ROBOT, None, TIME_STEP), Lidar(OPEN_SCAN, ROBOT)
    command, overrides = guard.protect(Motion(0.2, (0, 0, 1.0)), create_odometry(), lidar, age)
    assert (command.forward, command.angular[2]) == pytest.approx((0.2 * gain, gain))
    assert bool(overrides) == (gain < 1)


@pytest.mark.parametrize(
    ("name", "age", "is_stale"),
    [("turtlebot3", 0.4, False), ("turtlebot3", 0.71, True), ("turtlebot4", 0.4, True)],
)
def test_scan_is_stale_only_after_grace_period(name, age, is_stale):
    senses = create_senses(name)
    deliver(senses, "scan", 100)
    assert senses.compute_expiry_time(100) == pytest.approx(100.35)
    deliver(senses, "odom", now := 100 + age)
    assert senses.is_scan_overdue(now)
    assert senses.get_readings(now)[SCAN_AGE] == pytest.approx(age)
    assert [objection.rule for objection in senses.objections(now)] == ["stale"] * is_stale


@pytest.mark.parametrize(
    ("name", "has_odometry", "is_docked"),
    [("turtlebot4", True, True), ("turtlebot4", False, False), ("turtlebot3", True, False)],
)
def test_dock_is_named_if_only_odometry_comes(name, has_odometry, is_docked):
    senses = create_senses(name)
    if has_odometry:
        deliver(senses, "odom", 100)
    assert ("undock it" in senses.objections(100)[0].detail) == is_docked


@pytest.mark.parametrize("offset", [3600.0, -3600.0])
def test_separate_clock_must_keep_its_offset_while_engaged(offset):
    assert not deliver(create_senses("turtlebot3"), "odom", 5000, offset, engaged=False)
    senses = create_senses("turtlebot4")
    assert not deliver(senses, "scan", 5000, offset, engaged=False)
    assert deliver(senses, "odom", 5000, offset, engaged=False)
    assert deliver(senses, "odom", 5001, offset + 0.9)
    assert not deliver(senses, "odom", 5002, offset + 1.5)
    assert "changed by 1.5 s" in senses.faults["odom"].detail
    assert deliver(senses, "odom", 5003, offset + 1.5, engaged=False)


@pytest.mark.parametrize("half_angle", [15, 60, 130])  # 130 degrees is 72% of the rays
def test_seam_straight_ahead_is_crossed_at_half_speed(half_angle):
    scan = create_driver_scan(np.where(half_angle > BEARINGS, 0, Room().cast_rays()))
    check_scan(scan, ROBOT)
    assert create_pilot().objections(create_readings(scan), engaging=True) == []
    assert compute_allowed_speed(scan) == ROBOT.speed / 2


def test_omitted_rays_count_as_empty_only_if_profile_says_so():
    scan = create_driver_scan(np.where(np.arange(360) % 3, 0, Room().cast_rays()))
    check_scan(scan, ROBOT)
    with pytest.raises(ValueError, match="238 of 358 are unknown"):
        check_scan(scan, load_vehicle("turtlebot3", ["scan_omits_empty_rays=false"]))


def test_scan_that_omits_nearly_every_ray_is_rejected():
    scan = create_driver_scan(np.where(BEARINGS < 166, 0, Room().cast_rays()))
    with pytest.raises(ValueError, match="too few valid rays: 29 of 360"):
        check_scan(scan, ROBOT)


@pytest.mark.parametrize("offset", [-0.11, 0.0, 0.11])
@pytest.mark.parametrize("blind_range", [0.16, 0.19])
def test_robot_does_not_hit_post_that_driver_omits(offset, blind_range):
    room = Room(post=complex(0.5, offset))
    clearance, distance = drive(room, lambda r: create_driver_scan(r * (r >= blind_range)))
    assert clearance > 0.01
    assert distance > 0.3


def read_scans(seed, step_count):
    lidar = FaultyLidar(load_vehicle("turtlebot3", ALL_FAULTS), TIME_STEP, seed)
    results = (lidar.read_scan(OPEN_SCAN, index) for index in range(step_count))
    return {index: scan for index, (scan, age) in enumerate(results) if age == 0}


def test_simulated_faults_have_the_requested_rates():
    scans = read_scans(1, 16_000)  # 800 s
    gaps = np.diff(list(scans))
    assert set(gaps) == {4, 8}
    assert np.count_nonzero(gaps == 8) == pytest.approx(50, abs=15)
    assert {np.count_nonzero(scan.ranges > 0) for scan in scans.values()} == {51}  # 28% of 180
    assert all(scan.ranges[0] == scan.ranges[-1] == 2 for scan in scans.values())
    assert min(scan.first_angle for scan in scans.values()) == pytest.approx(0, abs=1e-9)
    assert max(scan.first_angle for scan in scans.values()) > math.radians(50)


def test_simulated_faults_depend_only_on_seed():
    first, again, other = (
        [scan.ranges.tobytes() for scan in read_scans(seed, 40).values()] for seed in (1, 1, 2)
    )
    assert first == again != other


def test_simulated_seam_keeps_bearings_and_hides_blind_zone():
    robot = load_vehicle("turtlebot3", ["sim_blind_range=0.16", "sim_scan_seam=true"])
    ranges = OPEN_SCAN.ranges.copy()
    ranges[80:101], ranges[135] = 0.15, 0.5  # 20 degrees to each side, and 90 degrees to the left
    scan, _ = FaultyLidar(robot, TIME_STEP, 1).read_scan(OPEN_SCAN._replace(ranges=ranges), 0)
    assert (math.degrees(scan.first_angle), len(scan.ranges)) == (pytest.approx(22), 159)
    assert Lidar(scan, robot).get_points(1.0) == pytest.approx([robot.scan_x + 0.5j])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["sim_scan_seam=true"], "sim_scan_seam: has no effect"),
        (["sim_blind_range=0.05"], "sim_blind_range: has no effect"),
        (["sim_scan_period=0.05"], "sim_scan_period: has no effect"),
        (["sim_scan_skip_interval=16"], "needs sim_scan_period"),
        (["sim_scan_period=0.2", "sim_scan_skip_interval=0.3"], "must exceed twice"),
    ],
)
def test_simulated_fault_without_effect_is_an_error(overrides, message):
    controller = choose_controller(ROBOT, "", "")
    with pytest.raises(mavevo.InputError, match=message):
        make_world(load_vehicle("turtlebot3", overrides), controller, None).begin(1, 0)
