"""Selects the Fast DDS discovery servers that a node on loopback can use."""

import re
import sys
from pathlib import Path

from mavevo.errors import InputError

_DEFAULT_PORT = 11811
# The forms in which Fast DDS takes a UDPv4 server on this machine's loopback address.
_HOST = r"(?:127\.0\.0\.1|0\.0\.0\.0|localhost)"
_LOOPBACK_SERVER = re.compile(rf"(?:{_HOST}|UDPv4:\[{_HOST}\])(?::(?P<port>[0-9]{{1,5}}))?")
_UDP_SOCKETS = Path("/proc/net/udp")
# As that table prints 127.0.0.1 and 0.0.0.0.
_LOCAL_ADDRESSES = {f"{int.from_bytes(bytes([127, 0, 0, 1]), sys.byteorder):08X}", "00000000"}


def select_loopback_servers(servers: str) -> str:
    """Return the value `servers` of ROS_DISCOVERY_SERVER, with only the servers on loopback.

    Other entries become empty, because an entry's index is its server's id. Raise `InputError` if
    none on loopback is running, since the nodes would then never discover each other.
    """
    matches = [_LOOPBACK_SERVER.fullmatch(entry.strip()) for entry in servers.split(";")]
    ports = [int(match["port"] or _DEFAULT_PORT) if match else None for match in matches]
    if not any(ports):
        raise InputError(
            f"ROS_DISCOVERY_SERVER: {servers!r} has no UDP server on 127.0.0.1, and network is "
            "localhost; name a server on this machine as 127.0.0.1:PORT, unset the variable, or "
            "accept other machines with network:=subnet (MAVEVO_NETWORK)"
        )
    if _list_local_udp_ports().isdisjoint(ports):
        raise InputError(
            f"ROS_DISCOVERY_SERVER: no server of {servers!r} is listening on 127.0.0.1; start it "
            "with `fastdds discovery`, or unset the variable"
        )
    return ";".join(f"127.0.0.1:{port}" if port else "" for port in ports)


def _list_local_udp_ports() -> set[int]:
    """Return the bound UDP ports that receive what is sent to 127.0.0.1."""
    endpoints = (line.split()[1].split(":") for line in _UDP_SOCKETS.read_text().splitlines()[1:])
    return {int(port, 16) for address, port in endpoints if address in _LOCAL_ADDRESSES}
