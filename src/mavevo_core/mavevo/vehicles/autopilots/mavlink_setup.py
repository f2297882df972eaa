"""Checks an autopilot's configuration: what can be corrected on the ground."""

import math
from collections.abc import Iterator
from typing import Any

from mavevo.fence import Point
from mavevo.vehicles.autopilots import mavlink_fence
from mavevo.vehicles.autopilots.mavlink_connection import MavlinkConnection
from mavevo.vehicles.autopilots.mavlink_parameters import ParameterReader
from mavevo.vehicles.autopilots.mavlink_telemetry import compute_airspeed_ratio
from mavevo.vehicles.autopilots.parameter_rules import RuleContext, SiteExtent, list_rules
from mavevo.vehicles.site import Site

_CHECK_INTERVAL = 0.1
_DOWNLOAD_INTERVAL = 2.0  # of the fence, while there is a fault that an upload may correct
_MIN_FLOOR_HEIGHT = 2.0  # metres above home


class SetupChecker:
    """`faults` is current to within `_CHECK_INTERVAL`. It sends no command."""

    def __init__(self, connection: MavlinkConnection, site: Site | None) -> None:
        self.fence_reader = mavlink_fence.FenceReader(connection)
        self.faults: list[str] = []
        self.is_complete = False  # whether the autopilot has sent all that the checks need
        self._connection, self._parameters = connection, ParameterReader(connection)
        self._site = site if site and site.origin and site.fence.heights else None
        self._missing_names: list[str] = []
        self._compared_items: tuple[mavlink_fence.FenceItem, ...] = ()
        self._crossing: Point | None = None
        self._check_time = self._download_time = -math.inf

    def handle_message(self, message: Any, now: float) -> None:
        self._parameters.handle_message(message)
        self.fence_reader.handle_message(message, now)

    def update(self, now: float) -> None:
        if now - self._check_time < _CHECK_INTERVAL:
            return
        self._check_time = now
        if fault := self._find_identity_fault():
            self.faults, self.is_complete = [fault], False
            return
        streams, latest = self._connection.spec.firmware.streams, self._connection.latest
        self._missing_names = [n for n in streams if streams[n].timeout and n not in latest]
        self.faults = [*self._list_parameter_faults(), *self._list_fence_faults()]
        self.is_complete = not self._missing_names
        if not self.is_complete:
            self.faults.append(f"it has not sent {', '.join(self._missing_names)}")
        if self.faults and now - self._download_time > _DOWNLOAD_INTERVAL:
            self._download_time = now
            self.fence_reader.start_download()
        self._parameters.send_requests(now)
        self.fence_reader.retry_request(now)

    def _find_identity_fault(self) -> str | None:
        connection, aircraft = self._connection, self._connection.aircraft
        if (heartbeat := connection.latest.get("HEARTBEAT")) is None:
            fault = f"no heartbeat from system id {aircraft.system_id} on {aircraft.connection}"
            other_ids = ", ".join(map(str, sorted(connection.other_system_ids)))
            return f"{fault}; heard system {other_ids} instead" if other_ids else fault
        spec = connection.spec
        if (
            heartbeat.autopilot == spec.firmware.autopilot_id
            and heartbeat.type in spec.vehicle_types
        ):
            return None
        reported = f"MAV_AUTOPILOT {heartbeat.autopilot} and MAV_TYPE {heartbeat.type}"
        return f"it is not {aircraft.autopilot}: it reports {reported}"

    def _list_parameter_faults(self) -> Iterator[str]:
        aircraft, site = self._connection.aircraft, self._site
        altitude = site.origin.altitude if site and site.origin else 0.0
        extent = self._compute_extent()
        if extent and extent.floor < _MIN_FLOOR_HEIGHT:
            limit = f"{_MIN_FLOOR_HEIGHT:g} m"
            yield f"the floor is under {limit} above home; check the site's altitude"
        context = RuleContext(
            aircraft,
            extent,
            aircraft.speed / compute_airspeed_ratio(altitude),
            mavlink_fence.has_inclusion_zone(self.fence_reader.items or ()),
            lambda name: self._read_parameter(name) or 0.0,
        )
        for name, accepts, suggested_value, purpose, optional in list_rules(context):
            value = self._read_parameter(name, optional)
            if value is not None and not accepts(value):
                yield f"{name} is {value:g}: set it to {suggested_value:g}, {purpose}"

    def _read_parameter(self, name: str, optional: bool = False) -> float | None:
        value = self._parameters.get_value(name)
        is_absent = optional and self._parameters.is_absent(name)
        if value is None and not is_absent and name not in self._missing_names:
            self._missing_names.append(name)
        return value

    def _compute_extent(self) -> SiteExtent | None:
        if not (self._site and (origin := self._site.origin) and self._site.fence.heights):
            return None
        position, height = (0.0, 0.0), 0.0  # the site's origin, until the autopilot has a home
        if home := self._connection.latest.get("HOME_POSITION"):
            position = origin.locate(home.latitude / 1e7, home.longitude / 1e7)
            height = home.altitude / 1000 - origin.altitude
        radius = max(math.dist(position, corner) for corner in self._site.fence.corners)
        floor, ceiling = self._site.fence.heights
        return SiteExtent(radius, floor - height, ceiling - height)

    def _list_fence_faults(self) -> Iterator[str]:
        connection, items = self._connection, self.fence_reader.items
        status, bit = (
            connection.latest.get("SYS_STATUS"),
            connection.dialect.MAV_SYS_STATUS_GEOFENCE,
        )
        is_off = status and not status.onboard_control_sensors_enabled & bit
        if (
            connection.spec.firmware.needs_fence_activation
            and is_off
            and self._read_parameter("FENCE_ACTION")
        ):
            value = self._read_parameter("FENCE_ENABLE")
            steps = "set it to 0 and then to 1" if value else "set it to 1"
            yield f"its own fence is off, and FENCE_ENABLE is {value or 0:g}: {steps}"
        if items is None:
            self._missing_names.append("its fence")
        elif self._site and items != self._compared_items:
            self._compared_items = items
            self._crossing = mavlink_fence.find_crossing(items, self._site)
        if self._crossing:
            x, y = self._crossing
            yield (
                f"its uploaded fence crosses the site at x={x:.0f}, y={y:.0f}: "
                "upload one that encloses the site, or use its file as the site's fence"
            )
