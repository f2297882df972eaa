"""The pilot of a real aircraft in closed loop: routes, engaging in a margin, arrival, timeout."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest

from flight_support import FENCES, PointMass, crosses_an_edge, draw_points, restless_genomes
from mavevo.control.flight_pilot import FlightPilot
from mavevo.control.readings import Team
from mavevo.control.setup import Setup, choose_controller
from mavevo.fence import Fence
from mavevo.flight.architecture import Architecture
from mavevo.flight.controller import FlightController
from mavevo.flight.guard import wall_margin
from mavevo.flight.tasks import Follow, Reach, Rendezvous
from mavevo.settings import Place
from mavevo.vehicles.fit import dynamics, scale
from mavevo.vehicles.profile import Aircraft, load_vehicle
from mavevo.vehicles.site import load_site

COPTER = Aircraft(speed=5, turn_rate=30, lag=0.36, delay=0.6, wind=0.5, max_pitch=15, noise=0.3)
WING = Aircraft(speed=18, min_airspeed=13, turn_rate=20, lag=0.75, delay=0.15, wind=4, noise=1)
ARCHITECTURE = Architecture(2, hidden=0, discrete=False)
# Weights of distance, bearing, elevation and bias. Neither network ever signals.
HOMING = np.float32([[0, 7, 0, 0], [0, 0, 6, 0], [0, 0, 0, -1]]).ravel()
CIRCLING = np.float32([[0, 0, 0, 5], [0, 0, 0, 0], [0, 0, 0, -1]]).ravel()
SQUARE = Fence.box((10, 10))
each_vehicle = pytest.mark.parametrize("vehicle", [COPTER, WING], ids=["copter", "wing"])


def compute_margin(vehicle):
    return scale(vehicle, Reach()).metres * wall_margin(Reach(**dynamics(vehicle, Reach())))


def scale_fence(fence, vehicle):
    return replace(fence.scaled(compute_margin(vehicle)), heights=(30, 110))


def make_pilot(vehicle, fence=SQUARE, genome=HOMING, task=Reach, **switches):
    controller = FlightController(Reach(), ARCHITECTURE, genome).for_task(task())
    switches = {"overrides": True, "team": False, "simulated": False} | switches
    pilot = FlightPilot(controller, vehicle, scale_fence(fence, vehicle), **switches)
    pilot.recall(())
    return pilot


@each_vehicle
@pytest.mark.parametrize(
    ("name", "start", "goal"),
    [("thin-wall", 4 + 5j, 8 + 5j), ("passage-2.5", 4.5 + 1.5j, 12 + 1.5j)],
)
def test_a_goal_behind_an_obstacle_is_reached(vehicle, name, start, goal):
    pilot, margin = make_pilot(vehicle, FENCES[name]), compute_margin(vehicle)
    aircraft = PointMass(vehicle, start * margin, 60, 0, vehicle.speed, wind=vehicle.wind / 2)
    goal, path = (goal.real * margin, goal.imag * margin, 80), []
    assert pilot.objections(aircraft.get_readings(goal), engaging=True) == []
    while (distance := aircraft.step(pilot, goal).signalled_at) is None:
        path.append(aircraft.position)
        assert len(path) < 5000
    assert pilot.objections(aircraft.get_readings(goal), engaging=False) == []
    assert distance <= 15 * scale(vehicle, Reach()).metres
    assert not crosses_an_edge(scale_fence(FENCES[name], vehicle), np.array(path))


def test_a_goal_beyond_a_narrow_passage_is_refused():
    margin = compute_margin(COPTER)
    readings = PointMass(COPTER, (3 + 3j) * margin, 60, 0, 0).get_readings(
        (13 * margin, 3 * margin, 60)
    )
    (objection,) = make_pilot(COPTER, FENCES["passage-1.95"]).objections(readings, engaging=True)
    assert objection == ("goal", f"no route to the goal is at least {2.4 * margin:.0f} m wide")


def test_a_hovering_multicopter_that_faces_the_wall_turns_before_it_accelerates():
    pilot, margin = make_pilot(COPTER), compute_margin(COPTER)
    aircraft, goal = (
        PointMass(COPTER, (0.4 + 5j) * margin, 60, math.pi, 0),
        (5 * margin, 5 * margin, 60),
    )
    assert pilot.objections(aircraft.get_readings(goal), engaging=True) == []
    replayed, speeds = make_pilot(COPTER), []
    for _ in range(300):
        readings, decision = aircraft.get_readings(goal), aircraft.step(pilot, goal)
        replayed.recall(np.float32(decision.memory).tolist())
        assert replayed.step(readings).command == decision.command
        assert aircraft.position.real > 0.4 * margin - 2
        speeds.append(decision.command.forward)
    assert speeds == sorted(speeds)
    assert (speeds[0], speeds[-1]) == (0.5, 5)


@pytest.mark.parametrize(
    ("vehicle", "clearance", "height", "heading", "speed", "cause"),
    [
        (COPTER, 0.1, 60, math.pi, 0, "to turn"),
        (COPTER, 0.4, 60, math.pi, 5, "on this heading"),
        (COPTER, 5, 30.2, 0, 0, "floor or ceiling"),
        (COPTER, 5, 32, 0, 0, None),
        (WING, 0.4, 60, math.pi, 18, "on this heading"),
        (WING, 0.4, 60, 0, 18, None),
    ],
)
def test_engaging_in_a_margin_depends_on_the_room_to_recover(
    vehicle, clearance, height, heading, speed, cause
):
    margin = compute_margin(vehicle)
    aircraft = PointMass(vehicle, (clearance + 5j) * margin, height, heading, speed)
    objections = make_pilot(vehicle).objections(
        aircraft.get_readings((5 * margin, 5 * margin, 60)), True
    )
    assert [(rule, cause in detail) for rule, detail in objections] == [("fence", True)] * bool(
        cause
    )


@each_vehicle
@pytest.mark.parametrize(
    "fence", [Fence(((0, 0), (14, 3), (0, 6))), FENCES["passage-1.5"]], ids=["acute", "concave"]
)
def test_no_aircraft_that_is_engaged_in_a_margin_breaches_the_fence(vehicle, fence):
    random, margin, scaled = (
        np.random.default_rng(0),
        compute_margin(vehicle),
        scale_fence(fence, vehicle),
    )
    goal, engaged_count = (2.5 * margin, 3 * margin, 70), 0
    genomes = restless_genomes(10, Reach(), ARCHITECTURE)
    for genome, point in zip(
        genomes, draw_points(random, scaled, 10, 0, 0.8 * margin).tolist(), strict=True
    ):
        pilot, (heading, wind_direction) = (
            make_pilot(vehicle, fence, genome),
            random.uniform(-3, 3, 2),
        )
        # A wing loiters, and a multicopter hovers.
        motion = (vehicle.speed, math.radians(vehicle.turn_rate)) if vehicle is WING else (0, 0)
        aircraft = PointMass(
            vehicle, point, 70, heading, *motion, cmath.rect(vehicle.wind, wind_direction)
        )
        if any(rule == "fence" for rule, _ in pilot.objections(aircraft.get_readings(goal), True)):
            continue
        engaged_count += 1
        path = [aircraft.position for _ in range(300) if aircraft.step(pilot, goal)]
        assert scaled.compute_clearances(np.array(path)).min() > 0.1 * margin
    assert 2 <= engaged_count < 10


@pytest.mark.parametrize(
    ("settings", "offset", "is_claimed", "arrives"),
    [
        ({}, 3j, False, True),
        ({}, -1 + 3j, False, False),  # still closing
        ({}, 4j, False, False),
        ({"simulated": True}, 3j, False, False),
        ({"shadow": True}, 3j, False, False),
        ({"task": Follow}, 3j, False, False),
        ({"task": Rendezvous}, 3j, False, False),
        ({"task": Rendezvous}, 3j, True, True),
    ],
)
def test_a_real_aircraft_arrives_at_its_closest_approach_inside_the_goal(
    settings, offset, is_claimed, arrives
):
    readings = PointMass(COPTER, 100 + 100j + offset, 60, 0, 5).get_readings((100, 100, 60))
    decision = make_pilot(COPTER, **settings).step(
        readings | {"team": Team(1, "map", [], is_claimed)}
    )
    assert decision.signalled_at == (pytest.approx(3) if arrives else None)


def test_the_timeout_restarts_with_a_new_goal_and_with_each_engagement():
    pilot, aircraft = make_pilot(COPTER, genome=CIRCLING), PointMass(COPTER, 100 + 100j, 60, 0, 5)

    def measure_timeout(goal):
        for step_count in range(1, 2000):
            readings = aircraft.get_readings((goal[0] + step_count % 2 / 100, *goal[1:]))
            pilot.step(readings)
            if objections := pilot.objections(readings, engaging=False):
                assert [objection.rule for objection in objections] == ["timeout"]
                assert pilot.objections(readings, engaging=True) == []
                return step_count * pilot.period
        return math.inf

    # Twice the distance at 4.5 m/s, and three circles of 12 s.
    assert measure_timeout((109, 100, 60)) == pytest.approx(40, abs=0.1)
    assert measure_timeout((118, 100, 60)) == pytest.approx(44, abs=0.1)
    pilot.recall(())
    assert measure_timeout((118, 100, 60)) == pytest.approx(44, abs=0.1)


def test_wing_with_autopilot_leaves_room_to_loiter():
    vehicle = replace(WING, autopilot="arduplane")
    assert vehicle.loiter_reach == pytest.approx(80 + 51.6, abs=0.1)
    side, clearances = 10 * compute_margin(vehicle), {}
    for is_simulated in False, True:
        pilot = make_pilot(vehicle, simulated=is_simulated)
        aircraft = PointMass(vehicle, complex(side / 2, side / 2), 60, 0, vehicle.speed, wind=4)
        easts = []
        for _ in range(1500):
            aircraft.step(pilot, (side - 1, side / 2, 60))
            easts.append(aircraft.position.real)
        clearances[is_simulated] = side - max(easts)
    assert clearances[True] < vehicle.loiter_reach < clearances[False]


def test_bag_without_loiter_radius_replays_without_room_to_loiter():
    document = Setup(replace(WING, autopilot="arduplane"), None).document()
    assert Setup.parse(document, Place("bag")).vehicle.loiter_reach > 0
    del document["vehicle"]["loiter_radius"]
    assert Setup.parse(document, Place("bag")).vehicle.loiter_reach == 0


@pytest.mark.parametrize("name", ["arducopter", "arduplane", "px4-multicopter", "px4-fixed-wing"])
@pytest.mark.parametrize("side", [-1, 1])
def test_goal_at_centre_of_turn_is_reached(name, side):
    vehicle = load_vehicle(name)
    pilot = Setup(vehicle, load_site("px4-sitl")).pilot(choose_controller(vehicle, "", "reach"))
    aircraft = PointMass(vehicle, 0j, 60, 0, vehicle.speed)
    goal = 0, side * vehicle.speed / math.radians(vehicle.turn_rate), 60
    step_count = round(3 * 360 / vehicle.turn_rate / pilot.period)
    assert any(aircraft.step(pilot, goal).signalled_at is not None for _ in range(step_count))
