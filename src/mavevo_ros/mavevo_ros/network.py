"""Configures which machines the nodes can communicate with, and over which transport."""

import ipaddress
import os
import socket
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python import get_package_share_path
from rclpy.utilities import get_rmw_implementation_identifier

from mavevo.errors import InputError, RunError
from mavevo_ros.discovery_server import select_loopback_servers

NETWORKS = ("localhost", "subnet")
_LOOPBACK_PROFILE = Path(__file__).with_name("loopback.xml")
_SUBNET_PROFILE = Path(__file__).with_name("subnet.xml")
_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
# Each of these adds a peer or a transport to the profile, or replaces it.
_CONFLICTING_VARIABLES = (
    *_PROFILE_VARIABLES,
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_ENVIRONMENT_FILE",
    "ROS2_EASY_MODE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
)


def configure_network(environment: MutableMapping[str, str]) -> None:
    """Set the variables that bind a node to loopback, unless MAVEVO_NETWORK is `subnet`.

    ROS_AUTOMATIC_DISCOVERY_RANGE cannot carry the choice: sourcing ROS sets it to SUBNET, and its
    value LOCALHOST still binds every interface. Neither network uses Fast DDS's shared memory,
    which blocks a sender for a second when a receiving process is frozen or has been killed.
    Under `localhost`, only the discovery servers on loopback are kept.
    """
    middleware = get_rmw_implementation_identifier()
    is_fast_dds = middleware.startswith("rmw_fastrtps")
    servers = environment.get("ROS_DISCOVERY_SERVER", "").replace(" ", "")
    has_server = bool(servers.strip(";"))
    if has_server:
        # A plain client discovers only the endpoints that match its own, and no rival publisher.
        environment["ROS_SUPER_CLIENT"] = "true"
    if _get_network(environment) == "subnet":
        environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
        environment.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
        if is_fast_dds and not environment.keys() & _PROFILE_VARIABLES:
            environment[_get_profile_variable()] = str(_SUBNET_PROFILE)
        return
    if not is_fast_dds:
        raise InputError(
            f"RMW_IMPLEMENTATION: {middleware} cannot be restricted to loopback; set it to "
            "rmw_fastrtps_cpp, or accept other machines with network:=subnet (MAVEVO_NETWORK)"
        )
    for name in _CONFLICTING_VARIABLES:
        environment.pop(name, None)
    if has_server:
        environment["ROS_DISCOVERY_SERVER"] = select_loopback_servers(servers)
    environment.update(ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT", SKIP_DEFAULT_XML_FILE="1")
    environment[_get_profile_variable()] = str(_LOOPBACK_PROFILE)


def verify_sockets() -> None:
    """Raise `RunError` if the network is localhost and a UDP socket is bound beyond loopback.

    Fast DDS falls back to every interface when it cannot load a profile.
    """
    if _get_network(os.environ) == "subnet":
        return
    for path in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # the descriptor is closed, or is not a socket
            endpoint = socket.socket(fileno=int(path.name))
            address, is_datagram = endpoint.getsockname(), endpoint.type == socket.SOCK_DGRAM
            is_bound = endpoint.family in (socket.AF_INET, socket.AF_INET6) and address[1] != 0
            endpoint.detach()
            if is_datagram and is_bound and not ipaddress.ip_address(address[0]).is_loopback:
                raise RunError(
                    f"network is localhost, but a socket is bound to {address[0]}:{address[1]}; "
                    f"the middleware did not apply {_LOOPBACK_PROFILE}"
                )


def _get_network(environment: MutableMapping[str, str]) -> str:
    network = environment.get("MAVEVO_NETWORK", "").lower() or "localhost"
    if network not in NETWORKS:
        raise InputError(f"MAVEVO_NETWORK: {network!r} is not one of {', '.join(NETWORKS)}")
    return network


def _get_profile_variable() -> str:
    """Return the variable that names a profile. Jazzy's Fast DDS reads only the deprecated one."""
    manifest = ElementTree.parse(get_package_share_path("rmw_fastrtps_shared_cpp") / "package.xml")
    is_jazzy = manifest.findtext("version", "").startswith("8.")
    return "FASTRTPS_DEFAULT_PROFILES_FILE" if is_jazzy else "FASTDDS_DEFAULT_PROFILES_FILE"
