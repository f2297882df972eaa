"""The robot guard on scans with invalid rays, gaps and a blind zone."""

import cmath
import math
from types import SimpleNamespace as Message

import numpy as np
import pytest

import mavevo
from mavevo.control import readings
from mavevo.control.forage_pilot import ForagePilot
from mavevo.control.frames import Motion
from mavevo.control.lidar import Lidar
from mavevo.control.robot_guard import RobotGuard
from mavevo.fence import Fence
from mavevo.vehicles.profile import load_vehicle

ROBOT = load_vehicle("turtlebot3")
TIME_STEP, STEPS_PER_SCAN = 0.05, 4  # the lidar turns at 5 Hz
DEGREES = np.arange(360)
BEARINGS = np.abs((DEGREES + 180) % 360 - 180)  # unsigned, in degrees from straight ahead
POST_RADIUS = 0.02


def create_scan(ranges, angle_min=0.0, increment=1.0, range_min=0.12, range_max=3.5):
    message = Message(
        header=Message(stamp=Message(sec=1, nanosec=0)),
        angle_min=math.radians(angle_min),
        angle_increment=math.radians(increment),
        range_min=range_min,
        range_max=range_max,
        ranges=ranges,
    )
    return readings.scan(message)


def create_lds02_scan(ranges, blind_range=0.16):
    """Zero under `blind_range` with range_min 0, and cut to the first and last valid rays."""
    ranges = np.where((ranges < blind_range) | (ranges > 8), 0, ranges)
    valid = np.flatnonzero(ranges)
    return create_scan(ranges[valid[0] : valid[-1] + 1], valid[0], range_min=0, range_max=100)


def create_odometry(position=0j, heading=0.0):
    orientation = math.cos(heading / 2), 0, 0, math.sin(heading / 2)
    zero = 0, 0, 0
    return readings.Odometry(1, "", (position.real, position.imag, 0), orientation, zero, zero)


class Room:
    """Walls at x = `wall_x`, x = -3 and y = +-3, and an optional post of 4 cm diameter."""

    def __init__(self, wall_x=3.0, post=None):
        self.walls, self.post = [(1, wall_x), (-1, 3), (1j, 3), (-1j, 3)], post

    def cast_rays(self, position=0j, heading=0.0):
        origin = position + cmath.rect(ROBOT.scan_x, heading)
        directions = np.exp(1j * (heading + np.radians(DEGREES)))
        ranges = np.full(360, np.inf)
        for normal, limit in self.walls:
            closing = np.maximum((directions / normal).real, 1e-9)
            ranges = np.minimum(ranges, (limit - (origin / normal).real) / closing)
        if self.post is not None:
            offsets = (self.post - origin) / directions
            depths = POST_RADIUS**2 - offsets.imag**2
            hit = (depths > 0) & (offsets.real > 0)
            ranges = np.where(hit, offsets.real - np.sqrt(np.abs(depths)), ranges)
        return ranges

    def compute_clearance(self, position):
        distances = [limit - (position / normal).real for normal, limit in self.walls]
        if self.post is not None:
            distances.append(abs(self.post - position) - POST_RADIUS)
        return min(distances) - ROBOT.radius


def compute_allowed_speed(scan, guard=None):
    guard = guard or RobotGuard(ROBOT, None, TIME_STEP)
    return guard.protect(Motion(ROBOT.speed), create_odometry(), Lidar(scan, ROBOT))[0].forward


def drive(room, sense, heading=0.0, get_turn_rate=lambda step: 0.0, step_count=160):
    """Request full speed. Return the least clearance and the distance driven, in metres."""
    guard, position, velocity = RobotGuard(ROBOT, None, TIME_STEP), 0j, np.zeros(2)
    poses, min_clearance, distance = [(position, heading)] * 3, math.inf, 0.0
    for step in range(step_count):
        if step % STEPS_PER_SCAN == 0:  # each scan arrives 0.1 s late
            lidar = Lidar(sense(room.cast_rays(*poses[-3])), ROBOT)
        request = Motion(ROBOT.speed, (0.0, 0.0, get_turn_rate(step)))
        command, _ = guard.protect(request, create_odometry(position, heading), lidar)
        target = command.forward, command.angular[2]
        velocity += (target - velocity) * TIME_STEP / (ROBOT.lag + TIME_STEP)
        heading += velocity[1] * TIME_STEP
        position += cmath.rect(velocity[0] * TIME_STEP, heading)
        poses.append((position, heading))
        distance += velocity[0] * TIME_STEP
        min_clearance = min(min_clearance, room.compute_clearance(position))
    return min_clearance, distance


@pytest.mark.parametrize("range_max", [0.0, math.nan, -1.0, 0.12])
def test_scan_with_invalid_range_max_is_rejected(range_max):
    with pytest.raises(ValueError, match=r"range_max=.*must exceed range_min=0.12"):
        create_scan(Room(0.2).cast_rays(), range_max=range_max)


@pytest.mark.parametrize("zero_count", [359, 356, 331])
def test_scan_of_mostly_zeros_is_rejected(zero_count):
    with pytest.raises(ValueError, match=f"too few valid rays: {360 - zero_count} of 360"):
        create_scan([0.0] * zero_count + [1.0] * (360 - zero_count))


def test_space_beyond_range_max_is_not_free():
    speeds = [compute_allowed_speed(create_scan([math.inf] * 360, range_max=r)) for r in (0.15, 1)]
    assert speeds == [0, ROBOT.speed]


@pytest.mark.parametrize("value", [math.nan, 0.05, -1.0, -math.inf])
@pytest.mark.parametrize(("first", "last"), [(-6, 6), (-80, 80), (30, 45), (-45, -30)])
def test_unknown_sector_in_path_stops_robot(value, first, last):
    ranges = Room().cast_rays()
    ranges[np.arange(first, last + 1)] = value
    assert compute_allowed_speed(create_scan(ranges)) == 0


@pytest.mark.parametrize("value", [-math.inf, 0.01])
def test_blocked_ray_stops_robot_when_range_min_is_zero(value):
    ranges = Room().cast_rays()
    ranges[0] = value
    assert compute_allowed_speed(create_scan(ranges, range_min=0)) == 0


@pytest.mark.parametrize("value", [math.nan, 0.05, 0.0])
def test_invalid_rays_outside_path_or_isolated_do_not_slow_robot(value):
    ranges = Room().cast_rays()
    ranges[BEARINGS > 120] = ranges[::20] = value
    assert compute_allowed_speed(create_scan(ranges)) == ROBOT.speed


@pytest.mark.parametrize(
    ("angle_min", "increment", "ray_count", "covered"),
    [
        (-90, 1, 181, True),
        (90, -1, 181, True),
        (4, 1, 353, True),
        (8, 1, 345, False),
        (-8, -1, 345, False),
        (40, 1, 340, False),
        (-30, 1, 61, False),
        (0, 30, 12, False),
    ],
)
def test_robot_moves_only_if_scan_covers_path(angle_min, increment, ray_count, covered):
    scan = create_scan([3.0] * ray_count, angle_min, increment)
    assert compute_allowed_speed(scan) == ROBOT.speed * covered


def create_pilot():
    controller = mavevo.load_controller("bundled:turtlebot-forage")
    return ForagePilot(
        controller, ROBOT, Fence(((-9, -9), (9, -9), (9, 9), (-9, 9))), overrides=True
    )


def create_readings(scan):
    return {"scan": scan, "odom": create_odometry(), "cubes": readings.Cubes(1, [])}


@pytest.mark.parametrize(
    ("angle_min", "increment", "ray_count", "refused"),
    [(-30, 1, 61, True), (0, 15, 24, True), (-50.5, 1, 102, False), (0, 10, 36, False)],
)
def test_lidar_that_cannot_cover_path_is_refused(angle_min, increment, ray_count, refused):
    scan = create_scan([3.0] * ray_count, angle_min, increment)
    objections = create_pilot().objections(create_readings(scan), engaging=True)
    assert ["50 degrees to each side" in o.detail for o in objections] == [True] * refused
    assert (compute_allowed_speed(scan) == 0) == refused


def test_open_space_of_zeros_is_crossed_at_half_speed():
    ranges = np.where(BEARINGS < 130, 0, Room().cast_rays())  # 72% zeros
    assert compute_allowed_speed(create_scan(ranges)) == ROBOT.speed / 2


@pytest.mark.parametrize("seed", range(4))
def test_robot_keeps_moving_with_72_percent_random_zeros(seed):
    generator = np.random.default_rng(seed)
    _, distance = drive(Room(), lambda r: create_scan(r * (generator.random(360) > 0.72)))
    assert distance > 0.5 * ROBOT.speed * 160 * TIME_STEP


def corrupt_ranges(ranges, generator, values=(0.0, math.nan, 0.05, -1.0)):
    """Invalidate random rays, and up to three sectors near the path."""
    ranges = ranges.copy()
    ranges[generator.random(360) < generator.uniform(0, 0.2)] = generator.choice(values)
    for _ in range(generator.integers(4)):
        first = generator.integers(-70, 50)
        ranges[np.arange(first, first + generator.integers(1, 60))] = generator.choice(values)
    return ranges


def create_random_room(generator):
    post = cmath.rect(generator.uniform(0.15, 0.35), generator.uniform(-1, 1))
    return Room(generator.uniform(0.14, 0.5), post if generator.random() < 0.5 else None)


def test_corruption_never_raises_speed_towards_obstacle_that_was_measured():
    generator, limited_count = np.random.default_rng(0), 0
    for _ in range(500):
        guard = RobotGuard(ROBOT, None, TIME_STEP)
        ranges = create_random_room(generator).cast_rays(heading=generator.uniform(-1, 1))
        true_speed = compute_allowed_speed(create_scan(ranges), guard)
        limited_count += true_speed < ROBOT.speed
        for _ in range(3):
            scan = create_scan(corrupt_ranges(ranges, generator))
            assert compute_allowed_speed(scan, guard) <= true_speed + 1e-9
    assert limited_count > 200


@pytest.mark.parametrize("value", [math.nan, 0.05, 0.0])
def test_corruption_of_first_scan_never_raises_speed_towards_wall(value):
    generator = np.random.default_rng(1)
    for _ in range(500):
        ranges = Room(generator.uniform(0.14, 0.3)).cast_rays(heading=generator.uniform(-0.3, 0.3))
        corrupted = ranges.copy()
        first = generator.integers(-45, 10)
        corrupted[np.arange(first, first + generator.integers(1, 60))] = value
        corrupted[generator.random(360) < 0.1] = value
        speeds = [compute_allowed_speed(create_scan(r)) for r in (corrupted, ranges)]
        assert speeds[0] <= speeds[1] + 0.005  # 3 mm of distance, between rays 10 degrees apart


@pytest.mark.parametrize("offset", [-0.11, -0.06, 0.0, 0.06, 0.11])
@pytest.mark.parametrize("blind_range", [0.16, 0.19])  # 0.19 m hides the whole post before the stop
def test_robot_does_not_hit_post_that_enters_blind_zone(offset, blind_range):
    room = Room(post=complex(0.5, offset))
    clearance, travelled = drive(room, lambda ranges: create_lds02_scan(ranges, blind_range))
    assert clearance > 0.01
    assert travelled > 0.3


@pytest.mark.parametrize("seed", range(40))
def test_turning_robot_with_blind_zone_and_faults_touches_nothing(seed):
    generator = np.random.default_rng(seed)
    post = complex(generator.uniform(0.25, 0.45), generator.choice([-0.11, 0.11]))
    room = Room(generator.uniform(0.55, 0.8), post)
    turn_rates = generator.uniform(-1.5, 1.5, 16) * (generator.random(16) < 0.5)
    turn_rates[0] = 0

    def sense(ranges):
        faulty = seed % 2 and generator.random() < 0.5
        return create_lds02_scan(corrupt_ranges(ranges, generator, [0.0]) if faulty else ranges)

    clearance, distance = drive(room, sense, 0.0, lambda step: turn_rates[step // 20], 320)
    assert clearance > 0
    assert distance > 0.1


def test_remembered_obstacle_is_dropped_when_its_position_is_measured_free():
    guard, ranges = RobotGuard(ROBOT, None, TIME_STEP), Room(post=0.15).cast_rays()
    unmeasured, free = np.where(BEARINGS < 20, 0, ranges), Room().cast_rays()
    free[180] = 0
    speeds = [
        compute_allowed_speed(create_scan(scan_ranges), guard)
        for scan_ranges in (ranges, unmeasured, unmeasured, free, unmeasured)
    ]
    assert speeds == [0, 0, 0, ROBOT.speed, ROBOT.speed / 2]


def test_obstacle_under_range_min_is_remembered_if_driver_reports_infinity():
    guard, ranges = RobotGuard(ROBOT, None, TIME_STEP), Room(post=0.45).cast_rays()
    guard.protect(Motion(), create_odometry(), Lidar(create_scan(ranges, range_min=0.4), ROBOT))
    ranges = Room(post=0.45).cast_rays(0.3)
    lidar = Lidar(create_scan(np.where(ranges < 0.4, math.inf, ranges), range_min=0.4), ROBOT)
    assert guard.protect(Motion(ROBOT.speed), create_odometry(0.3), lidar)[0].forward == 0


def test_new_pilot_inherits_remembered_obstacles():
    ranges, previous, pilot = Room(post=0.15).cast_rays(), create_pilot(), create_pilot()
    previous.step(create_readings(create_scan(ranges)))
    pilot.inherit_state(previous)
    decision = pilot.step(create_readings(create_scan(np.where(BEARINGS < 20, 0, ranges))))
    assert decision.command.forward == 0 < decision.requested.forward
