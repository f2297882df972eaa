"""Converts an autopilot's telemetry to the site's frame, and checks that it can be trusted."""

import math
from collections.abc import Iterator

from mavevo.control.guidance import Telemetry
from mavevo.vehicles.autopilots.mavlink_connection import MavlinkConnection
from mavevo.vehicles.site import Origin

STATE_MESSAGES = frozenset({"GLOBAL_POSITION_INT", "ATTITUDE", "VFR_HUD"})
# Flags of EKF_STATUS_REPORT and ESTIMATOR_STATUS.
_ABSOLUTE_POSITION_FLAGS = 16 | 32
_CONSTANT_POSITION_FLAG = 128
_GLITCH_FLAGS = 1 << 10 | 1 << 15  # PX4's and ArduPilot's


def compute_airspeed_ratio(altitude: float) -> float:
    """Return true over indicated airspeed in the standard atmosphere, `altitude` metres up."""
    return math.pow(1 - 2.25577e-5 * min(altitude, 11_000), -2.12794)


def read_telemetry(connection: MavlinkConnection, origin: Origin) -> Telemetry:
    """Return the latest state. The connection must have each of `STATE_MESSAGES`."""
    position, attitude = connection.latest["GLOBAL_POSITION_INT"], connection.latest["ATTITUDE"]
    altitude = position.alt / 1000
    return Telemetry(
        (*origin.locate(position.lat * 1e-7, position.lon * 1e-7), altitude - origin.altitude),
        (position.vy / 100, position.vx / 100, -position.vz / 100),
        attitude.roll,
        attitude.pitch,
        math.pi / 2 - attitude.yaw,
        (attitude.rollspeed, -attitude.pitchspeed, -attitude.yawspeed),
        connection.latest["VFR_HUD"].airspeed * compute_airspeed_ratio(altitude),
    )


def is_armed(connection: MavlinkConnection) -> bool:
    heartbeat = connection.latest.get("HEARTBEAT")
    return bool(heartbeat and heartbeat.base_mode & connection.dialect.MAV_MODE_FLAG_SAFETY_ARMED)


def list_flight_faults(connection: MavlinkConnection, now: float) -> Iterator[str]:
    """Yield what forbids control now. The connection must have each required stream."""
    latest, dialect, aircraft = connection.latest, connection.dialect, connection.aircraft
    for name, (_, timeout) in connection.spec.firmware.streams.items():
        if timeout and now - connection.receive_times[name] > timeout:
            yield f"{name} has not arrived for {timeout:g} s"
    if not is_armed(connection):
        yield "it is not armed"
        return  # a parked aircraft has no airspeed, and PX4's estimator holds its position
    if "HOME_POSITION" not in latest:
        yield "it has not sent HOME_POSITION"
    if latest["GPS_RAW_INT"].fix_type < dialect.GPS_FIX_TYPE_3D_FIX:
        yield "it has no 3D fix"
    elif fault := _find_estimator_fault(connection):
        yield fault
    status = latest["SYS_STATUS"]
    unhealthy_sensors = (
        status.onboard_control_sensors_enabled & ~status.onboard_control_sensors_health
    )
    if unhealthy_sensors & dialect.MAV_SYS_STATUS_GEOFENCE:
        yield "it reports a breach of its own fence"
    if connection.spec.is_fixed_wing:
        if math.isnan(airspeed := latest["VFR_HUD"].airspeed):
            yield "it has no valid airspeed sensor"
        elif airspeed < aircraft.min_airspeed:
            yield f"its airspeed is under {aircraft.min_airspeed:g} m/s"


def _find_estimator_fault(connection: MavlinkConnection) -> str | None:
    firmware = connection.spec.firmware
    report = connection.latest[firmware.estimator_message]
    ratios = (getattr(report, field) for field in firmware.estimator_ratio_fields)
    if report.flags & _GLITCH_FLAGS or any(ratio > 1 for ratio in ratios):
        return "its estimator rejects the measured position, as in a GPS glitch"
    if ~report.flags & _ABSOLUTE_POSITION_FLAGS or report.flags & _CONSTANT_POSITION_FLAG:
        return "its estimator has no absolute position"
    return None
