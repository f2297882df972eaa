"""How the supported autopilots differ in their use of MAVLink."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

_FIXED_WING_TYPES = frozenset({1})  # MAV_TYPE
_MULTICOPTER_TYPES = frozenset({2, 13, 14, 15, 29, 35, 43})


class Stream(NamedTuple):
    rate: float | None  # to request, in Hz; None if the firmware's rate is fixed
    timeout: float | None  # in seconds; None if the message is optional


@dataclass(frozen=True)
class FirmwareSpec:
    autopilot_id: int  # MAV_AUTOPILOT
    streams: Mapping[str, Stream]  # by message name
    estimator_message: str
    estimator_ratio_fields: tuple[str, ...]  # above 1, the estimator rejects that measurement
    encode_mode: Callable[[int], tuple[int, ...]]  # custom_mode to MAV_CMD_DO_SET_MODE parameters
    has_bytewise_parameters: bool  # whether PARAM_VALUE's float holds an integer's bytes
    setpoint_lead_time: float  # seconds of setpoints before the control mode can be selected
    needs_fence_activation: bool  # whether a configured fence can be enabled but inactive


@dataclass(frozen=True)
class AutopilotSpec:
    firmware: FirmwareSpec
    vehicle_types: frozenset[int]
    mode_names: Mapping[int, str]  # by custom_mode
    entry_modes: tuple[int, ...]  # the only modes that mavevo takes over from
    control_mode: int
    safe_mode: int
    setpoint_kind: Literal["velocity", "attitude_and_altitude", "attitude_and_thrust"]
    pymavlink_mode_table: str = ""  # the attribute of mavutil that names the other modes

    @property
    def is_fixed_wing(self) -> bool:
        return self.vehicle_types == _FIXED_WING_TYPES


_COMMON_STREAMS = {
    "GLOBAL_POSITION_INT": Stream(20, 0.5),
    "ATTITUDE": Stream(20, 0.5),
    "VFR_HUD": Stream(10, 1.0),
    "GPS_RAW_INT": Stream(5, 3.0),
    "SYS_STATUS": Stream(5, 3.0),
    "HOME_POSITION": Stream(1, None),  # not sent until home is set
}
_ARDUPILOT = FirmwareSpec(
    autopilot_id=3,
    streams={
        "HEARTBEAT": Stream(10, 3.5),
        **_COMMON_STREAMS,
        "EKF_STATUS_REPORT": Stream(10, 3.0),
        "RC_CHANNELS": Stream(20, None),
    },
    estimator_message="EKF_STATUS_REPORT",
    estimator_ratio_fields=("pos_horiz_variance", "pos_vert_variance"),
    encode_mode=lambda mode: (mode,),
    has_bytewise_parameters=False,
    setpoint_lead_time=0.0,
    needs_fence_activation=True,  # it reads FENCE_TYPE only when FENCE_ENABLE changes
)
_PX4 = FirmwareSpec(
    autopilot_id=12,
    streams={
        "HEARTBEAT": Stream(None, 3.5),  # 1 Hz; the timeout allows two to be lost
        **_COMMON_STREAMS,
        "ESTIMATOR_STATUS": Stream(10, 3.0),
        "CURRENT_MODE": Stream(100, None),  # a maximum: it is sent at each change, and at 2 Hz
    },
    estimator_message="ESTIMATOR_STATUS",
    estimator_ratio_fields=("pos_horiz_ratio", "pos_vert_ratio"),
    encode_mode=lambda mode: (mode >> 16 & 255, mode >> 24),
    has_bytewise_parameters=True,
    setpoint_lead_time=1.1,
    needs_fence_activation=False,
)


def _encode_px4_mode(main_mode: int, sub_mode: int = 0) -> int:
    return main_mode << 16 | sub_mode << 24


_OFFBOARD, _HOLD, _POSITION = _encode_px4_mode(6), _encode_px4_mode(4, 3), _encode_px4_mode(3)
_PX4_MODE_NAMES = {
    _OFFBOARD: "OFFBOARD",
    _HOLD: "HOLD",
    _POSITION: "POSITION",
    _encode_px4_mode(1): "MANUAL",
    _encode_px4_mode(2): "ALTITUDE",
    _encode_px4_mode(3, 1): "ORBIT",
    _encode_px4_mode(3, 2): "POSITION_SLOW",
    _encode_px4_mode(4, 2): "TAKEOFF",
    _encode_px4_mode(4, 4): "MISSION",
    _encode_px4_mode(4, 5): "RETURN",
    _encode_px4_mode(4, 6): "LAND",
    _encode_px4_mode(4, 8): "FOLLOW_TARGET",
    _encode_px4_mode(4, 9): "PRECISION_LAND",
    _encode_px4_mode(5): "ACRO",
    _encode_px4_mode(7): "STABILIZED",
    _encode_px4_mode(10): "TERMINATION",
    _encode_px4_mode(11): "ALTITUDE_CRUISE",
}
_PX4_ENTRY_MODES = (_OFFBOARD, _HOLD, _POSITION)

AUTOPILOT_SPECS = {
    # ArduCopter's LOITER takes its climb rate from the throttle stick. BRAKE ignores the sticks.
    "arducopter": AutopilotSpec(
        _ARDUPILOT,
        _MULTICOPTER_TYPES,
        {4: "GUIDED", 5: "LOITER", 16: "POSHOLD", 17: "BRAKE"},
        entry_modes=(4, 5, 16, 17),
        control_mode=4,
        safe_mode=17,
        setpoint_kind="velocity",
        pymavlink_mode_table="mode_mapping_acm",
    ),
    "arduplane": AutopilotSpec(
        _ARDUPILOT,
        _FIXED_WING_TYPES,
        {15: "GUIDED", 12: "LOITER"},
        entry_modes=(15, 12),
        control_mode=15,
        safe_mode=12,
        setpoint_kind="attitude_and_altitude",
        pymavlink_mode_table="mode_mapping_apm",
    ),
    "px4-multicopter": AutopilotSpec(
        _PX4, _MULTICOPTER_TYPES, _PX4_MODE_NAMES, _PX4_ENTRY_MODES, _OFFBOARD, _HOLD, "velocity"
    ),
    "px4-fixed-wing": AutopilotSpec(
        _PX4,
        _FIXED_WING_TYPES,
        _PX4_MODE_NAMES,
        _PX4_ENTRY_MODES,
        _OFFBOARD,
        _HOLD,
        "attitude_and_thrust",
    ),
}
