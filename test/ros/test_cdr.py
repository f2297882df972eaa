import pytest
from hypothesis import given
from hypothesis import strategies as st
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan

from mavevo.control import readings
from mavevo_ros import cdr, topics

names = st.text("abcé/_", max_size=20)
triples = st.tuples(*[st.floats(-1e6, 1e6)] * 3)


@given(names, names, st.integers(0, 2**60), triples, triples, triples)
def test_odometry_reads_as_rclpy_has_it(frame, child, stamp, position, linear, angular):
    reading = readings.Odometry(stamp, frame, position, (0.1, 0.3, -0.5, 0.8), linear, angular)
    message = topics.odometry_message(reading, topics.as_stamp(stamp))
    message.header.frame_id, message.child_frame_id = frame, child
    assert readings.odometry(cdr.odometry(serialize_message(message))) == reading


@given(names, st.lists(st.floats(0.25, 8, width=32), min_size=1, max_size=9))
def test_a_scan_reads_as_rclpy_has_it(frame, ranges):
    limits = {"angle_min": -1.0, "angle_increment": 0.125, "range_min": 0.25, "range_max": 6.0}
    message = LaserScan(ranges=ranges, intensities=[1.0], angle_max=2.0, scan_time=3.0, **limits)
    message.header.frame_id, message.header.stamp.sec = frame, 7
    found, expected = readings.scan(cdr.scan(serialize_message(message))), readings.scan(message)
    assert found._replace(ranges=list(found.ranges)) == expected._replace(
        ranges=list(expected.ranges)
    )


@pytest.mark.parametrize(("topic", "message"), [("odom", Odometry()), ("scan", LaserScan())])
def test_bytes_that_are_cut_short_are_refused(topic, message):
    for size in range(50):
        with pytest.raises(ValueError, match=r"CDR|cut short"):
            cdr.DECODERS[topic](serialize_message(message)[:size])
