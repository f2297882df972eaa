"""The MAVLink link against the stand-in autopilot, on a clock that the test turns."""

import math
import re
import threading
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest

from autopilot import ALTITUDE, AUTOPILOTS, Autopilot, free_port
from capture_files import read_capture, read_default_parameters
from capture_replay import assert_matches_capture
from mavevo import RunError
from mavevo.control.frames import Attitude, Motion
from mavevo.control.readings import Goal
from mavevo.control.setup import Setup, choose_controller
from mavevo.vehicles.autopilots.handover import Handover, Phase
from mavevo.vehicles.autopilots.mavlink_backend import MavlinkBackend
from mavevo.vehicles.preflight import examine
from mavevo.vehicles.profile import load_vehicle
from mavevo.vehicles.site import load_site

SITE = load_site("ardupilot-sitl")
STEP = 0.05
each_autopilot = pytest.mark.parametrize("name", AUTOPILOTS)


class Flight:
    def __init__(self, stack, name, profile=None, absent_parameters=(), **options):
        port = free_port()
        self.vehicle = load_vehicle(profile or name, [f"connection=udpin:127.0.0.1:{port}"])
        self.backend = stack.enter_context(closing(MavlinkBackend(self.vehicle, SITE)))
        self.autopilot = stack.enter_context(closing(Autopilot(name, port, **options)))
        for parameter_name in absent_parameters:
            del self.autopilot.parameters[parameter_name]
        self.handover, self.now = Handover(self.backend), 100.0
        self.odometry_times, self._odometry = [], None
        self.ahead = Motion(self.vehicle.speed)
        self.run(3)

    def run(self, seconds, ticket=0, motion=None):
        for _ in range(round(seconds / STEP)):
            self.now += STEP
            self.autopilot.step(self.now)
            self.handover.poll(self.now)
            if odometry := self.handover.status.odometry:
                self._odometry = odometry
                self.odometry_times.append(self.now)
            self.handover.update(ticket, motion or self.ahead, self.now)

    def engage(self, ticket=1):
        self.run(2, ticket)
        assert self.autopilot.is_in("control")
        assert self.handover.phase is Phase.COMMANDING

    def odometry(self):
        return self._odometry

    def objections(self):
        return "; ".join(self.handover.list_objections())


@pytest.fixture
def start():
    flights = []
    with ExitStack() as stack:
        yield lambda *a, **k: flights.append(Flight(stack, *a, **k)) or flights[-1]
    assert [violation for f in flights for violation in f.autopilot.violations] == []


@each_autopilot
def test_it_only_listens_until_it_is_engaged(start, name):
    flight = start(name)
    assert flight.objections() == ""
    assert (flight.autopilot.mode_requests, flight.autopilot.setpoint) == ([], None)


def test_north_east_down_becomes_the_sites_east_north_up(start):
    flight = start("arducopter", position=(300, -200, -55))
    flight.autopilot.airframe.yaw = math.pi / 2  # east
    flight.run(STEP)
    assert flight.odometry().position == pytest.approx((-200, 300, 55), abs=0.1)
    assert flight.odometry().orientation == pytest.approx((1, 0, 0, 0), abs=1e-6)


@each_autopilot
def test_a_left_turn_and_a_raised_nose_come_out_so(start, name):
    flight = start(name)
    flight.engage()
    flight.run(4, 1)
    body, height = flight.autopilot.airframe, flight.odometry().position[2]
    flight.run(1, 1, Motion(flight.vehicle.speed, (0, -0.1, 0)))
    flight.run(3, 1)
    assert flight.odometry().position[2] - height == pytest.approx(
        0.3 * flight.vehicle.speed, rel=0.25
    )
    flight.run(0.5, 1, Motion(flight.vehicle.speed, (0, 0, 0.2)))
    assert body.yaw_rate < -0.1
    assert body.airspeed == pytest.approx(flight.vehicle.speed, rel=0.1)


def arrives(flight, goal):
    controller, setup = choose_controller(flight.vehicle, "", "reach"), Setup(flight.vehicle, SITE)
    assert setup.objections(controller) == []
    pilot = setup.pilot(controller)
    flight.engage()
    for _ in range(6000):
        readings = {"odom": flight.odometry(), "goal": Goal(0, "", goal)}
        assert pilot.objections(readings, engaging=False) == []
        if (decision := pilot.step(readings)).signalled_at is not None:
            break
        flight.run(STEP, 1, decision.command)
    north, east, down = flight.autopilot.airframe.position
    radius = 15 * flight.vehicle.speed * (3 / flight.vehicle.turn_rate) / 2
    return math.dist((east, north, -down), goal) < radius


@each_autopilot
@pytest.mark.slow
def test_the_bundled_controller_flies_to_most_goals_in_wind(start, name):
    goals = [(120 * math.cos(n), 120 * math.sin(n), 60 + 4 * n) for n in range(6)]
    assert sum(arrives(start(name, wind=(2, -2)), goal) for goal in goals) >= 5


@each_autopilot
@pytest.mark.parametrize("after", [0.05, 1.2, 3])
def test_the_end_of_commands_hands_it_back(start, name, after):
    flight = start(name)
    flight.run(after, ticket=1)
    flight.run(0.5)
    assert flight.autopilot.is_in("safe" if flight.autopilot.mode_requests else "start")
    flight.run(0.5)
    assert (flight.handover.phase, flight.objections()) == (Phase.IDLE, "")
    flight.run(2, ticket=1)
    assert not flight.autopilot.is_in("control")
    flight.engage(ticket=2)


@each_autopilot
def test_a_lost_request_for_the_safe_mode_is_repeated(start, name):
    flight = start(name)
    flight.engage()
    flight.autopilot.obeys_modes = False
    flight.run(0.4)
    assert flight.handover.phase is Phase.LEAVING
    flight.autopilot.obeys_modes = True
    flight.run(0.5)
    assert flight.autopilot.is_in("safe")


@each_autopilot
def test_its_last_setpoint_times_out_if_the_link_dies(start, name):
    flight = start(name)
    flight.engage()
    for _ in range(65):
        flight.now += STEP
        flight.autopilot.step(flight.now)
    assert flight.autopilot.setpoint is None


@each_autopilot
def test_a_pilots_mode_change_latches_it_off(start, name):
    flight = start(name)
    autopilot = flight.autopilot
    flight.engage()
    autopilot.mode, autopilot.mode_requests = autopilot.modes["manual"], []
    changed_at = flight.now
    flight.run(1, ticket=1)
    autopilot.mode = autopilot.modes["start"]
    flight.run(3, ticket=2)
    assert "a pilot or a failsafe selected" in flight.objections()
    assert autopilot.mode_requests == []
    assert autopilot.setpoint_at < changed_at + 0.2
    flight.handover.reset()
    flight.engage(ticket=3)


def parameter(name, value):
    return lambda autopilot: autopilot.parameters.update({name: value})


def attribute(name, value):
    return lambda autopilot: setattr(autopilot, name, value)


def set_airspeed(airspeed):
    def apply(autopilot):
        airframe = autopilot.airframe
        airframe.airspeed, airframe.model = airspeed, airframe.model._replace(cruise_speed=airspeed)

    return apply


FAULTS = [
    ("arducopter", attribute("armed", False), "not armed"),
    ("arducopter", attribute("fenced", False), "its own fence is off"),
    ("arducopter", attribute("fix", 2), "no 3D fix"),
    ("arducopter", attribute("failsafe", True), "an active failsafe"),
    ("arducopter", attribute("home", ALTITUDE + 29), "the floor is under 2 m above home"),
    ("arducopter", parameter("FS_THR_ENABLE", 0), "FS_THR_ENABLE is 0"),
    ("arducopter", parameter("GUID_TIMEOUT", 30.0), "GUID_TIMEOUT is 30"),
    ("arduplane", attribute("fenced", False), "its own fence is off"),
    ("arduplane", parameter("THR_FAILSAFE", 2), "THR_FAILSAFE is 2"),
    ("arduplane", parameter("FS_LONG_ACTN", 0), "FS_LONG_ACTN is 0"),
    ("arduplane", set_airspeed(10), "its airspeed"),
    ("px4-multicopter", parameter("GF_ACTION", 1), "GF_ACTION is 1"),
    ("px4-multicopter", parameter("GF_MAX_HOR_DIST", 0.0), "GF_MAX_HOR_DIST is 0"),
    ("px4-multicopter", parameter("NAV_RCL_ACT", 0), "NAV_RCL_ACT is 0"),
    ("px4-fixed-wing", parameter("COM_RCL_EXCEPT", 4), "COM_RCL_EXCEPT is 4"),
    ("px4-fixed-wing", parameter("COM_OF_LOSS_T", 5.0), "COM_OF_LOSS_T is 5"),
    ("px4-fixed-wing", parameter("COM_OBL_RC_ACT", 7), "COM_OBL_RC_ACT is 7"),
    ("px4-fixed-wing", parameter("COM_OBL_RC_ACT", 0), "COM_OBL_RC_ACT is 0: set it to 5"),
    ("px4-fixed-wing", parameter("COM_FAIL_ACT_T", 5.0), "COM_FAIL_ACT_T is 5: set it to 0"),
    ("px4-fixed-wing", parameter("COM_RC_IN_MODE", 4), "COM_RC_IN_MODE is 4"),
    ("px4-fixed-wing", parameter("COM_LOW_BAT_ACT", 0), "COM_LOW_BAT_ACT is 0: set it to 3"),
    ("px4-fixed-wing", parameter("NAV_LOITER_RAD", 150.0), "NAV_LOITER_RAD is 150: set it to 80"),
    ("px4-multicopter", parameter("GF_MAX_VER_DIST", 90.0), "GF_MAX_VER_DIST is 90: set it to 120"),
    ("arducopter", parameter("FS_OPTIONS", 20.0), "FS_OPTIONS is 20: set it to 16"),
    ("arducopter", parameter("FENCE_RADIUS", 900.0), "FENCE_RADIUS is 900: set it to 1293"),
    ("arducopter", parameter("FENCE_TYPE", 5.0), "FENCE_TYPE is 5: set it to 7"),
    ("arducopter", parameter("BATT_LOW_VOLT", 0.0), "BATT_LOW_VOLT is 0"),
    ("arducopter", attribute("is_fence_breached", True), "a breach of its own fence"),
    ("arduplane", parameter("FENCE_ACTION", 6.0), "FENCE_ACTION is 6: set it to 1"),
    ("arduplane", parameter("GUIDED_TIMEOUT", 10.0), "GUIDED_TIMEOUT is 10: set it to 0.5"),
    ("arduplane", parameter("AIRSPEED_CRUISE", 18.0), "AIRSPEED_CRUISE is 18: set it to 22"),
    ("arduplane", parameter("BATT_FS_LOW_ACT", 0.0), "BATT_FS_LOW_ACT is 0: set it to 1"),
]


@pytest.mark.parametrize(("name", "spoil", "message"), FAULTS, ids=[f[2] for f in FAULTS])
def test_an_unfit_autopilot_is_handed_back_and_not_taken_again(start, name, spoil, message):
    flight = start(name)
    flight.engage()
    spoil(flight.autopilot)
    flight.run(2, ticket=1)
    assert flight.autopilot.is_in("safe")
    flight.run(2, ticket=2)
    assert message in flight.objections()
    assert flight.autopilot.mode_requests.count(flight.autopilot.modes["control"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": 2}, "heard system 2 instead"),
        ({"profile": "arduplane"}, "it is not arduplane"),
        ({"profile": "px4-multicopter"}, "it is not px4-multicopter"),
    ],
    ids=str,
)
def test_another_aircraft_is_never_commanded(start, options, message):
    flight = start("arducopter", **options)
    flight.run(2, ticket=1)
    assert message in flight.objections()
    assert (flight.autopilot.mode_requests, flight.autopilot.setpoint) == ([], None)


def test_it_does_not_take_over_from_a_pilot(start):
    flight = start("arducopter")
    flight.autopilot.mode = flight.autopilot.modes["manual"]
    flight.run(0.2)
    flight.run(2, ticket=1)
    assert (
        "it is in STABILIZE; select GUIDED or LOITER or POSHOLD or BRAKE first"
        in flight.objections()
    )
    assert flight.autopilot.mode_requests == []


def test_telemetry_is_asked_for_again_when_it_drops(start):
    flight = start("arducopter")
    flight.autopilot.forget_rates()
    flight.autopilot.talking = False
    flight.run(0.6)
    assert "has not arrived" in flight.objections()
    flight.autopilot.talking = True
    flight.run(0.5)
    assert flight.objections() == ""


def test_two_links_cannot_share_a_port(start):
    with pytest.raises(RunError, match="in use by another mavevo process"):
        MavlinkBackend(start("arducopter").vehicle, SITE)


@pytest.mark.parametrize(("fenced", "verdict"), [(True, "ok"), (False, "FAILED")])
@pytest.mark.slow
def test_the_doctor_checks_the_autopilot_and_commands_nothing(fenced, verdict):
    port, done = free_port(), threading.Event()
    with closing(Autopilot("arduplane", port)) as autopilot:
        autopilot.fenced, autopilot.armed = fenced, False

        def fly():
            while not done.wait(0.01):
                autopilot.step(time.monotonic())

        thread = threading.Thread(target=fly)
        thread.start()
        try:
            connection = f"connection=udpin:127.0.0.1:{port}"
            checks = examine("arduplane", "ardupilot-sitl", "", "", f"port_{port}", [connection])
        finally:
            done.set()
            thread.join()
    verdicts = {check.subject: check.verdict for check in checks}
    assert [verdicts[name] for name in ("controller", "site", "autopilot")] == ["ok", "ok", verdict]
    assert (autopilot.mode_requests, autopilot.setpoint, autopilot.violations) == ([], None, [])


@each_autopilot
def test_fake_airframe_matches_captured_flight(name):
    assert_matches_capture(name, read_capture(name))


@each_autopilot
def test_default_parameters_are_refused_until_suggested_values_are_set(start, name):
    flight = start(name)
    parameters = flight.autopilot.parameters
    parameters |= read_default_parameters(name)
    if name == "px4-fixed-wing":
        parameters["FW_AIRSPD_TRIM"] = 14.6
    flight.run(2)
    assert "set it to" in flight.objections()
    for _ in range(2):  # FENCE_RADIUS matters only once FENCE_TYPE has a circle
        for key, value in re.findall(r"(\w+) is \S+: set it to ([\d.]+)", flight.objections()):
            parameters[key] = type(parameters[key])(float(value))
        flight.run(2)
    assert flight.objections() == ""


def test_parameter_that_older_firmware_lacks_is_not_required(start):
    flight = start("arduplane", absent_parameters=["GUIDED_TIMEOUT", "FENCE_ALT_MAX_TP"])
    assert flight.objections() == ""
    flight = start("arduplane", absent_parameters=["FS_LONG_ACTN"])
    assert flight.objections() == "it has not sent FS_LONG_ACTN"


@each_autopilot
def test_captured_gps_glitch_hands_over(start, name):
    flight = start(name)
    flight.engage()
    flight.autopilot.has_gps_glitch = True
    flight.run(0.4, ticket=1)
    assert flight.autopilot.is_in("safe")
    assert "its estimator" in flight.objections()


def test_px4_wing_without_airspeed_sensor_is_refused(start):
    flight = start("px4-fixed-wing")
    send = flight.autopilot._mav.send

    def send_without_airspeed(message, **options):
        message.airspeed = math.nan
        send(message, **options)

    flight.autopilot._mav.send = send_without_airspeed
    flight.run(0.3)
    assert flight.objections() == "it has no valid airspeed sensor"


def test_engaging_activates_fence_types_that_were_set_after_fence_enable(start):
    flight = start("arduplane")
    flight.autopilot.active_fence_types = 4  # a polygon alone, of which none is uploaded
    flight.engage()
    assert flight.autopilot.active_fence_types == 7


def create_square(command, half_side, north=0):
    corners = (-1, -1), (-1, 1), (1, 1), (1, -1)
    return [(command, 4, north + x * half_side, y * half_side) for x, y in corners]


@pytest.mark.parametrize("name", ["arducopter", "px4-multicopter"])
@pytest.mark.parametrize(
    ("items", "is_accepted"),
    [
        (create_square(5001, 900), True),
        (create_square(5001, 950) + create_square(5002, 10, north=930), True),
        ([(5003, 1300, 0, 0)], True),
        (create_square(5001, 890), False),
        (create_square(5001, 950) + create_square(5002, 10, north=500), False),
        ([(5003, 1200, 0, 0)], False),
        ([(5004, 20, 300, -300)], False),
    ],
)
def test_uploaded_fence_must_not_cross_site(start, name, items, is_accepted):
    flight = start(name)
    flight.autopilot.fence_items = items
    flight.run(3, ticket=1)
    assert flight.autopilot.is_in("control") == is_accepted
    assert ("its uploaded fence crosses the site" in flight.objections()) != is_accepted
    flight.autopilot.fence_items = []
    flight.run(3)
    assert flight.objections() == ""


def test_odometry_continues_when_ground_station_lowers_rates(start):
    flight = start("arducopter")
    for _ in range(5):
        flight.autopilot.set_all_rates(4)
        flight.run(1.15)
    gaps = np.diff(flight.odometry_times[-100:])
    assert gaps.max() < 0.16


@pytest.mark.parametrize("name", ["arduplane", "px4-fixed-wing"])
def test_wing_holds_airspeed_pitch_and_turn_rate(start, name):
    flight = start(name, position=(0, 0, -60))
    flight.engage()
    vehicle, airframe = flight.vehicle, flight.autopilot.airframe
    rate, samples = math.radians(vehicle.turn_rate), []
    for turn, pitch, duration in (0, 1, 8), (0, -1, 10), (1, 0, 6):
        for _ in range(round(duration / STEP)):
            rates = Attitude(flight.odometry().orientation).body_rates((turn * rate, pitch * rate))
            flight.run(STEP, 1, Motion(vehicle.speed, rates))
            samples.append((airframe.airspeed, math.degrees(airframe.pitch)))
    airspeeds, pitches = np.transpose(samples)
    assert airspeeds == pytest.approx(vehicle.speed, rel=0.2)
    assert np.abs(pitches).max() < vehicle.max_pitch + 3
    assert np.ptp(pitches[80:160]) < 1  # no oscillation in the steady climb
    assert -airframe.yaw_rate == pytest.approx(rate, rel=0.08)
    if name == "arduplane":
        assert flight.autopilot.altitude_setpoint == pytest.approx(
            ALTITUDE + max(30, -airframe.position[2] - 3 * airframe.velocity[2]), abs=5
        )


@pytest.mark.parametrize("name", ["arducopter", "arduplane"])
def test_restarted_node_ends_only_an_orphaned_engagement(start, name):
    flight = start(name)
    flight.engage()
    flight.backend.close()
    with closing(MavlinkBackend(flight.vehicle, SITE)) as backend:
        flight.handover = Handover(backend)
        for mode, expected_mode in ("control", "safe"), ("control", "control"):
            flight.autopilot.select_mode(mode)
            for _ in range(30):
                flight.run(STEP)
                flight.handover.end_orphaned_engagement()
            assert flight.autopilot.is_in(expected_mode)


@pytest.mark.parametrize("name", ["arducopter", "arduplane"])
@pytest.mark.parametrize("stop_delay", [0.05, 0.1, 0.15, 0.2])
def test_no_mode_is_requested_while_pilot_switch_takes_effect(start, name, stop_delay):
    flight = start(name)
    flight.engage()
    flight.autopilot.mode_requests.clear()
    flight.autopilot.move_mode_switch("manual")
    flight.run(stop_delay, ticket=1)
    flight.run(1)
    assert flight.autopilot.is_in("manual")
    assert flight.autopilot.mode_requests == []
