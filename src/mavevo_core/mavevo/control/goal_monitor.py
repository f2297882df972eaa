"""Ends a real flight whose network does not: by breaking an orbit, arrival, or a timeout."""

import cmath
import math

from mavevo.control.frames import Attitude
from mavevo.control.pilot import Objection
from mavevo.control.readings import Odometry, Readings
from mavevo.flight.tasks import FlightTask, Follow
from mavevo.settings import Triple
from mavevo.vehicles.fit import scale
from mavevo.vehicles.profile import Aircraft

_TRAVEL_FACTOR = 2  # times the duration of the route into the wind, plus that of the climb
_SPARE_TURNS = 3  # full circles, for missed approaches
_MIN_ORBIT_BEARING = math.radians(60)  # a goal that is further ahead is still being approached
_MIN_TURN = 0.3  # of `turn_rate`
_MAX_MISS_FRACTION = 0.8  # of the goal's radius


class GoalMonitor:
    """Time is counted in steps of `period` seconds."""

    def __init__(self, vehicle: Aircraft, task: FlightTask, period: float) -> None:
        self._vehicle, self._task, self._period = vehicle, task, period
        metres, seconds = scale(vehicle, task)
        self._radius = task.goal_radius * metres
        self._spare_seconds = _SPARE_TURNS * 360 / (vehicle.turn_rate * task.bank_limit)
        if task.crew > 1:  # it may wait for its teammates for a whole episode
            self._spare_seconds += task.energy * seconds
        self.reset()

    def reset(self) -> None:
        self._goal: Triple | None = None
        self._elapsed, self._timeout = 0.0, math.inf

    def count_step(self, position: Triple, goal: Triple, route_length: float) -> None:
        """Count one step. A `goal` that has moved by more than its radius gets a new timeout."""
        if self._goal is None or math.dist(goal, self._goal) > self._radius:
            vehicle = self._vehicle
            max_climb = vehicle.speed * math.sin(math.radians(vehicle.max_pitch))
            travel_seconds = route_length / (vehicle.speed - vehicle.wind)
            travel_seconds += abs(goal[2] - position[2]) / min(max_climb, vehicle.max_climb)
            self._goal, self._elapsed = goal, 0.0
            self._timeout = _TRAVEL_FACTOR * travel_seconds + self._spare_seconds
        self._elapsed += self._period

    def list_objections(self) -> list[Objection]:
        if self._elapsed <= self._timeout:
            return []
        return [Objection("timeout", f"the goal was not reached in {self._timeout:.0f} s")]

    def find_escape_target(self, odometry: Odometry, goal: Triple, turn: float) -> Triple | None:
        """Return a point straight ahead if `goal` is inside the circle of the command `turn`.

        A network that turns towards such a goal would orbit it. A team circles its goal to wait.
        """
        position, heading = odometry.position, cmath.rect(1, Attitude(odometry.orientation).yaw)
        offset = complex(goal[0] - position[0], goal[1] - position[1]) / heading
        turn = max(_MIN_TURN, min(abs(turn), self._task.bank_limit))
        turn_radius = self._vehicle.speed / math.radians(self._vehicle.turn_rate * turn)
        turn_centre = complex(0, math.copysign(turn_radius, offset.imag))
        miss_distance = turn_radius - abs(offset - turn_centre)
        if (
            isinstance(self._task, Follow)
            or self._task.crew > 1
            or not abs(goal[2] - position[2]) < self._radius < abs(offset)
            or abs(cmath.phase(offset)) < _MIN_ORBIT_BEARING
            or miss_distance < _MAX_MISS_FRACTION * self._radius
        ):
            return None
        ahead = 3 * turn_radius * heading
        return position[0] + ahead.real, position[1] + ahead.imag, goal[2]

    def has_arrived(self, readings: Readings) -> bool:
        """Return whether the aircraft is inside the goal, and would be no nearer one step later.

        Until then the network can still signal. A team's network passes through the goal while it
        waits for teammates, so there this applies only once the goal is claimed.
        """
        if isinstance(self._task, Follow) or (self._task.crew > 1 and not readings["team"].claimed):
            return False
        odometry, goal = readings["odom"], readings["goal"].position
        velocity = Attitude(odometry.orientation).to_world(*odometry.linear)
        following = [x + v * self._period for x, v in zip(odometry.position, velocity, strict=True)]
        return math.dist(odometry.position, goal) <= min(self._radius, math.dist(following, goal))
