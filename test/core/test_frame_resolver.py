"""The controller's frame rules, with transforms from a table. test/ros/test_tf.py uses tf2_ros."""

import math
from dataclasses import replace

import numpy as np
import pytest
from transforms3d.euler import euler2quat

from mavevo.bags.journal import Journal, Step
from mavevo.bags.rerun import divergences
from mavevo.control.frame_resolver import FrameResolver, PlanarGoal
from mavevo.control.frames import Attitude
from mavevo.control.lidar import Lidar
from mavevo.control.obstacle_memory import ObstacleMemory
from mavevo.control.readings import Cubes, Goal, Odometry, Scan
from mavevo.control.setup import Setup, choose_controller
from mavevo.control.transforms import Transform, transform_odometry
from mavevo.vehicles.profile import load_vehicle
from mavevo.vehicles.site import load_site

ROBOT = Setup(load_vehicle("turtlebot3"), replace(load_site("room"), frame="map"))
AIRCRAFT = Setup(load_vehicle("arducopter"), load_site("ardupilot-sitl"))
SECOND = 10**9


class TransformTable(dict):
    """Maps (target, source) to a transform and its stamp."""

    def lookup_transform(self, target, source, stamp):
        transform, latest_stamp = self[target, source]
        if stamp and latest_stamp not in (0, stamp):
            raise LookupError("no transform at that time")
        return transform, latest_stamp

    def find_static_transform(self, target, source):
        return self.get((target, source), (None,))[0]


def create_transform(x=0.0, y=0.0, z=0.0, yaw=0, pitch=0, roll=0):
    return Transform((x, y, z), tuple(euler2quat(*np.radians([roll, pitch, yaw])).tolist()))


def create_odometry(frame, position=(1.0, 0.0, 0.0)):
    return Odometry(1, frame, position, (1.0, 0.0, 0.0, 0.0), (0.2, 0.0, 0.0), (0.0, 0.0, 0.1))


def create_scan(obstacle_index=30, obstacle_range=0.25):
    ranges = np.full(360, 3.0)
    ranges[obstacle_index - 2 : obstacle_index + 3] = obstacle_range
    return Scan(1, 0.0, math.radians(1), ranges, 0.12, 3.5)


def resolve(resolver, now=10.0, engaged=False, **readings):
    return resolver.resolve_readings(readings, now, now, engaged)


def resolve_scan(mount, scan):
    resolver = FrameResolver(ROBOT, TransformTable({("base_link", "laser"): (mount, 0)}))
    resolver.base_frame, resolver.scan_frame = "base_link", "laser"
    return resolve(resolver, odom=create_odometry("map"), scan=scan)


def test_odometry_is_brought_into_the_sites_frame():
    table = TransformTable({("map", "odom"): (create_transform(2, 3, yaw=90), 0)})
    odometry = resolve(FrameResolver(ROBOT, table), odom=create_odometry("odom")).readings["odom"]
    assert (odometry.frame, odometry.linear) == ("map", (0.2, 0.0, 0.0))
    assert odometry.position == pytest.approx((2, 4, 0))
    assert Attitude(odometry.orientation).yaw == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (None, "frame: odom is in 'odom', and the site's `frame` is 'map' (install tf2_ros"),
        (TransformTable(), "frame: odom is in 'odom', and the site's `frame` is 'map'"),
        (TransformTable({("map", "odom"): (create_transform(roll=180), 0)}), "tilts z"),
        (TransformTable({("map", "odom"): (create_transform(), 7 * SECOND)}), "is 3.0 s old"),
    ],
)
def test_unusable_site_transform_is_refused(source, expected):
    (objection,) = resolve(FrameResolver(ROBOT, source), odom=create_odometry("odom")).objections
    assert expected in str(objection)


@pytest.mark.parametrize(("stamp", "expected_rules"), [(0, []), (11 * SECOND, ["stale"])])
def test_only_a_dynamic_transform_expires_even_with_a_future_stamp(stamp, expected_rules):
    resolver = FrameResolver(ROBOT, TransformTable({("map", "odom"): (create_transform(), stamp)}))
    for now, rules in (10.0, []), (10.9, []), (11.1, expected_rules):
        objections = resolve(resolver, now, True, odom=create_odometry("odom")).objections
        assert [objection.rule for objection in objections] == rules


@pytest.mark.parametrize(
    ("correction", "engaged", "expected_rules"),
    [
        ({"x": 0.2}, True, []),
        ({"x": 0.4}, True, ["jump"]),
        ({"yaw": 30}, True, ["jump"]),
        ({"x": 5}, False, []),
    ],
)
def test_correction_over_max_jump_ends_an_engagement(correction, engaged, expected_rules):
    table = TransformTable({("map", "odom"): (create_transform(), 10 * SECOND)})
    resolver, odometry = FrameResolver(ROBOT, table), create_odometry("odom")
    resolve(resolver, odom=odometry)
    table["map", "odom"] = create_transform(**correction), 11 * SECOND
    objections = resolve(resolver, engaged=engaged, odom=odometry).objections
    assert [objection.rule for objection in objections] == expected_rules


def test_correction_does_not_move_a_remembered_obstacle():
    memory, blind_scan = ObstacleMemory(2.0), create_scan()
    blind_scan.ranges[10:50] = 0
    for scan, shift in (create_scan(), 0.0), (blind_scan, 0.25):
        odometry = transform_odometry(create_odometry("odom"), create_transform(shift), "map")
        points = memory.update(Lidar(scan, ROBOT.vehicle), odometry)
    expected = ROBOT.vehicle.scan_x + 0.25 * np.exp(1j * math.radians(30))
    assert np.abs(points - expected).min() < 1e-9


@pytest.mark.parametrize(
    ("orientation", "bearing"),
    [({}, 30), ({"yaw": 180}, 210), ({"roll": 180}, -30), ({"roll": 180, "yaw": 90}, 60)],
)
def test_scan_is_oriented_by_the_lidars_frame(orientation, bearing):
    resolution = resolve_scan(create_transform(-0.032, z=0.17, **orientation), create_scan())
    assert Lidar(resolution.readings["scan"], ROBOT.vehicle).range_at(math.radians(bearing)) < 0.3
    assert list(resolution.transforms) == ["scan"] * bool(orientation)


@pytest.mark.parametrize(
    ("mount", "expected"),
    [
        ({"x": 0.1}, "at x=0.100, y=0.000"),
        ({"x": -0.032, "y": 0.05}, "y=0.050"),
        ({"x": -0.032, "pitch": 20}, "tilted"),
    ],
)
def test_lidar_pose_that_the_profile_contradicts_is_refused(mount, expected):
    (objection,) = resolve_scan(create_transform(**mount), create_scan()).objections
    assert objection.rule == "frame"
    assert expected in objection.detail


def test_goal_in_the_aircrafts_frame_is_transformed_once():
    table, goal = TransformTable(), Goal(5, "base_link", (20.0, 0.0, 0.0))
    resolver = FrameResolver(AIRCRAFT, table)
    for x in 0, 15:
        table["map", "base_link"] = create_transform(x, z=70, yaw=90), 10 * SECOND
        resolved = resolve(resolver, odom=create_odometry("map"), goal=goal).readings["goal"]
        assert resolved.position == pytest.approx((0, 20, 70))


def test_previous_goal_is_kept_only_briefly_while_a_transform_is_missing():
    resolver, odometry = FrameResolver(AIRCRAFT, TransformTable()), create_odometry("map")
    first, second = Goal(0, "map", (1.0, 2.0, 3.0)), Goal(0, "tower", (0.0, 0.0, 0.0))
    resolve(resolver, odom=odometry, goal=first)
    assert resolve(resolver, 10.0, True, odom=odometry, goal=second).readings["goal"] == first
    (objection,) = resolve(resolver, 10.4, True, odom=odometry, goal=second).objections
    assert str(objection).startswith("frame: goal is in 'tower', and the site in 'map'")


def test_planar_goal_keeps_the_height_at_which_it_was_given():
    resolver, goal = FrameResolver(AIRCRAFT, None), PlanarGoal(0, "map", (5.0, 6.0, 0.0))
    for height in 70.0, 80.0:
        resolution = resolve(resolver, odom=create_odometry("map", (0, 0, height)), goal=goal)
        assert resolution.readings["goal"].position == (5, 6, 70)


def test_replay_applies_the_recorded_transforms():
    table = TransformTable()
    table["map", "odom"] = create_transform(0.75), 0
    table["base_link", "laser"] = create_transform(-0.032, yaw=90), 0
    resolver = FrameResolver(ROBOT, table)
    resolver.base_frame, resolver.scan_frame = "base_link", "laser"
    sensors = {"scan": create_scan(5, 0.2), "cubes": Cubes(1, []), "odom": create_odometry("odom")}
    readings, transforms, _ = resolve(resolver, **sensors)
    controller = choose_controller(ROBOT.vehicle, "", "")
    decision = ROBOT.pilot(controller).step(readings)._asdict()
    values = {name: decision[name] for name in decision.keys() & Step._fields}
    step = Step(1, "", (1, 1, 1), goal=(0, 0, 0), transforms=transforms, **values)

    journal = Journal([ROBOT], steps=[step], setup_numbers=[0])
    journal.sensors = {topic: {1: reading} for topic, reading in sensors.items()}
    assert list(divergences(journal, controller)) == [0]
    assert journal.compute_site_odometry()[1].position == (1.75, 0, 0)
    for topic in transforms:
        journal.steps = [step._replace(transforms={topic: transforms[topic]})]
        assert next(divergences(journal, controller)) > 0
