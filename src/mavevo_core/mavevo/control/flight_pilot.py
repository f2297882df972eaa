"""Flies an aircraft: SI readings in, the core's network and guard, a body twist out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import override

from mavevo.control.frames import Attitude, Motion
from mavevo.control.goal_monitor import GoalMonitor
from mavevo.control.margin_recovery import PIVOT_SPEED, MarginRecovery, is_hovering
from mavevo.control.pilot import Decision, Objection, Override, Pilot
from mavevo.control.readings import Odometry, Readings, Team
from mavevo.control.route_planner import WAYPOINT_CLEARANCE, get_route_planner
from mavevo.fence import Fence
from mavevo.flight.controller import FlightController
from mavevo.flight.free_space import find_nearest_free_point
from mavevo.flight.guard import height_margin, wall_margin
from mavevo.flight.simulator import Simulator
from mavevo.settings import Triple
from mavevo.vehicles.fit import dynamics, scale
from mavevo.vehicles.profile import Aircraft

# The network has no memory and commands rates, so running it more often than its step is harmless.
LONGEST_PERIOD = 0.05
_PIVOT_END_COMMAND = 0.5  # the guard's turn command once the nose points inwards


class FlightPilot(Pilot):
    controller: FlightController

    def __init__(
        self,
        controller: FlightController,
        vehicle: Aircraft,
        fence: Fence | None,
        *,
        overrides: bool,
        team: bool,
        simulated: bool,
        shadow: bool = False,
    ) -> None:
        self.controller, self._vehicle = controller, vehicle
        self._fence = fence if fence and fence.heights else None
        self._metres, seconds = scale(vehicle, controller.task)
        self.period = min(seconds, LONGEST_PERIOD)
        self.topics = ("odom", "goal", *["team"] * (team or controller.task.crew > 1))
        self._axes, self._turn_rate = controller.architecture.axes, math.radians(vehicle.turn_rate)
        task = replace(controller.task, guarded=overrides, **dynamics(vehicle, controller.task))
        loiter_reach = 0.0 if simulated else vehicle.loiter_reach
        self._margins = (
            overrides * (self._metres * wall_margin(task) + loiter_reach),
            overrides * self._metres * height_margin(task),
        )
        self._turning, self._may_pivot = 0.0, False
        self._planner = self._recovery = self._monitor = None
        if self._fence and overrides and not self._fence.is_convex:
            self._planner = get_route_planner(self._fence, self._margins[0])
        # A simulated aircraft may start in the margin, as the paper's do.
        if self._fence and overrides and not simulated:
            self._recovery = MarginRecovery(vehicle, task, self._axes, self._fence)
        if not (simulated or shadow):
            self._monitor = GoalMonitor(vehicle, task, self.period)
        in_units = self._fence and self._fence.scaled(1 / self._metres)
        self._core = Simulator(
            task,
            controller.architecture,
            fence=in_units,
            wall_allowance=loiter_reach / self._metres,
        ).pilot(controller.genome)

    @override
    def step(self, readings: Readings) -> Decision:
        odometry, metres, axes = readings["odom"], self._metres, self._axes
        attitude, team = Attitude(odometry.orientation), readings.get("team")
        goal = readings["goal"].position
        target = self._find_target(odometry.position, goal)
        body = (
            *self._in_units(odometry.position),
            attitude.yaw / math.pi,
            attitude.pitch / math.pi,
            *attitude.forward,
            *attitude.left,
        )
        context = (
            self._teammates(team, odometry, attitude) if team else (),
            team.claimed if team else False,
            self._turning,
        )
        result = self._core.decide(body, self._in_units(target), *context)
        turn = result[1][0]
        if self._monitor and (escape := self._monitor.find_escape_target(odometry, target, turn)):
            target, result = escape, self._core.decide(body, self._in_units(escape), *context)
        inputs, outputs, commands, distance, overrides, turning = result
        memory, self._turning = [self._turning, *[1.0] * self._may_pivot], turning
        requested = command = self._motion(commands, attitude)
        if overrides:
            requested = self._motion([*outputs[:axes], 0.0, 0.0][:3], attitude)
        self._may_pivot = (
            self._may_pivot
            and bool(overrides & Override.FENCE)
            and abs(commands[0]) > _PIVOT_END_COMMAND
            and is_hovering(self._vehicle, odometry)
        )
        if self._may_pivot:  # a turn at full speed would take it nearer to the wall
            pivot = self._motion([commands[0], 0.0, 0.0], attitude)
            command = pivot._replace(forward=PIVOT_SPEED * self._vehicle.speed)
        signalled_at = distance * metres if outputs[axes] > 0 else None
        if self._monitor:
            self._monitor.count_step(odometry.position, goal, distance * metres)
            if signalled_at is None and target == goal and self._monitor.has_arrived(readings):
                signalled_at = distance * metres
        return Decision(inputs, memory, outputs, requested, command, overrides, signalled_at)

    @override
    def recall(self, memory: Sequence[float]) -> None:
        """`memory` is the guard's turn direction, followed by 1 while a pivot is possible."""
        self._turning = memory[0] if memory else 0.0
        self._may_pivot = self._recovery is not None and len(memory) != 1
        if self._monitor and not memory:
            self._monitor.reset()

    @override
    def inherit_state(self, previous: Pilot) -> None:
        """Continue the turn away from a wall that `previous` began."""
        if isinstance(previous, FlightPilot):
            self._turning, self._may_pivot = previous._turning, previous._may_pivot

    @override
    def objections(self, readings: Readings, engaging: bool) -> list[Objection]:
        frame = readings["odom"].frame
        found = [
            Objection("frame", f"{topic} is in {readings[topic].frame!r}, and odom in {frame!r}")
            for topic in self.topics[1:]
            if readings[topic].frame not in (frame, "")
        ]
        found += self.goal_objections(readings["goal"].position, engaging)
        if self._fence and (fault := self._check_aircraft(readings["odom"], engaging)):
            found.append(Objection("fence", f"the aircraft {fault}"))
        if engaging and not found:
            found += self._check_route(readings["odom"].position, readings["goal"].position)
        if self._monitor and not engaging:
            found += self._monitor.list_objections()
        return found

    def goal_objections(self, goal: Triple, engaging: bool = True) -> list[Objection]:
        if self._fence is None:
            return [Objection("fence", "an aircraft needs a site whose fence has a floor")]
        fault = self._misplaced(goal, needs_room=engaging)
        return [Objection("goal", f"the goal {fault}")] if fault else []

    def _misplaced(self, point: Triple, needs_room: bool) -> str | None:
        assert self._fence
        if not self._fence.holds(point):
            return self._fence.describe_breach(point)
        if needs_room and not self._fence.holds(point, *self._margins):
            walls, heights = self._margins
            return (
                f"must be {walls:.1f} m from the walls and {heights:.1f} m from floor and ceiling"
            )
        return None

    def _check_aircraft(self, odometry: Odometry, engaging: bool) -> str | None:
        assert self._fence
        if fault := self._misplaced(odometry.position, needs_room=False):
            return fault
        if engaging and self._recovery and not self._fence.holds(odometry.position, *self._margins):
            return self._recovery.find_obstacle(odometry)
        return None

    def _check_route(self, position: Triple, goal: Triple) -> list[Objection]:
        if not (self._planner and self._fence):
            return []
        start = find_nearest_free_point(self._fence, self._margins[0], complex(*position[:2]))
        if start is not None and self._planner.find_route(start, complex(*goal[:2])):
            return []
        width = 2 * WAYPOINT_CLEARANCE * self._margins[0]
        return [Objection("goal", f"no route to the goal is at least {width:.0f} m wide")]

    def _find_target(self, position: Triple, goal: Triple) -> Triple:
        """Return the point that the network is to sense as its goal.

        On a route round an obstacle, that is in the direction of the next waypoint, and as far
        away as the route is long, so that the network does not signal at the waypoint.
        """
        start, end = complex(*position[:2]), complex(*goal[:2])
        route = self._planner and self._planner.find_route(start, end)
        if not route or route.waypoint == end:
            return goal
        target = start + (route.waypoint - start) * route.length / abs(route.waypoint - start)
        return target.real, target.imag, goal[2]

    def _in_units(self, point: Triple) -> Triple:
        return point[0] / self._metres, point[1] / self._metres, point[2] / self._metres

    def _motion(self, commands: Sequence[float], attitude: Attitude) -> Motion:
        rate = self._turn_rate
        rates = commands[0] * rate, commands[1] * rate, commands[2] * rate
        return Motion(self._vehicle.speed, attitude.body_rates(rates, self._axes))

    def _teammates(self, team: Team, own: Odometry, attitude: Attitude) -> list[tuple[float, ...]]:
        """With velocities through the air that this aircraft meets, as the core has its own."""
        ahead, left, up = own.linear
        wind = attitude.to_world(ahead - self._vehicle.speed, left, up)
        per_step = self.controller.task.speed / self._vehicle.speed
        return [
            (
                *self._in_units(other.position),
                *(
                    (part - drift) * per_step
                    for part, drift in zip(other.velocity, wind, strict=True)
                ),
                other.flying,
            )
            for other in team.teammates
        ]
