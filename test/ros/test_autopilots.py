"""Controller, watchdog and MAVLink nodes, flying the stand-in autopilot in real time."""

import math
import signal
import time
from contextlib import closing, contextmanager
from functools import partial

import pytest

from airframes import Cub
from autopilot import AUTOPILOTS, Autopilot, free_port
from mavevo.simulation.physics import Pose
from mavevo.vehicles.site import load_site
from played import Played, homing_aircraft
from support import save

pytestmark = pytest.mark.timed


@contextmanager
def flying(
    graph,
    name,
    system=1,
    shadow=False,
    site="ardupilot-sitl",
    profile=None,
    mavlink_changes="",
    **controller,
):
    port = free_port()
    changes = f"autopilot={name} connection=udpin:127.0.0.1:{port}"
    profile = {"vehicle": profile or name, "vehicle_set": changes}
    aircraft = Played(graph, commanded=False)
    aircraft.start(profile, watchdog=not shadow, goal="far", shadow=shadow, site=site, **controller)
    profile["vehicle_set"] += f" {mavlink_changes}"
    aircraft.start_mavlink = partial(graph.start, "mavlink", shadow=shadow, site=site, **profile)
    aircraft.mavlink = aircraft.start_mavlink()
    with closing(Autopilot(name, port, system)) as autopilot:
        aircraft.autopilot = autopilot
        graph.node.create_timer(0.01, lambda: autopilot.step(time.monotonic()))
        yield aircraft
    assert autopilot.violations == []


def take_control(aircraft):
    aircraft.engage()
    aircraft.graph.spin_until(lambda: aircraft.latest("autopilot", "phase") == "commanding", 5)
    assert aircraft.autopilot.is_in("control")


def is_handed_back(aircraft, cause):
    aircraft.reacts(cause, lambda: aircraft.autopilot.is_in("safe"))


@pytest.mark.parametrize("name", AUTOPILOTS)
@pytest.mark.deadline
def test_each_autopilot_is_steered_and_handed_back(graph, name):
    with flying(graph, name) as aircraft:
        take_control(aircraft)
        graph.spin_for(0.5)
        assert time.monotonic() - aircraft.autopilot.setpoint_at < 0.2
        is_handed_back(aircraft, lambda: aircraft.call("stop"))
        assert aircraft.event("confirmed")
        take_control(aircraft)
        is_handed_back(aircraft, aircraft.controller.kill)


@pytest.mark.parametrize("name", ["arduplane", "px4-multicopter"])
def test_stop_does_not_override_failsafe(graph, name):
    with flying(graph, name) as aircraft:
        take_control(aircraft)
        aircraft.autopilot.trigger_failsafe()
        aircraft.call("stop")
        graph.spin_until(lambda: "call reset" in str(aircraft.latest("autopilot", "objections")), 5)
        graph.spin_for(0.3)
        assert aircraft.autopilot.is_in("return")
        assert aircraft.autopilot.mode_requests == [aircraft.autopilot.modes["control"]]


def test_a_cub_is_flown_over_mavlink_to_its_goal(graph, tmp_path):
    site = load_site("ardupilot-sitl").document()
    corners = [{"x": 4 * corner["x"], "y": 4 * corner["y"]} for corner in site["fence"]["corners"]]
    site["fence"] = {"corners": corners, "floor": 30, "ceiling": 400}
    site["goals"] = {"far": {"x": 320, "y": 110, "height": 205}}
    options = {"site": save(site, tmp_path / "site.yaml"), "profile": "j3cub"}
    (file := tmp_path / "homing.json").write_text(homing_aircraft("j3cub-reach"))
    with flying(graph, "px4-fixed-wing", controller=file, **options) as aircraft:
        aircraft.autopilot.airframe = cub = Cub(Pose((0, 0, 200), 0), wind=(-3, 3, 0))
        limits = {"GF_MAX_HOR_DIST": 6000.0, "GF_MAX_VER_DIST": 410.0, "FW_AIRSPD_TRIM": 29.0}
        aircraft.autopilot.parameters |= limits
        take_control(aircraft)
        graph.spin_until(lambda: aircraft.heard["arrival"])
        north, east, down = cub.position
        assert math.dist((east, north, -down), (320, 110, 205)) < 15 * 4.5
        assert aircraft.event("confirmed")
        assert aircraft.autopilot.is_in("safe")


class TestCopter:
    @pytest.fixture(scope="class")
    @classmethod
    def aircraft(cls, shared_graph):
        with flying(shared_graph, "arducopter") as aircraft:
            yield aircraft

    @pytest.mark.deadline
    def test_a_pilots_mode_change_latches_it_off(self, aircraft):
        autopilot = aircraft.autopilot
        take_control(aircraft)
        autopilot.mode_requests.clear()
        aircraft.reacts(
            lambda: setattr(autopilot, "mode", autopilot.modes["manual"]),
            lambda: aircraft.latest("events", "kind") != "engaged",
        )
        autopilot.mode = autopilot.modes["start"]
        assert "a pilot or a failsafe selected" in aircraft.refusal("call reset")
        assert autopilot.mode_requests == []
        assert aircraft.call("reset").success

    @pytest.mark.deadline
    def test_lost_telemetry_stops_setpoints_and_defers_mode_request(self, aircraft):
        autopilot = aircraft.autopilot
        take_control(aircraft)
        autopilot.mode_requests.clear()
        aircraft.reacts(
            lambda: setattr(autopilot, "talking", False),
            lambda: aircraft.latest("autopilot", "phase") == "leaving",
        )
        aircraft.graph.spin_for(0.3)
        assert time.monotonic() - autopilot.setpoint_at > 0.2
        assert autopilot.mode_requests == []
        is_handed_back(aircraft, lambda: setattr(autopilot, "talking", True))
        assert aircraft.event("confirmed")

    @pytest.mark.deadline
    def test_a_jump_of_its_position_hands_it_back(self, aircraft):
        take_control(aircraft)
        airframe = aircraft.autopilot.airframe
        new_north = -50 if airframe.position[0] > -25 else 0
        # Each step replaces `position`, so it is read only when the jump is applied.
        is_handed_back(aircraft, lambda: airframe.position.__setitem__(0, new_north))
        assert aircraft.event("handed_over").rule == "jump"

    @pytest.mark.parametrize(("switch", "cause"), [("armed", "not armed"), ("fenced", "own fence")])
    def test_it_engages_only_when_armed_and_fenced_by_others(self, aircraft, switch, cause):
        setattr(aircraft.autopilot, switch, False)
        assert aircraft.refusal(cause).startswith("autopilot: ")
        setattr(aircraft.autopilot, switch, True)

    def test_it_engages_only_with_the_failsafes_on(self, aircraft):
        aircraft.autopilot.parameters["FS_THR_ENABLE"] = 0
        assert "FS_THR_ENABLE is 0: set it to 1" in aircraft.refusal("FS_THR_ENABLE")
        aircraft.autopilot.parameters["FS_THR_ENABLE"] = 1

    @pytest.mark.deadline
    def test_a_frozen_watchdog_hands_it_back(self, aircraft):
        take_control(aircraft)
        is_handed_back(aircraft, lambda: aircraft.watchdog.send_signal(signal.SIGSTOP))
        aircraft.watchdog.send_signal(signal.SIGCONT)
        assert aircraft.event("confirmed")
        aircraft.graph.spin_for(0.3)
        assert aircraft.autopilot.is_in("safe")


@pytest.mark.deadline
@pytest.mark.jazzy
def test_the_mavlink_node_hands_it_back_before_it_exits(graph):
    with flying(graph, "arducopter") as aircraft:
        take_control(aircraft)
        is_handed_back(aircraft, aircraft.mavlink.terminate)
        graph.spin_until(lambda: aircraft.mavlink.poll() == 0)


def test_controller_hands_over_when_only_the_mavlink_node_timed_out(graph):
    with flying(graph, "arducopter", mavlink_changes="command_timeout=0.18") as aircraft:
        take_control(aircraft)
        aircraft.watchdog.send_signal(signal.SIGSTOP)
        graph.spin_for(0.2)
        aircraft.watchdog.send_signal(signal.SIGCONT)
        assert aircraft.event("confirmed")
        assert aircraft.autopilot.is_in("safe")


def test_another_system_id_is_refused(graph):
    with flying(graph, "arducopter", system=7) as aircraft:
        graph.spin_until(lambda: "system 7" in str(aircraft.latest("status", "objections")))
        assert "no heartbeat from system id 1" in aircraft.call("engage").message
        assert aircraft.autopilot.mode_requests == []


def test_a_shadow_sends_the_autopilot_no_command(graph):
    with flying(graph, "arducopter", shadow=True) as aircraft:
        aircraft.engage()
        graph.spin_for(0.5)
        assert len(aircraft.heard["steps"]) > 5
        assert (aircraft.autopilot.mode_requests, aircraft.autopilot.setpoint) == ([], None)


def test_frozen_mavlink_node_is_killed_and_its_successor_selects_safe_mode(graph):
    with flying(graph, "arducopter") as aircraft:
        take_control(aircraft)
        aircraft.mavlink.send_signal(signal.SIGSTOP)
        assert aircraft.event("handed_over").rule in ("stale", "autopilot")
        graph.spin_until(lambda: aircraft.mavlink.poll() == -signal.SIGKILL, 2)
        aircraft.autopilot.obeys_modes = False
        aircraft.heard["autopilot"].clear()
        aircraft.start_mavlink()
        graph.spin_until(lambda: aircraft.latest("autopilot", "phase") == "leaving")
        assert aircraft.autopilot.is_in("control")
        assert "confirmed" not in [event.kind for event in aircraft.heard["events"]]
        aircraft.autopilot.obeys_modes = True
        assert aircraft.event("confirmed")
        assert aircraft.autopilot.is_in("safe")
