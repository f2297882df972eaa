"""Converts body twists to the MAVLink setpoints that each autopilot follows."""

import math

from transforms3d.euler import euler2quat

from mavevo.control.frames import Motion
from mavevo.control.guidance import Guidance, Posture, Telemetry
from mavevo.vehicles.autopilots.mavlink_connection import MavlinkConnection
from mavevo.vehicles.autopilots.mavlink_telemetry import read_telemetry
from mavevo.vehicles.site import Site

_LOCAL_NED_FRAME, _GLOBAL_FRAME = 1, 0  # MAV_FRAME
# Type masks, which list the fields to ignore.
_VELOCITY_AND_YAW_RATE = 1479
_ALTITUDE = 0xDFB
_ROLL_PITCH_AND_THRUST = 0xBC  # any mask with yaw would drive ArduPlane's rudder
_ATTITUDE_AND_THRUST = 7
_MAX_TIME_STEP = 0.2
_ALTITUDE_LEAD_TIME = 3.0  # seconds of climb


class SetpointSender:
    """Holds the guidance state of one period of control."""

    def __init__(self, connection: MavlinkConnection, site: Site, now: float) -> None:
        assert site.origin
        self._connection, self._origin, self._time = connection, site.origin, now
        self._heights = site.fence.heights or (-math.inf, math.inf)
        self._guidance = Guidance(connection.aircraft, read_telemetry(connection, site.origin))

    def send_setpoint(self, motion: Motion, now: float) -> None:
        state = read_telemetry(self._connection, self._origin)
        time_step, self._time = min(now - self._time, _MAX_TIME_STEP), now
        kind = self._connection.spec.setpoint_kind
        if kind == "velocity":
            self._send_velocity(motion, state, time_step)
        elif math.isfinite(state.airspeed):
            posture = self._guidance.posture(motion, state, time_step)
            if kind == "attitude_and_thrust":
                self._send_attitude(posture, state, _ATTITUDE_AND_THRUST)
            else:
                self._send_attitude(posture, state, _ROLL_PITCH_AND_THRUST)
                self._send_altitude(state)

    def _get_header(self) -> tuple[int, int, int]:
        return int(self._time * 1000) % 2**32, *self._connection.target

    def _send_velocity(self, motion: Motion, state: Telemetry, time_step: float) -> None:
        (east, north, up), turn_rate = self._guidance.velocity(motion, state, time_step)
        self._connection.protocol.set_position_target_local_ned_send(
            *self._get_header(),
            _LOCAL_NED_FRAME,
            _VELOCITY_AND_YAW_RATE,
            *(0, 0, 0),
            *(north, east, -up),
            *(0, 0, 0),
            *(0, -turn_rate),
        )

    def _send_attitude(self, posture: Posture, state: Telemetry, type_mask: int) -> None:
        orientation = euler2quat(posture.roll, posture.pitch, math.pi / 2 - state.yaw).tolist()
        self._connection.protocol.set_attitude_target_send(
            *self._get_header(), type_mask, orientation, 0, 0, 0, posture.thrust
        )

    def _send_altitude(self, state: Telemetry) -> None:
        """ArduPlane returns to this altitude when setpoints stop, so it follows the aircraft."""
        floor, ceiling = self._heights
        height = state.position[2] + _ALTITUDE_LEAD_TIME * self._guidance.get_climb_rate()
        altitude = self._origin.altitude + max(floor, min(ceiling, height))
        self._connection.protocol.set_position_target_global_int_send(
            *self._get_header(), _GLOBAL_FRAME, _ALTITUDE, 0, 0, altitude, *[0] * 8
        )
