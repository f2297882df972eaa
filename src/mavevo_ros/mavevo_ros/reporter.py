"""What a controller tells the world: its state, its events and each of its steps."""

import json

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from mavevo_msgs.msg import Arrival, ControllerStatus, SafetyEvent, Step
from rclpy.node import Node
from std_msgs.msg import String

from mavevo.control.frame_resolver import Resolution
from mavevo.control.pilot import Decision, Objection, Pilot
from mavevo.control.readings import SCAN_AGE
from mavevo.control.setup import Setup
from mavevo_ros import topics

_ROUTINE = ("", "arrival", "stop")


class Reporter:
    def __init__(self, node: Node, setup: Setup) -> None:
        self._node, self._setup = node, setup
        self.genome = ""
        self._status = topics.publisher(node, topics.STATUS)
        self._diagnostics = topics.publisher(node, topics.DIAGNOSTICS)
        self._events = topics.publisher(node, topics.EVENTS)
        self._arrivals = topics.publisher(node, topics.ARRIVAL)
        self._steps = topics.publisher(node, topics.STEPS)
        self._step = Step()
        self._counts = {"steps": 0, "overridden": 0}
        topics.publisher(node, topics.SETUP).publish(String(data=json.dumps(setup.document())))

    def is_recorded(self) -> bool:
        listeners = self._node.get_subscriptions_info_by_topic(self._steps.topic_name)
        return any(listener.node_name == "recorder" for listener in listeners)

    def status(self, state: str, objections: list[Objection]) -> None:
        texts = list(map(str, objections))
        self._status.publish(ControllerStatus(state=state, genome=self.genome, objections=texts))
        if not self._diagnostics.get_subscription_count():
            return
        level = DiagnosticStatus.WARN if objections else DiagnosticStatus.OK
        facts = {"genome": self.genome, "shadow": self._setup.shadow, **self._counts}
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if state == "stopping" else level,
            name=self._node.get_fully_qualified_name(),
            message="; ".join([state, *texts]),
            hardware_id=self._setup.vehicle.name,
            values=[KeyValue(key=key, value=str(value)) for key, value in facts.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(report)

    def event(self, stamp: Time, kind: str, rule: str = "", detail: str = "") -> None:
        self._events.publish(SafetyEvent(stamp=stamp, kind=kind, rule=rule, detail=detail))
        text = ": ".join(filter(None, [kind.replace("_", " "), rule, detail]))
        # A simulator engages at every episode, and is often a moment too early.
        if rule not in _ROUTINE and not (self._setup.simulated and kind == "refused"):
            self._node.get_logger().warning(text)
        elif not self._setup.simulated:
            self._node.get_logger().info(text)

    def arrival(self, stamp: Time, frame: str, distance: float, inside: bool) -> None:
        arrival = Arrival(distance=distance, inside=inside)
        arrival.header.stamp, arrival.header.frame_id = stamp, frame
        self._arrivals.publish(arrival)

    def step(self, stamp: Time, pilot: Pilot, resolution: Resolution, decision: Decision) -> None:
        self._counts["steps"] += 1
        self._counts["overridden"] += bool(decision.overrides)
        if not self._steps.get_subscription_count():
            return
        step, (readings, transforms, _) = self._step, resolution
        step.transformed_topics = list(transforms)
        step.transforms = list(map(topics.create_transform_message, transforms.values()))
        step.stamp, step.genome, step.overrides = stamp, self.genome, decision.overrides
        step.sensor_stamps = [readings[topic].stamp for topic in pilot.topics]
        step.scan_age = readings.get(SCAN_AGE, 0.0)
        if "goal" in readings:
            topics.fill(step.goal, readings["goal"].position)
        step.inputs, step.memory, step.outputs = decision.inputs, decision.memory, decision.outputs
        topics.fill_twist(step.requested, decision.requested)
        topics.fill_twist(step.command, decision.command)
        self._steps.publish(step)
