"""Telemetry logs of mavevo's link to real firmware. See test/ros/firmware/test_capture.py."""

import gzip
import struct
from functools import cache
from pathlib import Path

from pymavlink.dialects.v20 import all as mavlink

from mavevo import bundled

CAPTURE_DIRECTORY = Path(__file__).with_name("captures")
_TIMESTAMP, _MAVLINK2_OVERHEAD = struct.Struct(">Q"), 12


def write_capture(path, records):
    """Write (time, packet) pairs as a compressed tlog."""
    data = b"".join(_TIMESTAMP.pack(round(time * 1e6)) + packet for time, packet in records)
    path.write_bytes(gzip.compress(data, mtime=0))


@cache
def read_capture(name, directory=CAPTURE_DIRECTORY):
    """Return (time, message) pairs, of both directions."""
    data, offset = gzip.decompress((directory / f"{name}.tlog.gz").read_bytes()), 0
    parser, records = mavlink.MAVLink(None), []
    while offset < len(data):
        (microseconds,), start = _TIMESTAMP.unpack_from(data, offset), offset + _TIMESTAMP.size
        offset = start + _MAVLINK2_OVERHEAD + data[start + 1]
        records.append((microseconds / 1e6, parser.decode(bytearray(data[start:offset]))))
    return records


def read_default_parameters(name):
    """Return the firmware's own values of the parameters that mavevo reads."""
    parameters = {}
    for _, message in read_capture(name):
        if message.get_type() == "PARAM_VALUE":
            value = message.param_value
            if "px4" in name and message.param_type == mavlink.MAV_PARAM_TYPE_INT32:
                (value,) = struct.unpack("<i", struct.pack("<f", value))
            parameters.setdefault(message.param_id, value)
    return parameters


def read_parameter_file(name):
    """Return the values in the bundled parameter file of the profile `name`."""
    (path,) = (bundled.CONFIG / "parameters").glob(f"{name}.*")
    rows = [line.split() for line in path.read_text().splitlines() if line[:1] not in "#"]
    return {key: float(value) for key, value in (row[2:4] or row for row in rows)}
