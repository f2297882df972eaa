"""Decides whether a vehicle has reached its safe state after a hand-over."""

import math
import time
from collections.abc import Callable

from mavevo.control.senses import Senses
from mavevo.control.setup import Setup
from mavevo.vehicles.profile import Aircraft
from mavevo_ros.downlink import Downlink

CONFIRM_SECONDS = 2.0
_AT_REST = 0.1  # of the vehicle's speed and turn rate


class StopMonitor:
    """`now` is the clock of `senses`."""

    def __init__(
        self, setup: Setup, downlink: Downlink, senses: Senses, now: Callable[[], float]
    ) -> None:
        self._setup, self._downlink, self._senses, self._now = setup, downlink, senses, now
        self._stopped_at = 0.0

    def start(self) -> None:
        self._stopped_at = time.monotonic()

    def has_timed_out(self) -> bool:
        return time.monotonic() - self._stopped_at > CONFIRM_SECONDS

    def is_safe(self) -> bool:
        if self._setup.shadow or self._downlink.is_teleoperated():
            return True
        if self._downlink.has_autopilot:
            return self._downlink.autopilot_has_it()
        senses, vehicle = self._senses, self._setup.vehicle
        if self._setup.simulated and isinstance(vehicle, Aircraft) and vehicle.airframe == "wing":
            return True  # it circles, and has no autopilot to say so
        odometry = senses.readings["odom"]
        return (
            self._now() - senses.arrivals["odom"] < time.monotonic() - self._stopped_at
            and math.hypot(*odometry.linear) < _AT_REST * vehicle.speed
            and math.hypot(*odometry.angular) < _AT_REST * math.radians(vehicle.turn_rate)
        )
