"""Records a flight on each firmware, and compares the fake autopilot with it.

To renew the fixtures, copy each `NAME.tlog.gz` from pytest's temporary directory to test/captures.
"""

import math
import time
from contextlib import closing

import pytest
from flights import get_link_settings, start_aircraft

from autopilot import AUTOPILOTS
from capture_files import read_capture, write_capture
from capture_replay import assert_matches_capture
from mavevo.control.frames import Attitude, Motion
from mavevo.vehicles.autopilots.handover import Handover, Phase
from mavevo.vehicles.autopilots.mavlink_backend import MavlinkBackend
from mavevo.vehicles.profile import load_vehicle

_SENT_MESSAGES = ("SET_POSITION_TARGET_LOCAL_NED", "SET_ATTITUDE_TARGET")
_RECEIVED_MESSAGES = (
    *("PARAM_VALUE", "GLOBAL_POSITION_INT", "ATTITUDE", "VFR_HUD"),
    *("EKF_STATUS_REPORT", "ESTIMATOR_STATUS"),
)


class RecordedLink:
    def __init__(self, station):
        settings = [f"{key}={value}" for key, value in get_link_settings(station).items()]
        self.vehicle, self.records = load_vehicle(station.name, settings), []
        self.backend = MavlinkBackend(self.vehicle, station.site)
        self.handover, self.message_names = Handover(self.backend), ()
        self.backend.connection.protocol.set_send_callback(self._record)
        self.backend.connection.protocol.set_callback(self._record)

    def close(self):
        self.backend.close()

    def run(self, duration, ticket=0, turn_rate=0.0, pitch_rate=0.0):
        end_time, update_time = time.monotonic() + duration, 0
        while (now := time.monotonic()) < end_time:
            self.handover.poll(now)
            if (odometry := self.handover.status.odometry) and now - update_time > 0.035:
                rates = Attitude(odometry.orientation).body_rates((turn_rate, pitch_rate))
                self.handover.update(ticket, Motion(self.vehicle.speed, rates), now)
                update_time = now
            time.sleep(0.01)

    def _record(self, message):
        if message.get_type() in self.message_names:
            self.records.append((time.monotonic(), bytes(message.get_msgbuf())))


@pytest.mark.parametrize("name", AUTOPILOTS)
def test_fake_autopilot_matches_firmware(tmp_path, name):
    with start_aircraft(tmp_path, name) as station, closing(RecordedLink(station)) as link:
        link.message_names = ("PARAM_VALUE",)
        while not link.backend.setup.is_complete:
            link.run(1)
        station.prepare()
        link.run(2)  # for the parameters that only the bundled values make relevant
        link.message_names = ()
        station.take_off()
        link.run(5)
        link.run(6, ticket=1)
        link.message_names = (*_SENT_MESSAGES, *_RECEIVED_MESSAGES[1:])
        rate = math.radians(link.vehicle.turn_rate)
        ramp_time = link.vehicle.max_pitch / link.vehicle.turn_rate
        for duration, turn, pitch in [
            *[(1, 0, 0), (3, 1, 0), (3, -1, 0), (2, 0, 0)],
            *[(ramp_time, 0, 1), (3, 0, 0), (2 * ramp_time, 0, -1), (3, 0, 0), (ramp_time, 0, 1)],
        ]:
            link.run(duration, 1, turn * rate, pitch * rate)
        assert link.handover.phase is Phase.COMMANDING
        link.message_names = _RECEIVED_MESSAGES[-2:]
        station.set_gps_glitch(True)
        link.run(2, ticket=1)
        assert station.mode not in ("GUIDED", "OFFBOARD")
    write_capture(tmp_path / f"{name}.tlog.gz", link.records)
    assert_matches_capture(name, read_capture(name, tmp_path))
