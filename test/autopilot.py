"""A fake autopilot: real MAVLink packets over loopback, and the rules of each firmware.

Its rules share no code or constant with the package. Whatever breaks a rule lands in `violations`.
It follows PX4 1.18.0 and ArduPilot 4.7.3, with parameters and estimator reports from captures.
"""

import math
import socket
import struct
from contextlib import suppress

from pymavlink.dialects.v20 import all as mavlink

from airframes import AIRFRAMES
from capture_files import read_capture, read_default_parameters, read_parameter_file

LATITUDE, LONGITUDE, ALTITUDE = -35.363261, 149.165230, 584.0  # the site ardupilot-sitl
_NORTH_PER_DEGREE, _EAST_PER_DEGREE = 110_957.6, 90_886.8  # on WGS 84, at that place
_AIRSPEED_RATIO = 1.032  # true over indicated, 70 m above it
_ESTIMATOR_MESSAGES = ("EKF_STATUS_REPORT", "ESTIMATOR_STATUS")
_SWITCH_DEBOUNCE_TIME = 0.2  # ArduPilot's
AUTOPILOTS = ("arducopter", "arduplane", "px4-multicopter", "px4-fixed-wing")

_PX4_MODES = {
    "manual": 1 << 16,
    "start": 3 << 16,
    "control": 6 << 16,
    "safe": 4 << 16 | 3 << 24,
    "return": 4 << 16 | 5 << 24,
}
_PX4_STATUS_INTERVAL = 0.5  # seconds between publications of an unchanged vehicle_status
_MODES = {
    "arducopter": {"manual": 0, "start": 5, "control": 4, "safe": 17, "return": 6},
    "arduplane": {"manual": 0, "start": 12, "control": 15, "safe": 12, "return": 11},
}
_TIMEOUT_PARAMETERS = {"arducopter": "GUID_TIMEOUT", "arduplane": "GUIDED_TIMEOUT"}
_SETPOINTS = {  # the message and type mask that each one flies by
    "arducopter": ("SET_POSITION_TARGET_LOCAL_NED", 1479),
    "arduplane": ("SET_ATTITUDE_TARGET", 0xBC),
    "px4-multicopter": ("SET_POSITION_TARGET_LOCAL_NED", 1479),
    "px4-fixed-wing": ("SET_ATTITUDE_TARGET", 7),
}


def _convert_to_degrees(north, east):
    """Return latitude and longitude in units of 1e-7 degrees."""
    latitude, longitude = LATITUDE + north / _NORTH_PER_DEGREE, LONGITUDE + east / _EAST_PER_DEGREE
    return round(latitude * 1e7), round(longitude * 1e7)


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Autopilot:
    """Already armed and in the air. Call `step` often, with the time in seconds."""

    def __init__(self, name, port, system=1, position=(0, 0, -70), wind=(0, 0)):
        self.name, self.system, self.px4 = name, system, name.startswith("px4")
        airframe_class, model = AIRFRAMES[name]
        self.airframe = airframe_class(model, position, wind)
        self.modes = _MODES.get(name, _PX4_MODES)
        self.parameters = read_default_parameters(name)
        for key, value in read_parameter_file(name).items():
            self.parameters[key] = type(self.parameters.get(key, 0.0))(value)
        if name == "px4-fixed-wing":  # the capture is from sea level, where 15 is true airspeed
            self.parameters["FW_AIRSPD_TRIM"] /= _AIRSPEED_RATIO
        self.fence_items = []  # (command, size, north, east)
        self.active_fence_types = self.parameters.get("FENCE_TYPE", 0)
        self.is_fence_breached = self.has_gps_glitch = False
        self.altitude_setpoint, self.switch_pulse_width = None, 1500
        self._switch_mode, self._switch_time = None, math.inf
        reports = [m for _, m in read_capture(name) if m.get_type() in _ESTIMATOR_MESSAGES]
        self._healthy_report, self._glitch_report = reports[0], reports[-1]
        self.mode = self._reported_mode = self._intended_mode = self.modes["start"]
        self.failsafe = False
        self._accepted_mode = self._displaced_mode = None
        self._status_time, self._status_updated = -math.inf, False
        self._heartbeat_requested, self._stream_resume_time = False, -math.inf
        self.armed = self.fenced = self.talking = self.obeys_modes = True
        self.fix, self.home = mavlink.GPS_FIX_TYPE_3D_FIX, ALTITUDE
        self.violations, self.mode_requests = [], []
        self.setpoint, self.setpoint_at = None, -math.inf
        self._intervals, self._due, self._now = {}, {}, None
        self.forget_rates()
        self._address, self._socket = ("127.0.0.1", port), socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self._mav = mavlink.MAVLink(self, system, 1)

    def close(self):
        self._socket.close()

    def write(self, data):
        if self.talking:
            self._socket.sendto(data, self._address)

    def forget_rates(self):
        self._intervals = {mavlink.MAVLINK_MSG_ID_HEARTBEAT: 1.0}
        if self.px4:
            self._intervals[mavlink.MAVLINK_MSG_ID_CURRENT_MODE] = 2.0

    def set_all_rates(self, rate):
        """Apply REQUEST_DATA_STREAM as ArduPilot does. MAVProxy sends one every 15 s."""
        for message_id in self._intervals.keys() - {mavlink.MAVLINK_MSG_ID_HEARTBEAT}:
            self._intervals[message_id] = 1 / rate
        self._stream_resume_time = self._now + 1 / rate  # whatever rates are requested meanwhile

    def move_mode_switch(self, name):
        self.switch_pulse_width = 3000 - self.switch_pulse_width + 400
        self._switch_mode, self._switch_time = name, self._now + _SWITCH_DEBOUNCE_TIME

    def is_in(self, mode):
        return self.mode == self.modes[mode]

    def select_mode(self, name):
        """Change mode as the pilot's switch does."""
        self._apply_mode(self.modes[name])

    def trigger_failsafe(self):
        """Return home at once, as PX4 does only with COM_FAIL_ACT_T at 0."""
        if self._accepted_mode is not None:  # PX4 evaluates failsafes after commands
            self._apply_requested_mode()
        self.failsafe = True
        self.mode = self.modes["return"]

    def step(self, now):
        seconds, self._now = now - (self._now or now), now
        if self._accepted_mode is not None:
            self._apply_requested_mode()
        if now >= self._switch_time:
            self.select_mode(self._switch_mode)
            self._switch_time = math.inf
        for message in self.receive_messages():
            self._take(message)
        if now - self.setpoint_at > self._get_setpoint_timeout():
            self.setpoint = None
            if self.px4 and self.is_in("control"):
                is_hold = self.parameters["COM_OBL_RC_ACT"] == 5
                self.mode, self.failsafe = self.modes["safe" if is_hold else "start"], True
        self.airframe.step(self.setpoint if self.is_in("control") else None, seconds)
        self._send_streams(now)

    def receive_messages(self):
        with suppress(BlockingIOError):
            while True:
                yield from self._mav.parse_buffer(self._socket.recv(8192)) or ()

    def _get_setpoint_timeout(self):
        return self.parameters.get(_TIMEOUT_PARAMETERS.get(self.name, "COM_OF_LOSS_T"), 3.0)

    def _send_streams(self, now):
        changed, self._reported_mode = self.mode != self._reported_mode, self.mode
        if not self.px4 and (changed or self._heartbeat_requested):  # one for each loop, at its end
            self._heartbeat_requested = False
            self._mav.send(self._telemetry("HEARTBEAT"))
        if changed or now - self._status_time >= _PX4_STATUS_INTERVAL:
            self._status_time, self._status_updated = now, True
        for number, interval in self._intervals.items():
            if now + 1e-6 < max(self._due.get(number, now), self._stream_resume_time):
                continue
            if number == mavlink.MAVLINK_MSG_ID_CURRENT_MODE:  # once for each vehicle_status
                if not self._status_updated:
                    continue
                self._status_updated = False
            self._due[number] = max(self._due.get(number, now) + interval, now)
            self._mav.send(self._telemetry(mavlink.mavlink_map[number].msgname))

    def _take(self, message):
        kind = message.get_type()
        if kind == "HEARTBEAT":
            return
        if kind == "TIMESYNC":
            self._mav.timesync_send(round(self._now * 1e9), message.ts1)
        elif message.target_system != self.system:
            self.violations.append(f"{kind} for system {message.target_system}")
        elif kind == "PARAM_REQUEST_READ":
            self._tell(message.param_id)
        elif kind.startswith("MISSION_") and message.mission_type == 1:
            self._answer_fence_request(message)
        elif (self.name, kind) == ("arduplane", "SET_POSITION_TARGET_GLOBAL_INT"):
            self.altitude_setpoint = message.alt
        elif (kind, getattr(message, "type_mask", None)) == _SETPOINTS[self.name]:
            self._take_setpoint(message)
        elif kind != "COMMAND_LONG":
            self.violations.append(str(message))
        else:
            rejection = (
                mavlink.MAV_RESULT_TEMPORARILY_REJECTED if self.px4 else mavlink.MAV_RESULT_FAILED
            )
            result = mavlink.MAV_RESULT_ACCEPTED if self._execute_command(message) else rejection
            source = message.get_srcSystem(), message.get_srcComponent()
            self._mav.command_ack_send(message.command, result, 0, 0, *source)

    def _execute_command(self, message):
        """Return whether the command was accepted."""
        message_id = int(message.param1)
        if message.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            if self.px4 and message_id == mavlink.MAVLINK_MSG_ID_HEARTBEAT:
                return False
            if not self.px4 and message_id == mavlink.MAVLINK_MSG_ID_CURRENT_MODE:
                return False
            self._intervals[message_id] = message.param2 / 1e6
            self._due.pop(message_id, None)
            return True
        if message.command == mavlink.MAV_CMD_REQUEST_MESSAGE:
            if not self.px4 and message_id == mavlink.MAVLINK_MSG_ID_HEARTBEAT:
                self._heartbeat_requested = True
            else:
                self._mav.send(self._telemetry(mavlink.mavlink_map[message_id].msgname))
            return True
        if message.command == mavlink.MAV_CMD_DO_FENCE_ENABLE and message.param1 == 1:
            fence_types = int(self.parameters["FENCE_TYPE"]) & int(message.param2)
            self.active_fence_types = int(self.active_fence_types) | fence_types
            return True
        if message.command == mavlink.MAV_CMD_DO_SET_MODE and message.param1 == 1:
            main, sub = int(message.param2), int(message.param3)
            return self._take_mode(main << 16 | sub << 24 if self.px4 else main)
        self.violations.append(str(message))  # arming and taking off are among these
        return False

    def _answer_fence_request(self, message):
        source = message.get_srcSystem(), message.get_srcComponent()
        if message.get_type() == "MISSION_REQUEST_LIST":
            self._mav.mission_count_send(*source, len(self.fence_items), 1)
        elif message.get_type() == "MISSION_REQUEST_INT" and message.seq >= len(self.fence_items):
            self._mav.mission_ack_send(*source, mavlink.MAV_MISSION_INVALID_SEQUENCE, 1)
        elif message.get_type() == "MISSION_REQUEST_INT":
            command, size, north, east = self.fence_items[message.seq]
            fields = message.seq, 0, command, 0, 0, size, 0, 0, 0, *_convert_to_degrees(north, east)
            self._mav.mission_item_int_send(*source, *fields, 0, 1)
        elif message.get_type() != "MISSION_ACK":
            self.violations.append(str(message))

    def _take_setpoint(self, message):
        if message.get_type() == "SET_ATTITUDE_TARGET":
            sound = abs(math.hypot(*message.q) - 1) < 1e-3 and 0 <= message.thrust <= 1
        else:
            speed = math.hypot(message.vx, message.vy, message.vz)
            sound = message.coordinate_frame == 1 and speed < 5.01 and abs(message.yaw_rate) < 0.53
        if not sound:
            self.violations.append(str(message))
        self.setpoint, self.setpoint_at = message, self._now

    def _take_mode(self, mode):
        self.mode_requests.append(mode)
        if mode not in (self.modes["control"], self.modes["safe"], self._displaced_mode):
            self.violations.append(f"mode {mode}")
        is_timed_out = self._now - self.setpoint_at > self._get_setpoint_timeout()
        lacks_setpoints = mode == self.modes["control"] and is_timed_out
        if not self.obeys_modes or (self.px4 and lacks_setpoints):
            return False
        self._accepted_mode = mode
        if not self.px4:  # PX4 acknowledges first, and changes mode in its next cycle
            self._apply_requested_mode()
        return True

    def _apply_requested_mode(self):
        self._displaced_mode = self.mode
        self._apply_mode(self._accepted_mode)

    def _apply_mode(self, mode):
        self.mode = self._intended_mode = mode
        self._accepted_mode = None
        if self.px4:  # a mode change from any source is a take-over, which cancels the failsafe
            self.failsafe = False

    def _tell(self, name):
        if name not in self.parameters:
            return
        value, kind = self.parameters[name], mavlink.MAV_PARAM_TYPE_REAL32
        if isinstance(value, int):
            kind = mavlink.MAV_PARAM_TYPE_INT32
            if self.px4:
                (value,) = struct.unpack("<f", struct.pack("<i", value))
        self._mav.param_value_send(name.encode(), value, kind, len(self.parameters), 0)

    def _telemetry(self, name):
        body, boot = self.airframe, int(self._now * 1000) % 2**32
        if name == "CURRENT_MODE":
            intended_mode = self._intended_mode if self.failsafe else self.mode
            return self._mav.current_mode_encode(0, self.mode, intended_mode)
        if name in _ESTIMATOR_MESSAGES:
            report = self._glitch_report if self.has_gps_glitch else self._healthy_report
            return type(report)(*(getattr(report, field) for field in report.fieldnames))
        state = mavlink.MAV_STATE_CRITICAL if self.failsafe else mavlink.MAV_STATE_ACTIVE
        north, east, down = body.position
        latitude, longitude = _convert_to_degrees(north, east)
        altitude, fence = ALTITUDE - down, mavlink.MAV_SYS_STATUS_GEOFENCE
        firmware = mavlink.MAV_AUTOPILOT_PX4 if self.px4 else mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
        heights = round(altitude * 1000), round((altitude - self.home) * 1000)
        velocity = [round(100 * part) for part in body.velocity]
        body_rates = body.yaw_rate * math.sin(body.roll), body.yaw_rate * math.cos(body.roll)
        home = *_convert_to_degrees(0, 0), round(self.home * 1000)
        fields = {
            "HEARTBEAT": (body.mav_type, firmware, 1 + 128 * self.armed, self.mode, state),
            "GLOBAL_POSITION_INT": (boot, latitude, longitude, *heights, *velocity, 0),
            "ATTITUDE": (boot, body.roll, body.pitch, body.yaw, 0, *body_rates),
            "VFR_HUD": (
                body.airspeed / _AIRSPEED_RATIO,
                math.hypot(*body.velocity[:2]),
                0,
                50,
                altitude,
                0,
            ),
            "GPS_RAW_INT": (0, self.fix, latitude, longitude, heights[0], 0, 0, 0, 0, 12),
            "SYS_STATUS": (
                fence,
                fence * self.fenced,
                fence * (not self.is_fence_breached),
                *[0] * 10,
            ),
            "HOME_POSITION": (*home, 0, 0, 0, (1, 0, 0, 0), 0, 0, 0),
            "RC_CHANNELS": (boot, 8, *[1500] * 4, self.switch_pulse_width, *[1500] * 13, 255),
        }[name]
        return getattr(self._mav, f"{name.lower()}_encode")(*fields)
