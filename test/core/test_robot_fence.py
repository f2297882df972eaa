"""A ground robot's guard, inside fences that are not convex."""

import cmath
import math

import numpy as np
import pytest

from flight_support import FENCES, draw_points, make_random_fence
from mavevo.control.frames import Motion
from mavevo.control.lidar import Lidar
from mavevo.control.pilot import Override
from mavevo.control.readings import Odometry, Scan
from mavevo.control.robot_guard import RobotGuard
from mavevo.vehicles.profile import load_vehicle

PERIOD = 0.1
ALL_FENCES = FENCES | {f"random-{n}": make_random_fence(np.random.default_rng(n)) for n in range(2)}


@pytest.mark.parametrize("fence", ALL_FENCES.values(), ids=ALL_FENCES)
def test_a_lagging_robot_with_random_commands_stays_inside(fence):
    robot, random, fence = load_vehicle("turtlebot4"), np.random.default_rng(1), fence.scaled(0.25)
    guard = RobotGuard(robot, fence, PERIOD)
    lidar = Lidar(Scan(1, 0.0, math.radians(1), np.full(360, np.inf)), robot)
    (position,) = draw_points(random, fence, 1, 2 * robot.radius).tolist()
    heading, motion, path, all_overrides = random.uniform(-3, 3), np.zeros(2), [], 0
    for turn in random.normal(0, 0.3, 20).repeat(25):
        orientation = math.cos(heading / 2), 0, 0, math.sin(heading / 2)
        odometry = Odometry(
            1, "", (position.real, position.imag, 0), orientation, (0, 0, 0), (0, 0, 0)
        )
        command, overrides = guard.protect(Motion(robot.speed, (0.0, 0.0, turn)), odometry, lidar)
        motion += ((command.forward, command.angular[2]) - motion) * PERIOD / (robot.lag + PERIOD)
        heading += motion[1] * PERIOD
        position += cmath.rect(motion[0] * PERIOD, heading)
        path.append(position)
        all_overrides |= overrides
    assert fence.compute_clearances(np.array(path)).min() > robot.radius
    assert all_overrides == Override.FENCE
    assert abs(np.diff(path)).sum() > 0.3 * robot.speed * PERIOD * len(path)
