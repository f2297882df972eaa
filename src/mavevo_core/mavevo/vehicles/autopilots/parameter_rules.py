"""The parameter values that each autopilot must have, given the profile and the site."""

import math
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from mavevo.vehicles.profile import Aircraft

_MAX_SETPOINT_TIMEOUT = 1.0  # seconds; the guard's margins do not cover a longer one
_AIRSPEED_TOLERANCE = 0.1  # as a fraction of the profile's speed
_HEIGHT_TOLERANCE = 1.0  # metres, for drift in the autopilot's home altitude
# Bits of ArduPilot's FENCE_TYPE.
FENCE_CEILING, FENCE_CIRCLE, FENCE_POLYGON, _FENCE_FLOOR = 1, 2, 4, 8


class Rule(NamedTuple):
    parameter: str
    accepts: Callable[[float], bool]
    suggested_value: float
    purpose: str  # follows "set it to VALUE, "
    optional: bool = False  # whether older firmware lacks the parameter


class SiteExtent(NamedTuple):
    """The site as seen from the autopilot's home, in metres."""

    radius: float  # to its farthest corner
    floor: float
    ceiling: float


class RuleContext(NamedTuple):
    aircraft: Aircraft
    extent: SiteExtent | None  # None without a usable site
    indicated_speed: float  # the profile's speed, as an airspeed sensor reads it
    has_inclusion_zone: bool  # in the autopilot's uploaded fence
    get_value: Callable[[str], float]  # of a parameter; 0 while it is unknown


def list_rules(context: RuleContext) -> Iterator[Rule]:
    for list_part in _RULE_LISTS[context.aircraft.autopilot]:
        yield from list_part(context)


def _require_one_of(name: str, values: Container[float], suggestion: float, purpose: str) -> Rule:
    return Rule(name, lambda value: value in values, suggestion, purpose)


def _require_at_least(name: str, minimum: float, purpose: str, spare: float = 0) -> Rule:
    return Rule(name, lambda value: value >= minimum, math.ceil(minimum + spare), purpose)


def _require_clear_bit(context: RuleContext, name: str, bit: int, purpose: str) -> Rule:
    suggestion = int(context.get_value(name)) & ~bit
    return Rule(name, lambda value: not int(value) & bit, suggestion, purpose)


def _require_setpoint_timeout(name: str) -> Rule:
    purpose = "so that the aircraft stops following a lost setpoint stream"
    return Rule(name, lambda value: 0 < value <= _MAX_SETPOINT_TIMEOUT, 0.5, purpose)


def _list_range_rules(
    context: RuleContext, radius_name: str | None, height_name: str
) -> list[Rule]:
    """The autopilot's fence must not cut into the site, or it would act before the guard."""
    radius, _, ceiling = context.extent or SiteExtent(1, 0, 2)  # any fence, without a site
    purpose = "so that the autopilot's fence encloses the site"
    rules = [_require_at_least(height_name, ceiling - _HEIGHT_TOLERANCE, purpose, spare=11)]
    if radius_name:
        rules.append(_require_at_least(radius_name, radius, purpose, spare=20))
    return rules


def _list_wing_rules(context: RuleContext, speed_name: str, radius_name: str) -> Iterator[Rule]:
    speed, aircraft = context.indicated_speed, context.aircraft
    yield Rule(
        speed_name,
        lambda value: abs(value - speed) <= _AIRSPEED_TOLERANCE * speed,
        round(speed, 1),
        f"or change the profile's speed of {aircraft.speed:g}",
    )
    yield Rule(
        radius_name,
        lambda value: abs(value) <= aircraft.loiter_radius,
        aircraft.loiter_radius,
        "or raise the profile's loiter_radius",
    )


def _list_ardupilot_rules(context: RuleContext) -> Iterator[Rule]:
    get_value = context.get_value
    yield _require_at_least("BATT_MONITOR", 1, "or to the type of the battery monitor", spare=3)
    if get_value("BATT_LOW_MAH") <= 0:
        purpose = "or to the battery's own low voltage"
        yield Rule("BATT_LOW_VOLT", lambda value: value > 0, 10.5, purpose)
    fence_type = int(get_value("FENCE_TYPE"))
    horizontal_bits = FENCE_CIRCLE | FENCE_POLYGON * context.has_inclusion_zone
    yield Rule(
        "FENCE_TYPE",
        lambda value: bool(int(value) & FENCE_CEILING and int(value) & horizontal_bits),
        fence_type | FENCE_CEILING | (0 if fence_type & horizontal_bits else FENCE_CIRCLE),
        "so that the fence has a ceiling, and a circle or an uploaded polygon",
    )
    radius_name = "FENCE_RADIUS" if fence_type & FENCE_CIRCLE else None
    yield from _list_range_rules(context, radius_name, "FENCE_ALT_MAX")
    datum_names = ["FENCE_ALT_MAX_TP"]
    if fence_type & _FENCE_FLOOR and (extent := context.extent):
        datum_names.append("FENCE_ALT_MIN_TP")
        yield Rule(
            "FENCE_ALT_MIN",
            lambda value: value <= extent.floor + _HEIGHT_TOLERANCE,
            math.floor(extent.floor),
            "or less, so that the autopilot's fence encloses the site",
        )
    for name in datum_names:
        rule = _require_one_of(name, (1,), 1, "so that fence heights are measured from home")
        yield rule._replace(optional=True)


def _list_arducopter_rules(context: RuleContext) -> Iterator[Rule]:
    yield _require_one_of("FENCE_ACTION", range(1, 6), 1, "so that a fence breach selects RTL")
    yield _require_at_least("FS_THR_ENABLE", 1, "so that RC loss selects RTL")
    yield _require_clear_bit(context, "FS_OPTIONS", 4, "so that RC loss ends GUIDED")
    purpose = "so that a low battery selects RTL"
    yield _require_one_of("BATT_FS_LOW_ACT", (1, 2, 3, 4, 6, 7), 2, purpose)
    purpose = "so that loss of position selects LAND"
    yield _require_at_least("FS_EKF_ACTION", 1, purpose)
    yield Rule("FS_EKF_THRESH", lambda value: value > 0, 0.8, purpose)
    yield _require_setpoint_timeout("GUID_TIMEOUT")


def _list_arduplane_rules(context: RuleContext) -> Iterator[Rule]:
    # Actions 6 and 7 select GUIDED, where mavevo's setpoints would override the return.
    yield _require_one_of("FENCE_ACTION", (1, 8), 1, "so that a fence breach selects RTL")
    purpose = "so that RC loss selects RTL"
    yield _require_one_of("THR_FAILSAFE", (1,), 1, purpose)
    yield _require_at_least("FS_LONG_ACTN", 1, purpose)
    yield _require_one_of("BATT_FS_LOW_ACT", (1, 2, 7), 1, "so that a low battery selects RTL")
    yield _require_setpoint_timeout("GUIDED_TIMEOUT")._replace(optional=True)
    yield _require_at_least("ARSPD_USE", 1, "so that the throttle follows the airspeed sensor")
    yield from _list_wing_rules(context, "AIRSPEED_CRUISE", "WP_LOITER_RAD")
    max_bank, max_pitch = context.aircraft.max_bank, context.aircraft.max_pitch
    yield _require_at_least("ROLL_LIMIT_DEG", max_bank, "or lower the profile's max_bank")
    purpose = "or lower the profile's max_pitch"
    yield _require_at_least("PTCH_LIM_MAX_DEG", max_pitch, purpose)
    yield Rule("PTCH_LIM_MIN_DEG", lambda value: value <= -max_pitch, -max_pitch, purpose)


def _list_px4_rules(context: RuleContext) -> Iterator[Rule]:
    yield _require_one_of("GF_ACTION", (2, 3, 5), 3, "so that a fence breach selects RETURN")
    needs_radius = context.get_value("GF_MAX_HOR_DIST") > 0 or not context.has_inclusion_zone
    radius_name = "GF_MAX_HOR_DIST" if needs_radius else None
    yield from _list_range_rules(context, radius_name, "GF_MAX_VER_DIST")
    purpose = "so that RC loss selects RETURN"
    yield _require_one_of("NAV_RCL_ACT", (1, 2, 3), 2, purpose)
    yield Rule("COM_RC_IN_MODE", lambda value: value != 4, 3, purpose)
    yield _require_clear_bit(context, "COM_RCL_EXCEPT", 4, "so that RC loss ends OFFBOARD")
    yield _require_one_of("COM_LOW_BAT_ACT", (2, 3, 5), 3, "so that a low battery selects RETURN")
    yield _require_setpoint_timeout("COM_OF_LOSS_T")
    # The other modes follow the sticks, and with centred sticks a wing flies out of the site.
    yield _require_one_of("COM_OBL_RC_ACT", (3, 4, 5), 5, "so that lost setpoints select HOLD")
    purpose = "because a mode request cancels a failsafe that is waiting to act"
    yield _require_one_of("COM_FAIL_ACT_T", (0,), 0, purpose)


def _list_px4_multicopter_rules(context: RuleContext) -> Iterator[Rule]:
    speed = context.aircraft.speed
    yield _require_at_least("MPC_XY_VEL_MAX", speed, "or lower the profile's speed")


def _list_px4_fixed_wing_rules(context: RuleContext) -> Iterator[Rule]:
    yield from _list_wing_rules(context, "FW_AIRSPD_TRIM", "NAV_LOITER_RAD")


_RULE_LISTS: dict[str, tuple[Callable[[RuleContext], Iterator[Rule]], ...]] = {
    "arducopter": (_list_ardupilot_rules, _list_arducopter_rules),
    "arduplane": (_list_ardupilot_rules, _list_arduplane_rules),
    "px4-multicopter": (_list_px4_rules, _list_px4_multicopter_rules),
    "px4-fixed-wing": (_list_px4_rules, _list_px4_fixed_wing_rules),
}
