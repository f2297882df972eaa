"""The pilot and ground station of a simulated aircraft, on a link that mavevo does not use."""

import math
import socket
import struct
import threading
import time
from functools import partial
from typing import NamedTuple

from pymavlink import mavutil
from pymavlink.dialects.v20 import all as mavlink
from sitl import FIRMWARE, get_ports

from capture_files import read_parameter_file
from mavevo.vehicles.site import load_site
from support import wait_until

CRUISE_HEIGHT = 70
_PX4_MODES = {
    "ALTITUDE": (2, 0),
    "POSITION": (3, 0),
    "OFFBOARD": (6, 0),
    "TAKEOFF": (4, 2),
    "HOLD": (4, 3),
    "RETURN": (4, 5),
    "LAND": (4, 6),
}
_GPS_UNIT, _WRONG = 4, 4  # FAILURE_UNIT and FAILURE_TYPE, which older pymavlink lacks
_STREAM_RATES = {"GLOBAL_POSITION_INT": 10, "ATTITUDE": 10, "VFR_HUD": 10}
_UNUSED_PX4_STREAMS = (
    *("POSITION_TARGET_LOCAL_NED", "LOCAL_POSITION_NED", "ATTITUDE_QUATERNION"),
    *("ATTITUDE_TARGET", "SERVO_OUTPUT_RAW", "RC_CHANNELS"),
)


class Sample(NamedTuple):
    time: float
    mode: str
    position: tuple[float, float, float]  # in the site's frame
    roll: float  # in degrees
    pitch: float
    airspeed: float
    throttle: float  # in percent


class GroundStation:
    """A thread records `track`, and transmits RC unless `has_rc` is false."""

    def __init__(self, name, instance=0):
        self.name, self.is_px4, self.site = name, "px4" in name, load_site(FIRMWARE[name].site)
        self.instance = instance
        self.is_wing = name in ("arduplane", "px4-fixed-wing")
        self.mode, self.mode_changes, self.track, self.latest = None, [], [], {}
        self.has_rc, self.channels = True, [1500, 1500, 1000, 1500, 1700, 1000, 1000, 1425]
        self._target, self._rc_port = (instance + 1, 1), 5501 + 10 * instance
        self._parameters, self._lock, self._is_closed = {}, threading.Lock(), threading.Event()
        self._link = mavutil.mavlink_connection(f"udpin:127.0.0.1:{get_ports(name, instance)[1]}")
        self._link.mav, self._link.first_byte = mavlink.MAVLink(self._link, 255, 190), False
        self._link.mav.robust_parsing = True
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._is_closed.set()
        self._thread.join()
        self._link.close()

    def send(self, name, *fields):
        with self._lock:
            getattr(self._link.mav, f"{name.lower()}_send")(*fields)

    def send_command(self, name, *parameters):
        command = getattr(mavlink, f"MAV_CMD_{name}")
        self.send("COMMAND_LONG", *self._target, command, 0, *[*parameters, *[0] * 7][:7])

    def set_parameters(self, **values):
        for name, value in values.items():
            kind = self._request_parameter(name).param_type
            if self.is_px4 and kind == mavlink.MAV_PARAM_TYPE_INT32:
                (value,) = struct.unpack("<f", struct.pack("<i", int(value)))
            expected = struct.pack("<f", value)
            self._repeat_until(
                partial(self.send, "PARAM_SET", *self._target, name.encode(), value, kind),
                partial(self._has_parameter_value, name, expected),
            )

    def select_mode(self, name):
        if self.is_px4:
            numbers = _PX4_MODES[name]
        else:
            numbers = [number for number, known in self._list_modes().items() if known == name]
        request = partial(self.send_command, "DO_SET_MODE", 1, *numbers)
        request()
        self._repeat_until(request, lambda: self.mode == name)

    def prepare(self):
        """Load the bundled parameter file, and request telemetry."""
        wait_until(lambda: self.mode)
        self.set_parameters(**read_parameter_file(self.name))
        if self.is_wing:
            name = "FW_AIRSPD_TRIM" if self.is_px4 else "AIRSPEED_CRUISE"
            self.cruise_airspeed = self._request_parameter(name).param_value
        intervals = {name: 1e6 / rate for name, rate in _STREAM_RATES.items()}
        if self.is_px4:
            intervals |= dict.fromkeys(_UNUSED_PX4_STREAMS, -1) | {"CURRENT_MODE": 1e4}
        for name, interval in intervals.items():
            message_id = getattr(mavlink, f"MAVLINK_MSG_ID_{name}")
            self.send_command("SET_MESSAGE_INTERVAL", message_id, interval)
            time.sleep(0.05)  # PX4 drops a command that arrives while it configures a stream

    def take_off(self, height=CRUISE_HEIGHT):
        if self.name != "arducopter":
            self.set_parameters(**{"MIS_TAKEOFF_ALT" if self.is_px4 else "TKOFF_ALT": height})

        def arm():
            self.select_mode("GUIDED" if self.name == "arducopter" else "TAKEOFF")
            self.send_command("COMPONENT_ARM_DISARM", 1)

        self._repeat_until(arm, lambda: self.latest["HEARTBEAT"].base_mode & 128, timeout=180)
        if self.name == "arducopter":
            self.send_command("NAV_TAKEOFF", *[0] * 6, height)
        self.channels[2] = 1500
        if self.is_px4:
            wait_until(lambda: self.mode == "HOLD", 180)
        else:
            wait_until(lambda: self.track and self.track[-1].position[2] > height - 4, 180)
            self.select_mode("LOITER")

    def set_wind(self, speed, direction):
        """`direction` is where the wind comes from, in degrees clockwise from north."""
        if self.is_px4:
            north, east = (-speed * f(math.radians(direction)) for f in (math.cos, math.sin))
            self.set_parameters(SIH_WIND_N=north, SIH_WIND_E=east)
        else:
            self.set_parameters(SIM_WIND_T=1, SIM_WIND_SPD=speed, SIM_WIND_DIR=direction)

    def set_gps_glitch(self, is_active):
        """ArduPilot's position is 55 m off. PX4 can only be a degree off."""
        if self.is_px4:
            self.send_command("INJECT_FAILURE", _GPS_UNIT, _WRONG if is_active else 0)
        else:
            self.set_parameters(SIM_GPS1_GLTCH_X=0.0005 * is_active)

    def _list_modes(self):
        if self.is_px4:
            return {main << 16 | sub << 24: name for name, (main, sub) in _PX4_MODES.items()}
        return mavutil.mode_mapping_apm if self.is_wing else mavutil.mode_mapping_acm

    def _has_parameter_value(self, name, packed_value):
        return struct.pack("<f", self._parameters[name].param_value) == packed_value

    def _request_parameter(self, name):
        request = partial(self.send, "PARAM_REQUEST_READ", *self._target, name.encode(), -1)
        self._repeat_until(request, lambda: name in self._parameters)
        return self._parameters[name]

    def _repeat_until(self, action, condition, timeout=90):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"no effect within {timeout} s"
            action()
            retry_time = time.monotonic() + 1
            wait_until(lambda end=retry_time: condition() or time.monotonic() > end)

    def _run(self):
        with socket.socket(type=socket.SOCK_DGRAM) as radio:
            tick = 0
            while not self._is_closed.wait(0.025):
                tick += 1
                while message := self._link.recv_msg():
                    if (message.get_srcSystem(), message.get_srcComponent()) == self._target:
                        self._handle_message(message)
                if tick % 20 == 0:
                    self.send("HEARTBEAT", mavlink.MAV_TYPE_GCS, 8, 0, 0, 4)
                if self.has_rc and tick % 2 and self.is_px4:
                    self.send(
                        "MANUAL_CONTROL", self._target[0], 0, 0, self.channels[2] - 1000, 0, 0
                    )
                elif self.has_rc and tick % 2:
                    radio.sendto(struct.pack("<8H", *self.channels), ("127.0.0.1", self._rc_port))

    def _handle_message(self, message):
        name, now, latest = message.get_type(), time.monotonic(), self.latest
        latest[name] = message
        if name in ("HEARTBEAT", "CURRENT_MODE"):
            mode = self._list_modes().get(message.custom_mode, str(message.custom_mode))
            if mode != self.mode:
                self.mode = mode
                self.mode_changes.append((now, mode))
        elif name == "PARAM_VALUE":
            self._parameters[message.param_id] = message
        elif name == "STATUSTEXT":
            print(f"{self.name}: {message.text}")
        elif name == "GLOBAL_POSITION_INT" and message.lat and latest.keys() >= {*_STREAM_RATES}:
            origin, attitude, hud = self.site.origin, latest["ATTITUDE"], latest["VFR_HUD"]
            x, y = origin.locate(message.lat / 1e7, message.lon / 1e7)
            position = x, y, message.alt / 1000 - origin.altitude
            angles = math.degrees(attitude.roll), math.degrees(attitude.pitch)
            self.track.append(Sample(now, self.mode, position, *angles, hud.airspeed, hud.throttle))
