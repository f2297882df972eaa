"""Flights to random goals on real firmware, through deploy.launch.py."""

import math
import os
import random
import time
from contextlib import closing

import numpy as np
import pytest
from flights import Deployment, assert_inside_site, fly_aircraft

from autopilot import AUTOPILOTS
from mavevo.control.frames import motion_of
from node_graph import Graph
from test_launch import needs_launch

pytestmark = needs_launch
GOAL_COUNT = 20
WIND_SPEED = 4  # the wings' profiles allow this much
_HEIGHTS = 50, 90


def draw_goal(generator, station, height):
    """Return a goal at a random bearing, with room for a wing's guard and loiter around it."""
    x, y, _ = station.track[-1].position
    while True:
        distance = generator.uniform(*((250, 500) if station.is_wing else (30, 100)))
        bearing = generator.uniform(0, math.tau)
        goal = x + distance * math.cos(bearing), y + distance * math.sin(bearing), height
        if station.site.fence.clearance(goal) > 480:
            return goal


def assert_wing_limits(station, vehicle):
    samples = [sample for sample in station.track if sample.mode in ("GUIDED", "OFFBOARD")]
    airspeeds, pitches = [s.airspeed for s in samples], [s.pitch for s in samples]
    print(f"RESULT airspeed {min(airspeeds):.1f} to {max(airspeeds):.1f} m/s")
    print(f"RESULT pitch {min(pitches):.1f} to {max(pitches):.1f} degrees")
    assert airspeeds == pytest.approx([station.cruise_airspeed] * len(samples), rel=0.2)
    assert max(map(abs, pitches)) <= vehicle.max_pitch + 3


@pytest.mark.parametrize("name", AUTOPILOTS)
def test_random_goals_are_reached(graph, tmp_path, name):
    """The second half is flown in wind, and alternately climbs and descends by 40 m."""
    generator, reached_count, turn_commands = random.Random(os.environ.get("MAVEVO_SEED", 1)), 0, []
    with fly_aircraft(tmp_path, name) as station:
        deployment, start_index = Deployment(graph, station), len(station.track)
        for index in range(GOAL_COUNT):
            height = (
                generator.uniform(60, 80) if index < GOAL_COUNT // 2 - 1 else _HEIGHTS[index % 2]
            )
            if index >= GOAL_COUNT // 2:
                station.set_wind(WIND_SPEED, generator.uniform(0, 360))
            goal = draw_goal(generator, station, height)
            deployment.engage(goal)
            start_time = time.monotonic()
            event = graph.spin_until(lambda: deployment.find_event("handed_over"), 600)
            # Measured on the ground station's link, which mavevo does not use.
            distance = min(math.dist(sample.position, goal) for sample in station.track[-2:])
            assert deployment.event("confirmed")
            is_reached = event.rule == "arrival" and deployment.heard["arrival"][-1].inside
            reached_count += is_reached
            turn_commands += [
                motion_of(step.command).angular[2] for step in deployment.heard["steps"]
            ]
            duration = time.monotonic() - start_time
            print(f"goal {index}: {is_reached}, {distance:.1f} m, {duration:.0f} s, {event.detail}")
            graph.spin_for(generator.uniform(2, 12) if station.is_wing else 1)
        graph.spin_for(30 * station.is_wing)
        saturated = np.abs(turn_commands) > 0.9 * math.radians(deployment.vehicle.turn_rate)
        print(f"RESULT {reached_count} of {GOAL_COUNT} goals")
        print(f"RESULT turn command saturated in {saturated.mean():.0%} of steps")
        assert_inside_site(station, start_index)
        if station.is_wing:
            assert_wing_limits(station, deployment.vehicle)
        assert reached_count >= GOAL_COUNT - 1


@pytest.mark.parametrize("name", ["arduplane", "px4-fixed-wing"])
def test_loiter_beside_wall_stays_inside_site(graph, tmp_path, name):
    """With a tail wind, a goal is moved to the wall, and it stops at its nearest approach."""
    with fly_aircraft(tmp_path, name) as station:
        deployment, start_index = Deployment(graph, station), len(station.track)
        station.set_wind(WIND_SPEED, 180)
        deployment.engage((0, 0, 70))
        deployment.publish_goal((0, 890, 35))
        norths = lambda: [sample.position[1] for sample in station.track[-5:]]  # noqa: E731
        graph.spin_until(lambda: norths()[0] > max(400, norths()[-1]), 200)
        assert deployment.call("stop").message == "stopping"
        graph.spin_for(60)
        assert_inside_site(station, start_index)
        assert_wing_limits(station, deployment.vehicle)


@pytest.mark.parametrize("name", ["arducopter"])
def test_moving_goal_is_followed(graph, tmp_path, name):
    with fly_aircraft(tmp_path, name) as station:
        deployment, start_time = Deployment(graph, station, task="follow"), time.monotonic()

        def get_goal():
            angle = (time.monotonic() - start_time) * 1.5 / 80  # 1.5 m/s round a circle of 80 m
            return 80 * math.cos(angle), 80 * math.sin(angle), 70 + 10 * math.sin(angle)

        graph.node.create_timer(0.1, lambda: deployment.publish_goal(get_goal()))
        arrivals = []
        for _ in range(5):
            deployment.engage()
            assert (
                graph.spin_until(lambda: deployment.find_event("handed_over"), 300).rule
                == "arrival"
            )
            graph.spin_for(20)
            arrivals += deployment.heard["arrival"]
        print(f"RESULT follow: signalled at {[round(a.distance, 1) for a in arrivals]} m")
        assert [arrival.inside for arrival in arrivals] == [True] * 5


@pytest.mark.parametrize("name", ["arducopter"])
def test_team_of_two_meets_at_goal(graph, tmp_path, name):
    (other_directory := tmp_path / "other").mkdir()
    with (
        closing(Graph(other_directory)) as other_graph,
        fly_aircraft(tmp_path, name, 0) as station,
        fly_aircraft(other_directory, name, 1) as other_station,
    ):
        other_station.set_parameters(FENCE_RADIUS=1400)  # its home is not the site's origin
        graph.executor.add_node(other_graph.node)
        other_graph.executor = graph.executor
        options = {"task": "rendezvous", "task_set": "team_size=2"}
        team = [
            Deployment(graph, station, teammates=other_graph.namespace, **options),
            Deployment(other_graph, other_station, teammates=graph.namespace, **options),
        ]
        goal, separations = (60, 90, 70), []
        graph.node.create_timer(
            0.1,
            lambda: separations.append(math.dist(*(m.station.track[-1].position for m in team))),
        )
        for member in team:
            member.engage(goal)
        graph.spin_until(lambda: all(member.find_event("confirmed") for member in team), 300)
        arrivals = [arrival for member in team for arrival in member.heard["arrival"]]
        print(f"RESULT team: signalled at {[round(a.distance, 1) for a in arrivals]} m")
        print(f"RESULT team: least separation {min(separations):.1f} m")
        assert [arrival.inside for arrival in arrivals] == [True, True]
        assert min(separations) > team[0].vehicle.separation
