"""Quality of service, by the role of a topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# A missed one is replaced within a moment, and a dead reader must never hold up its writer.
HEARTBEAT = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
# Commands and sensors as they are sent; a subscriber of either reliability can hear them.
STREAM = QoSProfile(depth=10)
# Only the newest counts, and publishers of either reliability are heard.
SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE_SENSOR = QoSProfile(depth=1)
# Every one counts.
RECORD = QoSProfile(depth=1000)
LOSSY_RECORD = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
# A late subscriber still gets the newest state.
LATEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A late subscriber still gets the recent events.
EVENTS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
