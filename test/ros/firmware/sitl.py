"""Starts an autopilot's software-in-the-loop simulator with its default parameters."""

import os
import socket
from pathlib import Path
from typing import NamedTuple

import pytest

from mavevo.vehicles.site import load_site

_SIH_AIRPLANE = {
    # Newtons. With the default of 2 it cannot take off, and with 6 it cannot reach FW_AIRSPD_TRIM.
    "SIH_F_T_MAX": 9,
}


class Firmware(NamedTuple):
    variable: str  # the environment variable that gives the binary's path
    model: str
    site: str
    defaults: str = ""  # ArduPilot's parameter file for the model, under Tools/autotest


FIRMWARE = {
    "arducopter": Firmware(
        "MAVEVO_ARDUCOPTER", "quad", "ardupilot-sitl", "default_params/copter.parm"
    ),
    "arduplane": Firmware("MAVEVO_ARDUPLANE", "plane", "ardupilot-sitl", "models/plane.parm"),
    "px4-multicopter": Firmware("MAVEVO_PX4", "sihsim_quadx", "px4-sitl"),
    "px4-fixed-wing": Firmware("MAVEVO_PX4", "sihsim_airplane", "px4-sitl"),
}


def find_binary(name):
    variable = FIRMWARE[name].variable
    if not os.environ.get(variable):
        pytest.skip(f"no registry has autopilot firmware; set {variable} to its simulator binary")
    interfaces = [interface for _, interface in socket.if_nameindex()]
    assert interfaces == ["lo"], "the simulators bind every interface; use `make test-firmware`"
    return Path(os.environ[variable]).resolve()


def get_ports(name, instance):
    """Return the UDP ports to which the simulator sends: mavevo's and the ground station's."""
    if name.startswith("px4"):
        return 14540 + instance, 14550
    return 14550 + 10 * instance, 14551 + 10 * instance


def start_simulator(graph, name, instance=0, first_link=None):
    """`first_link` replaces ArduPilot's link to mavevo."""
    binary, firmware = find_binary(name), FIRMWARE[name]
    directory = graph.folder / f"{name}-{instance}"
    directory.mkdir()
    environment = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
    if name.startswith("px4"):
        environment |= {"PX4_SIM_MODEL": firmware.model, "PX4_SIMULATOR": "sihsim"}
        # At any other altitude, the fixed wing's height reference starts at 0, and it dives.
        environment["PX4_HOME_ALT"] = "0"
        if name == "px4-fixed-wing":
            environment |= {f"PX4_PARAM_{key}": str(v) for key, v in _SIH_AIRPLANE.items()}
        command = [binary, "-d", "-i", str(instance), "-w", directory, binary.parents[1] / "etc"]
    else:
        links = [f"udpclient:127.0.0.1:{port}" for port in get_ports(name, instance)]
        latitude, longitude, altitude = load_site(firmware.site).origin
        home = latitude, longitude + 0.001 * instance, altitude, 353  # 91 m apart
        options = {
            "--model": firmware.model,
            "--home": ",".join(map(str, home)),
            "--defaults": binary.parents[3] / "Tools/autotest" / firmware.defaults,
            "--instance": instance,
            "--sysid": instance + 1,
            "--serial0": first_link or links[0],
            "--serial1": links[1],
        }
        command = [binary, *(str(part) for option in options.items() for part in option)]
    return graph.spawn(command, cwd=directory, env=environment)
