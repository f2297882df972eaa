"""The control benchmarks of docs/performance.md, as Markdown. Run on an idle machine."""

import argparse
import gc
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import rclpy
from ament_index_python import get_package_prefix
from geometry_msgs.msg import Pose, PoseArray, PoseStamped, TwistStamped
from mavevo_msgs.msg import Command
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from mavevo_ros import topics
from mavevo_ros.network import configure_network
from timing import row, table

PERIOD = 0.02
# Profiles whose step is PERIOD.
AIRCRAFT = {"vehicle": "ideal-aircraft", "vehicle_set": "speed=50 turn_rate=150"}
ROBOT = {"vehicle": "ideal-robot", "vehicle_set": "speed=0.78125 turn_rate=300"}


@contextmanager
def running(line: list[str]) -> Iterator[subprocess.Popen]:
    process = subprocess.Popen(line, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):  # the wheels' Fast DDS can hang as it ends
            process.wait(5)
        process.kill()


def node_line(name: str, namespace: str, parameters: dict[str, object]) -> list[str]:
    program = Path(get_package_prefix("mavevo_ros"), "lib/mavevo_ros", name)
    values = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return [str(program), "--ros-args", "-r", f"__ns:={namespace}", *values]


def sensors(trigger: str) -> dict[str, object]:
    """A vehicle in the open. The message that sets off a step comes last."""
    odometry, goal = Odometry(header=Header(frame_id="map")), PoseStamped()
    if trigger == "odom":
        topics.fill(odometry.pose.pose.position, (100.0, 100.0, 150.0))
        topics.fill(goal.pose.position, (300.0, 500.0, 170.0))
        return {"goal": goal, "odom": odometry}
    topics.fill(odometry.pose.pose.position, (4.0, 4.0, 0.0))
    cubes = PoseArray(poses=[Pose() for _ in range(3)])
    for number, pose in enumerate(cubes.poses):
        topics.fill(pose.position, (1.0 + number, number - 1.0, 0.0))
    ranges = np.linspace(0.5, 3, 360).tolist()
    scan = LaserScan(angle_increment=np.pi / 180, range_max=3.5, ranges=ranges)
    return {"odom": odometry, "cubes": cubes, "scan": scan}


class Rig:
    """Plays a vehicle. It sends and takes bytes, so that it adds little to what it times."""

    def __init__(self, name: str, trigger: str, hops: dict[str, type]) -> None:
        self.node = rclpy.create_node("rig", namespace=f"/sim/bench_{os.getpid()}_{name}")
        self.namespace, self.hops = self.node.get_namespace(), hops
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._messages = sensors(trigger)
        self._outputs = {
            t: self.node.create_publisher(type(m), t, 10) for t, m in self._messages.items()
        }
        self._heard: dict[str, float] = {}
        for topic, kind in hops.items():
            self.node.create_subscription(kind, topic, self._listener(topic), 10, raw=True)

    def _listener(self, topic: str):
        return lambda _: self._heard.setdefault(topic, time.perf_counter())

    def send(self, *names: str, stamp: int = 0) -> float:
        for name in names:
            self._messages[name].header.stamp = topics.as_stamp(stamp or time.time_ns())
            data = serialize_message(self._messages[name])
            sent = time.perf_counter()
            self._outputs[name].publish(data)
        return sent

    def answer(self, sent: float, patience: float) -> dict[str, float]:
        while len(self._heard) < len(self.hops) and time.perf_counter() < sent + patience:
            self._executor.spin_once(timeout_sec=patience)
        heard, self._heard = self._heard, {}
        return {topic: heard.get(topic, np.inf) - sent for topic in self.hops}

    def drain(self) -> None:
        self._executor.spin_once(timeout_sec=0)
        while self._heard:
            self._heard = {}
            self._executor.spin_once(timeout_sec=0)

    def engage(self, stamp: int = 0) -> None:
        client, deadline = self.node.create_client(Trigger, "engage"), time.monotonic() + 10
        while time.monotonic() < deadline:
            self.send(*self._messages, stamp=stamp)
            answer = client.call_async(Trigger.Request())
            self._executor.spin_until_future_complete(answer, timeout_sec=0.1)
            if answer.done() and answer.result().success:
                self.node.destroy_client(client)
                return
        raise RuntimeError(f"the controller did not engage: {answer.result()}")


def latency(title: str, trigger: str, profile: dict[str, object], samples: int) -> None:
    """The rigs take turns within each period, so that all meet the same machine."""
    echo = [sys.executable, str(Path(__file__).with_name("echo.py"))]
    lone = Rig(f"{trigger}_lone", trigger, {"command": TwistStamped})
    chain = Rig(f"{trigger}_chain", trigger, {"command": TwistStamped, "cmd_vel": TwistStamped})
    ours = Rig(f"{trigger}_ours", trigger, {"command": Command, "cmd_vel": TwistStamped})
    lines = [
        [*echo, lone.namespace, trigger, "command"],
        [*echo, chain.namespace, trigger, "command"],
        [*echo, chain.namespace, "command", "cmd_vel"],
        *(node_line(name, ours.namespace, profile) for name in ("controller", "watchdog")),
    ]
    times: dict[Rig, list[dict[str, float]]] = {lone: [], chain: [], ours: []}
    others = list(sensors(trigger))[:-1]
    with ExitStack() as stack:
        for line in lines:
            stack.enter_context(running(line))
        time.sleep(4)
        ours.engage()
        gc.disable()
        due = time.perf_counter()
        for _ in range(samples + 100):
            for rig in ours, None, lone, chain:
                time.sleep(max(0, due - time.perf_counter()))
                due += PERIOD / 4
                if rig is None:
                    ours.send(*others)
                    continue
                rig.drain()
                times[rig].append(rig.answer(rig.send(trigger), PERIOD))
        gc.enable()

    def quantiles(rig: Rig, topic: str) -> np.ndarray:
        return 1e6 * np.quantile(
            [found[topic] for found in times[rig][100:]], [0.5, 0.99], method="higher"
        )

    table(title, "path", "p50, µs", "p99, µs", "p50 ratio", "p99 ratio")
    one, two = quantiles(lone, "command"), quantiles(chain, "cmd_vel")
    first = quantiles(chain, "command")  # like the controller, it wakes two listeners
    for name, found, base in [
        ("one echo node", one, one),
        ("controller, against one echo", quantiles(ours, "command"), one),
        ("controller and watchdog, against one echo", quantiles(ours, "cmd_vel"), one),
        ("controller, against the first of two echoes", quantiles(ours, "command"), first),
        ("two echo nodes in a chain", two, two),
        ("controller and watchdog, against two", quantiles(ours, "cmd_vel"), two),
    ]:
        row(name, *(f"{value:.0f}" for value in found), *(f"{r:.2f}" for r in found / base))


def memory(steps: int) -> None:
    rig = Rig("memory", "odom", {"cmd_vel": TwistStamped})
    lines = [
        node_line(n, rig.namespace, AIRCRAFT | {"lockstep": True})
        for n in ("controller", "watchdog")
    ]
    table("Resident memory, in lock-step", "steps", "controller, MB", "watchdog, MB")
    with running(lines[0]) as controller, running(lines[1]) as watchdog:
        rig.engage(stamp=1)
        time.sleep(1)
        rig.drain()
        for step in range(1, steps + 1):
            if rig.answer(rig.send("goal", "odom", stamp=step + 1), 5)["cmd_vel"] == np.inf:
                raise RuntimeError(f"step {step} was not answered")
            if step in (steps // 100, steps // 10, steps // 2, steps):
                pages = (
                    Path(f"/proc/{p.pid}/statm").read_text().split()[1]
                    for p in (controller, watchdog)
                )
                row(
                    f"{step:,}", *(f"{int(n) * os.sysconf('SC_PAGESIZE') / 1e6:.1f}" for n in pages)
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=3000, help="of each latency")
    parser.add_argument("--steps", type=int, default=1_000_000, help="to watch memory over")
    options = parser.parse_args()
    configure_network(os.environ)
    rclpy.init()
    if options.samples:
        latency("Latency, aircraft", "odom", AIRCRAFT, options.samples)
        latency("Latency, forager", "scan", ROBOT, options.samples)
    if options.steps:
        memory(options.steps)
