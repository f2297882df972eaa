"""A vehicle's newest readings, and whether they can be trusted."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from mavevo.control.lidar import check_scan
from mavevo.control.pilot import Objection
from mavevo.control.readings import READERS, SCAN_AGE, Odometry, Readings, Scan
from mavevo.vehicles.profile import Robot, Vehicle

MAX_DELAY = 1.0  # seconds between a message's stamp and this machine's clock
MOVING_GOAL_TIMEOUT = 2.0
_DOCK_ADVICE = ", and this robot turns its lidar and camera off while it is docked: undock it"


class Senses:
    """Times are seconds on a clock that never jumps. Topics with `decoders` come as bytes."""

    def __init__(
        self,
        vehicle: Vehicle,
        topics: tuple[str, ...],
        goal_moves: bool,
        decoders: Mapping[str, Callable[[bytes], Any]],
    ) -> None:
        self._vehicle, self._decoders = vehicle, decoders
        self._timeouts = dict.fromkeys(topics, vehicle.sensor_timeout)
        if "goal" in topics:
            self._timeouts["goal"] = MOVING_GOAL_TIMEOUT if goal_moves else math.inf
        self._robot = robot = vehicle if isinstance(vehicle, Robot) else None
        if robot and "scan" in topics:
            self._timeouts["scan"] += robot.scan_grace_period
        # For each topic that another clock stamps: how far that clock is behind this machine's.
        self._clock_offsets = {"odom": 0.0} if robot and robot.separate_odom_clock else {}
        self.readings: Readings = {}
        self.faults: dict[str, Objection] = {}  # each stands until the topic's next good message
        self.arrivals: dict[str, float] = {}

    def take(
        self, topic: str, message: Any, now: float, clock: float | None, engaged: bool
    ) -> bool:
        """Whether the message is new and good. Its stamp is compared with `clock`, if given."""
        try:
            decode = self._decoders.get(topic)
            reading = READERS[topic](decode(message) if decode else message)
            if self._robot and isinstance(reading, Scan):
                check_scan(reading, self._robot)
        except ValueError as error:
            self.faults[topic] = Objection("invalid", f"{topic} {error}")
            return False
        before, stamp = self.readings.get(topic), reading.stamp
        if stamp and topic != "goal":
            if before and stamp == before.stamp:
                return False  # a frozen driver repeats itself
            if clock is not None and (detail := self._check_delay(topic, clock, stamp, engaged)):
                self.faults[topic] = Objection("stale", detail)
                return False
        jumped = 0.0
        if engaged and before and isinstance(reading, Odometry):
            jumped = self._jump(before, reading, now - self.arrivals[topic])
        self.readings[topic], self.arrivals[topic] = reading, now
        if jumped:
            self.faults[topic] = Objection("jump", f"the position jumped by {jumped:.1f} m")
            return False
        self.faults.pop(topic, None)
        return True

    def objections(self, now: float | None) -> list[Objection]:
        """Nothing goes stale without `now`."""
        found = list(self.faults.values())
        for topic, timeout in self._timeouts.items():
            if topic in self.faults:
                continue
            if topic not in self.readings:
                detail = f"nothing has come on {topic}"
            elif now is not None and now - self.arrivals[topic] > timeout:
                detail = f"{topic} has been silent for over {timeout:g} s"
            else:
                continue
            if topic == "scan" and self._may_be_docked():
                detail += _DOCK_ADVICE
            found.append(Objection("stale", detail))
        return found

    def get_readings(self, now: float | None) -> Readings:
        """Return the readings for a step at `now`. The scan has no age without `now`."""
        if now is None or "scan" not in self.arrivals:
            return self.readings
        return self.readings | {SCAN_AGE: now - self.arrivals["scan"]}

    def is_scan_overdue(self, now: float) -> bool:
        """Return whether the scan is older than `sensor_timeout`, so the robot must be at rest."""
        return now - self.arrivals.get("scan", now) >= self._vehicle.sensor_timeout

    def compute_expiry_time(self, now: float) -> float:
        """Return the time at which the scan becomes overdue, or the first reading stale."""
        times = [arrival + self._timeouts[topic] for topic, arrival in self.arrivals.items()]
        if "scan" in self.arrivals and not self.is_scan_overdue(now):
            times.append(self.arrivals["scan"] + self._vehicle.sensor_timeout)
        return min(times)

    def _may_be_docked(self) -> bool:
        """Return whether odometry came after the last scan, on a robot whose dock stops scans."""
        odometry_time, scan_time = (self.arrivals.get(t, -math.inf) for t in ("odom", "scan"))
        has_outlasted_scan = odometry_time > scan_time + self._vehicle.sensor_timeout / 2
        return bool(self._robot and self._robot.dock_stops_lidar and has_outlasted_scan)

    def _check_delay(self, topic: str, clock: float, stamp: int, engaged: bool) -> str | None:
        """Return why `stamp` is too far from `clock`, if it is.

        A separate clock may have any offset, but must keep the one that it had at engagement.
        """
        delay = clock - stamp * 1e-9
        if not engaged and topic in self._clock_offsets:
            self._clock_offsets[topic] = delay
        delay -= self._clock_offsets.get(topic, 0.0)
        if abs(delay) <= MAX_DELAY:
            return None
        if topic in self._clock_offsets:
            return f"the delay of {topic}'s stamps has changed by {delay:.1f} s since engagement"
        return f"{topic} is stamped {delay:.1f} s before this machine's clock"

    def _jump(self, before: Odometry, after: Odometry, waited: float) -> float:
        seconds = max(waited, (after.stamp - before.stamp) * 1e-9)
        moved = math.dist(before.position, after.position)
        explained = 1.5 * self._vehicle.ground_speed * seconds + self._vehicle.max_jump
        return moved if moved > explained else 0.0


class Pacer:
    """Keeps steps at their average rate, whether sensors come faster or slower."""

    def __init__(self, period: float, now: float) -> None:
        self._period, self._next = period, now

    def due(self, now: float, early: bool = False) -> bool:
        """A fresh reading may take its step up to half a period `early`."""
        if now + early * self._period / 2 < self._next:
            return False
        self._next = max(self._next + self._period, now - self._period)
        return True
