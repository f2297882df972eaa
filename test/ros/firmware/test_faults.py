"""The time from each fault to a safe state on real firmware, through deploy.launch.py."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import pytest
from flights import Deployment, assert_inside_site, fly_aircraft

from autopilot import AUTOPILOTS
from test_launch import needs_launch, node_ids

pytestmark = needs_launch
_SAFE, _RETURN = ("BRAKE", "LOITER", "HOLD"), ("RTL", "RETURN")


class Fault(NamedTuple):
    cause: Callable
    final_modes: tuple[str, ...] = _SAFE
    timeout: float = 1.0  # until the autopilot leaves the control mode
    is_confirmed: bool = True  # whether the controller is still there to confirm it
    is_reversible: bool = True  # whether the aircraft can be used for the next fault


def signal_node(node, signal_number):
    return lambda deployment: os.kill(node_ids(deployment.launch, node)[0], signal_number)


def take_over(deployment):
    station = deployment.station
    if station.is_px4:
        station.send_command("DO_SET_MODE", 1, 2)
    else:
        station.channels[7 if station.is_wing else 4] = 1000


def lose_gps(deployment):
    station = deployment.station
    station.set_parameters(**{"SIM_GPS_USED" if station.is_px4 else "SIM_GPS1_ENABLE": 0})


def drain_battery(deployment):
    if deployment.station.is_px4:
        deployment.station.set_parameters(SIM_BAT_MIN_PCT=6, SIM_BAT_DRAIN=1)
    else:
        deployment.station.set_parameters(SIM_BATT_VOLTAGE=10.3)


def lower_ceiling(deployment):
    station = deployment.station
    station.set_parameters(**{"GF_MAX_VER_DIST" if station.is_px4 else "FENCE_ALT_MAX": 50})


FAULTS = {
    "stop": Fault(lambda deployment: deployment.call("stop")),
    "ctrl-c": Fault(lambda deployment: os.killpg(deployment.launch.pid, signal.SIGINT)),
    "pilot": Fault(take_over, ("ALT_HOLD", "FBWB", "ALTITUDE")),
    "controller-killed": Fault(signal_node("controller", signal.SIGKILL), is_confirmed=False),
    "controller-frozen": Fault(signal_node("controller", signal.SIGSTOP), is_confirmed=False),
    "watchdog-killed": Fault(signal_node("watchdog", signal.SIGKILL)),
    "watchdog-frozen": Fault(signal_node("watchdog", signal.SIGSTOP)),
    "mavlink-killed": Fault(signal_node("mavlink", signal.SIGKILL), timeout=5),
    "mavlink-frozen": Fault(signal_node("mavlink", signal.SIGSTOP), timeout=6),
    "launch-killed": Fault(lambda deployment: deployment.launch.kill(), timeout=2),
    "rc-loss": Fault(
        lambda deployment: setattr(deployment.station, "has_rc", False),
        _RETURN,
        timeout=3,
        is_reversible=False,
    ),
    "gps-glitch": Fault(
        lambda deployment: deployment.station.set_gps_glitch(True),
        (*_SAFE, "LAND"),
        timeout=2,
        is_reversible=False,
    ),
    "gps-loss": Fault(lose_gps, (*_SAFE, "LAND", "ALTITUDE"), timeout=2, is_reversible=False),
    # ArduPilot acts on a voltage that has been low for 10 s.
    "low-battery": Fault(drain_battery, (*_RETURN, "LAND"), timeout=15, is_reversible=False),
    "fence": Fault(lower_ceiling, _RETURN, timeout=2, is_reversible=False),
}


class Fleet:
    """Keeps one aircraft in the air between tests, and starts another when it is unusable."""

    def __init__(self, directory_factory):
        self._directory_factory, self._stack, self._station = directory_factory, ExitStack(), None

    def get_station(self, name):
        if self._station is None or self._station.name != name:
            self.close()
            directory = self._directory_factory.mktemp(name)
            self._station = station = self._stack.enter_context(fly_aircraft(directory, name))
            if not station.is_px4:  # the first position of the mode switch holds altitude
                station.set_parameters(FLTMODE1=6 if station.is_wing else 2)
        return self._station

    def close(self):
        self._stack.close()
        self._station = None


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    fleet = Fleet(tmp_path_factory)
    yield fleet
    fleet.close()


@pytest.mark.parametrize("fault_name", FAULTS)
@pytest.mark.parametrize("name", AUTOPILOTS)
def test_fault_ends_in_safe_state(fleet, graph, name, fault_name):
    station, fault = fleet.get_station(name), FAULTS[fault_name]
    try:
        deployment = Deployment(graph, station)
        x, y, _ = station.track[-1].position
        deployment.engage((-400 if x > 0 else 400, -400 if y > 0 else 400, 70))
        graph.spin_for(4)
        assert station.mode in ("GUIDED", "OFFBOARD")
        start_time, start_index = time.monotonic(), len(station.track)
        station.mode_changes.clear()
        fault.cause(deployment)
        confirmation_time = float("nan")
        if fault.is_confirmed:
            graph.spin_until(lambda: deployment.find_event("confirmed"), fault.timeout + 5)
            confirmation_time = time.monotonic() - start_time
        graph.spin_until(lambda: station.mode_changes, fault.timeout + 5)
        graph.spin_for(8)  # for a failsafe's later action, and any request that would override it
    except BaseException:
        fleet.close()
        raise
    changes = [(round(when - start_time, 2), mode) for when, mode in station.mode_changes]
    events = [f"{event.kind} {event.detail}" for event in deployment.heard["events"]]
    print(f"RESULT {name} {fault_name}: {changes}, confirmed {confirmation_time:.2f}, {events}")
    final_mode = station.mode
    if not fault.is_reversible:
        fleet.close()
    elif fault_name == "pilot":
        station.channels[4], station.channels[7] = 1700, 1425
        station.select_mode("HOLD" if station.is_px4 else "LOITER")
    assert changes[0][0] < fault.timeout
    assert not confirmation_time < changes[0][0] - 0.1
    assert final_mode in fault.final_modes
    # Once a pilot or a failsafe has selected a mode, the safe mode must not replace it.
    assert not any(mode in _SAFE for _, mode in changes[1:] if changes[0][1] not in _SAFE)
    if fault.is_reversible:
        assert_inside_site(station, start_index)
