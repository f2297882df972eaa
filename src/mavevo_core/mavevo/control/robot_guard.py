"""The safety layer of a ground robot: it slows for obstacles, and turns away from the fence."""

import math

from mavevo.control.frames import Attitude, Motion
from mavevo.control.lidar import Lidar
from mavevo.control.obstacle_memory import ObstacleMemory
from mavevo.control.pilot import Override
from mavevo.control.readings import Odometry
from mavevo.fence import Fence
from mavevo.vehicles.profile import Robot

_STILL = 0.1  # of the full speed and of a swerve
_NO_ECHO_SPEED_FRACTION = 0.5  # of the full speed, where rays of 0 cover part of the path
_MEMORY_MARGIN = 1.0  # metres beyond the braking distance in which obstacles are remembered
# The command falls linearly to zero while a scan's age crosses this last part of sensor_timeout.
_LATE_SCAN_FRACTION = 0.3


class RobotGuard:
    def __init__(self, robot: Robot, fence: Fence | None, period: float) -> None:
        self._robot, self._fence = robot, fence
        self._radius = robot.radius + robot.clearance
        # It never drives faster than would use up its free run in this time.
        self._caution = robot.sensor_timeout + 2 * robot.lag + period
        self._braking = robot.speed * self._caution
        self._swerve = math.radians(robot.turn_rate) / 2
        self.obstacle_memory = ObstacleMemory(self._radius + self._braking + _MEMORY_MARGIN)

    def protect(
        self, motion: Motion, odometry: Odometry, lidar: Lidar, scan_age: float = 0.0
    ) -> tuple[Motion, int]:
        """Return the safe command and its `Override` flags, for a scan `scan_age` seconds old."""
        forward, turn, overrides = motion.forward, motion.angular[2], 0
        remembered = self.obstacle_memory.update(lidar, odometry)
        path = lidar.measure_path(self._radius, self._braking, remembered)
        if path.no_echo and forward > (max_speed := _NO_ECHO_SPEED_FRACTION * self._robot.speed):
            forward, overrides = max_speed, Override.OBSTACLE
        if path.distance < self._braking and path.distance / self._caution < forward:
            forward, overrides = path.distance / self._caution, Override.OBSTACLE
            held = forward < _STILL * self._robot.speed and abs(turn) < _STILL * self._swerve
            # The network's rays may miss a corner, and show nothing that the scan did not measure.
            if held and (abs(path.offset) > self._radius / 2 or not path.measured):
                turn = -math.copysign(self._swerve, path.offset)

        walls = self._fence.list_wall_distances(odometry.position) if self._fence else []
        gaps = ((x, y, distance - self._radius) for x, y, distance in walls)
        if near := [(x, y, gap) for x, y, gap in gaps if gap < self._braking]:
            attitude = Attitude(odometry.orientation)
            inwards = [0.0, 0.0, 0.0]
            for x, y, gap in near:
                inwards[0] -= x * (self._braking - gap)
                inwards[1] -= y * (self._braking - gap)
                closing = attitude.to_body(x, y, 0.0)[0]
                if closing * forward * self._caution > max(gap, 0.0):
                    forward = max(gap, 0.0) / (closing * self._caution)
                    overrides |= Override.FENCE
            ahead, left, _ = attitude.to_body(*inwards)
            if ahead < abs(left) / 2:
                turn = math.copysign(self._swerve, left)
                overrides |= Override.FENCE

        gain = max(0.0, 1 - scan_age / self._robot.sensor_timeout) / _LATE_SCAN_FRACTION
        if gain < 1:
            forward, turn, overrides = gain * forward, gain * turn, overrides | Override.OBSTACLE
        return Motion(forward, (0.0, 0.0, turn)), int(overrides)
