"""`mavevo doctor --vehicle`: what would stop a controller from engaging. It commands nothing."""

import time
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec

from mavevo.control.flight_pilot import FlightPilot
from mavevo.control.setup import Setup, choose_controller
from mavevo.doctor import Check
from mavevo.errors import RunError
from mavevo.studies.overrides import Overrides
from mavevo.vehicles.autopilots.mavlink_backend import MavlinkBackend
from mavevo.vehicles.profile import Aircraft, has_autopilot, load_vehicle
from mavevo.vehicles.site import Site, load_site

_LISTENING_SECONDS = 4.0


def examine(
    vehicle: str,
    site: str = "",
    controller: str = "",
    task: str = "",
    namespace: str = "",
    overrides: Overrides = (),
) -> list[Check]:
    setup = Setup(load_vehicle(vehicle, overrides), load_site(site) if site else None)
    profile, chosen = setup.vehicle, choose_controller(setup.vehicle, controller, task)
    misfits = [objection.detail for objection in setup.objections(chosen)]
    checks = [
        _verdict("controller", misfits, f"evolved for {profile.name}, on {chosen.task.name}"),
        _verdict(
            "site", list(_site_faults(setup, setup.pilot(chosen))), "its fence holds its goals"
        ),
    ]
    if isinstance(profile, Aircraft) and has_autopilot(profile):
        fine = f"system {profile.system_id}, with its own fence and failsafes on"
        checks.append(_verdict("autopilot", _list_autopilot_faults(profile, setup.site), fine))
    if not (find_spec("rclpy") and find_spec("mavevo_ros")):
        return [*checks, _verdict("topics", ["source the workspace to check them"], "")]
    faults = import_module("mavevo_ros.wiring").examine(profile, namespace)
    return [*checks, _verdict("topics", faults, "cmd_vel is free, and of the right type")]


def _verdict(subject: str, faults: list[str], fine: str) -> Check:
    return Check("FAILED" if faults else "ok", subject, "; ".join(faults) or fine)


def _site_faults(setup: Setup, pilot: object) -> Iterator[str]:
    if setup.site is None:
        yield "give --site: nothing engages without a fence"
    elif isinstance(pilot, FlightPilot):
        if setup.site.fence.heights is None:
            yield "an aircraft's fence needs a floor and a ceiling"
            return
        if has_autopilot(setup.vehicle) and setup.site.origin is None:
            yield "an autopilot needs the site's origin"
        for name, goal in setup.site.goals.items():
            yield from (f"{name}: {fault.detail}" for fault in pilot.goal_objections(goal))


def _list_autopilot_faults(aircraft: Aircraft, site: Site | None) -> list[str]:
    try:
        with closing(MavlinkBackend(aircraft, site)) as backend:
            deadline = time.monotonic() + _LISTENING_SECONDS
            while True:
                backend.poll_status(time.monotonic())
                if backend.setup.is_complete or time.monotonic() > deadline:
                    return backend.setup.faults
                time.sleep(0.01)
    except RunError as error:
        return [str(error)]
