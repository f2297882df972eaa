"""The safety layers, with genomes that care nothing for safety."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mavevo
from flight_support import fitted, restless_genomes
from mavevo.control.forage_pilot import ForagePilot
from mavevo.control.frames import Motion
from mavevo.control.lidar import Lidar
from mavevo.control.pilot import Override
from mavevo.control.readings import Cubes, Goal, Odometry, Scan
from mavevo.control.robot_guard import RobotGuard
from mavevo.control.setup import Setup
from mavevo.fence import Fence
from mavevo.flight.architecture import ARCHITECTURES
from mavevo.flight.controller import FlightController
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import Reach, Rendezvous
from mavevo.streams import as_keys
from mavevo.vehicles.profile import load_vehicle
from mavevo.vehicles.site import load_site

pytestmark = pytest.mark.slow

AIRCRAFT = ["ideal-aircraft", "arducopter", "arduplane", "j3cub"]


def breaches(task, number, flights):
    """A flight that leaves the volume, which is the fence, ends before its energy does."""
    genomes = restless_genomes(flights, task, ARCHITECTURES[number])
    flown = Simulator(task, ARCHITECTURES[number]).fly(genomes[None], as_keys([7]), 1)
    return int((flown.steps < task.crew * task.energy).sum())


@pytest.mark.parametrize("vehicle", AIRCRAFT)
@pytest.mark.parametrize("number", [2, 9, 10, 12])
@pytest.mark.parametrize("kind", [Reach, Rendezvous])
def test_no_fence_is_breached_in_a_thousand_flights(vehicle, number, kind):
    task = fitted(kind, vehicle)
    assert breaches(task, number, 1000) == 0
    assert breaches(replace(task, guarded=False), number, 100) > 20


@pytest.mark.parametrize("heading", np.linspace(-0.5, 0.5, 11))
def test_an_aircraft_with_a_delay_does_not_dither_head_on_to_the_fence(heading):
    task = fitted(Reach, "arduplane", wind=0, energy=400)
    simulator, genome = Simulator(task, ARCHITECTURES[2]), np.float32([0, 0, 0, 0, 0, -1])
    start = simulator.start(1, 0)
    start[3:7] = 700, 500, 60, heading / 180
    assert simulator.trace(genome, start).result.steps == 400


@pytest.mark.parametrize("vehicle", ["arducopter", "arduplane"])
def test_teammates_are_kept_apart(vehicle):
    def least_gap(task):
        controller = mavevo.load_controller("bundled:fixed-wing-rendezvous")
        genome = controller.genome.copy()
        controller.architecture.network(task).layers(genome)[-1][
            -1, -1
        ] = -1000  # all circle the goal
        simulator, gaps = Simulator(task, controller.architecture), []
        for episode in range(30):
            samples = simulator.trace(genome, simulator.start(3, episode)).samples
            whole = samples[
                np.bincount(samples["step"].astype(int))[samples["step"].astype(int)] == 4
            ]
            places = whole["position"].reshape(-1, 4, 1, 3)
            apart = np.linalg.norm(places - places.transpose(0, 2, 1, 3), axis=-1)
            gaps.append(apart[:, *np.triu_indices(4, 1)].min() / task.separation)
        return np.array(gaps)

    task = fitted(Rendezvous, vehicle, energy=1500)
    guarded = least_gap(task)
    assert guarded.min() > 0.7
    assert (guarded >= 1).mean() >= 0.9
    assert np.median(least_gap(replace(task, separation=0.001))) * 0.001 / task.separation < 0.5


wild = st.floats(-1e6, 1e6)


@given(
    place=st.tuples(wild, wild, wild),
    turn=st.tuples(*[st.floats(-1, 1)] * 4).filter(lambda q: math.hypot(*q) > 0.1),
    goal=st.tuples(wild, wild, wild) | st.none(),
    seed=st.integers(0, 99),
)
def test_an_aircrafts_command_is_finite_and_within_its_limits(place, turn, goal, seed):
    vehicle, task, architecture = load_vehicle("arduplane"), Reach(), ARCHITECTURES[10]
    genome = np.random.default_rng(seed).uniform(-1e4, 1e4, architecture.network(task).size)
    controller = FlightController(task, architecture, genome.astype(np.float32))
    orientation = tuple(part / math.hypot(*turn) for part in turn)
    readings = {
        "odom": Odometry(1, "", place, orientation, (18, 0, 0), (0, 0, 0)),
        "goal": Goal(1, "", goal or place),
    }
    command = Setup(vehicle, load_site("ardupilot-sitl")).pilot(controller).step(readings).command
    assert command.forward == 22.6
    assert math.hypot(*command.angular) <= math.sqrt(2) * math.radians(14) * 1.0001


@pytest.mark.parametrize(
    ("degrees", "reach", "wanted", "turn"),
    [(60, 0.13, 0, -1), (-60, 0.13, 0, 1), (10, 0.13, 0, 0), (60, 0.13, 0.5, 1), (30, 0.18, 0, 0)],
    ids=["left corner", "right corner", "head-on", "already turning", "still moving"],
)
def test_a_robot_that_a_corner_holds_is_turned_from_it(degrees, reach, wanted, turn):
    robot, ranges = replace(load_vehicle("turtlebot3"), scan_x=0), np.full(360, np.inf)
    ranges[degrees] = reach
    lidar, guard = (
        Lidar(Scan(1, 0.0, math.radians(1), ranges), robot),
        RobotGuard(robot, None, 0.05),
    )
    odometry = Odometry(1, "", (0, 0, 0), (1, 0, 0, 0), (0, 0, 0), (0, 0, 0))
    command, overrides = guard.protect(Motion(1.0, (0.0, 0.0, wanted)), odometry, lidar)
    assert (np.sign(command.angular[2]), overrides) == (turn, Override.OBSTACLE)
    assert (command.forward > 0) == (reach > 0.15)


@pytest.mark.parametrize("seed", range(12))
def test_a_lagging_robot_keeps_inside_its_fence_and_off_a_pillar(seed):
    robot, random = load_vehicle("turtlebot4"), np.random.default_rng(seed)
    controller = mavevo.load_controller("bundled:turtlebot-forage")
    genome = controller.genome.copy()
    genome[:, 2] = random.uniform(-1, 1, len(genome)) * (seed % 3) / 2
    fence = Fence(((-1, -1), (1.5, -1), (1.5, 1), (-1, 1)))
    pilot = ForagePilot(replace(controller, genome=genome), robot, fence, overrides=True)
    place, heading, motion = 0j, random.uniform(-3, 3) * (seed > 1), np.zeros(2)
    pillar, angles, overridden = 0.8 + 0j, np.radians(np.arange(360)), 0
    for step in range(1500):
        if step % 3 == 0:  # a slow lidar, which sees a pillar of radius 0.1
            lidar = place + robot.scan_x * np.exp(1j * heading)
            offset = (pillar - lidar) * np.exp(-1j * (heading + math.pi / 2 + angles))
            depth = np.sqrt(np.maximum(0.01 - offset.imag**2, 0))
            ranges = np.where((depth > 0) & (offset.real > 0), offset.real - depth, np.inf)
        turn = math.cos(heading / 2), 0, 0, math.sin(heading / 2)
        decision = pilot.step(
            {
                "scan": Scan(1, 0.0, math.radians(1), ranges),
                "cubes": Cubes(1, []),
                "odom": Odometry(1, "", (place.real, place.imag, 0), turn, (0, 0, 0), (0, 0, 0)),
            }
        )
        wanted = decision.command.forward, decision.command.angular[2]
        motion += (wanted - motion) * pilot.period / (robot.lag + pilot.period)
        heading += motion[1] * pilot.period
        place += motion[0] * pilot.period * np.exp(1j * heading)
        overridden |= decision.overrides
        assert fence.clearance((place.real, place.imag)) > robot.radius
        assert abs(place - pillar) > 0.1 + robot.radius
    assert overridden or seed % 3
