"""The life of a node's process: its network, parameters, signals and exit status."""

import gc
import inspect
import os
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any, Protocol

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from mavevo.errors import EXPECTED, exit_status
from mavevo.settings import Place, check
from mavevo_ros.kill_timer import KillTimer
from mavevo_ros.network import configure_network, verify_sockets
from mavevo_ros.parameter_checks import check_parameter_names, check_parameter_sources
from mavevo_ros.topics import is_simulated

# These nodes stand between the controller and a real vehicle. The launch restarts them.
_COMMAND_PATH_NODES = ("watchdog", "mavlink")
_FREEZE_TIMEOUT_SECONDS = 1


class Role(Protocol):
    """What a node does. The node NAME is the class Name in the module `mavevo_ros.NAME`."""

    exit_status: int | None  # set to end the process

    def stop(self) -> None:
        """Asks it to set `exit_status` soon. May be called many times."""


def parameter[T: (str, bool, int, float)](
    node: Node, name: str, default: T, description: str, *, read_only: bool = True, **schema: float
) -> T:
    """Declares a parameter, with JSON Schema keywords; 3 will do for 3.0."""
    descriptor = ParameterDescriptor(
        description=description, read_only=read_only, dynamic_typing=True
    )
    value = node.declare_parameter(name, default, descriptor).value
    kind = {str: "string", bool: "boolean", int: "integer", float: "number"}[type(default)]
    check(value, {"type": kind, **schema}, Place(f"parameter {name}"))
    return type(default)(value)


def wall_timer(node: Node, seconds: float, callback: Callable[[], object]) -> Timer:
    """Keeps firing under `use_sim_time`."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def create_safety_timer(node: Node, seconds: float, callback: Callable[[], object]) -> Timer:
    """Create a timer that runs at the rate of `safety_clock`."""
    if node.get_parameter("use_sim_time").value:
        return node.create_timer(seconds, callback)
    return wall_timer(node, seconds, callback)


def safety_clock(node: Node) -> Callable[[], float]:
    """Seconds that follow `use_sim_time`, but not a correction of the system's clock."""
    if node.get_parameter("use_sim_time").value:
        clock = node.get_clock()
        return lambda: float(clock.now().nanoseconds * 1e-9)
    return time.monotonic


def run_node(name: str) -> int:
    signals: list[int] = []
    hangups = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)  # as by nohup
    for number in signal.SIGINT, signal.SIGTERM, *hangups:
        signal.signal(number, lambda received, _: signals.append(received))
    make_role = getattr(import_module(f"mavevo_ros.{name}"), name.title())
    node: Any = None
    try:
        configure_network(os.environ)
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = getattr(make_role, "node_type", Node)(name)
        verify_sockets()
        check_parameter_sources(node, sys.argv)
        owner = parameter(
            node, "owner_pid", 0, "Stop when this parent process is gone; 0 for never"
        )
        role: Role = make_role(node)
        check_parameter_names(node)
    except EXPECTED as error:
        print(f"mavevo {name}: {error}", file=sys.stderr)
        if node:  # one that just vanishes can hold up the other nodes' transport
            node.destroy_node()
            rclpy.shutdown()
        return exit_status(error)

    # rclpy's first log call would index every module's source file, and delay the first command.
    inspect.getframeinfo(sys._getframe())
    gc.freeze()  # a collection that walks all that was imported would delay a command
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    kill_timer = None
    if name in _COMMAND_PATH_NODES and not is_simulated(node):
        kill_timer = KillTimer(_FREEZE_TIMEOUT_SECONDS)
        for number in signal.SIGTSTP, signal.SIGTTOU:  # Ctrl-Z suspends the launch's other nodes
            signal.signal(number, signal.SIG_IGN)
    while role.exit_status is None:
        if kill_timer:
            kill_timer.restart()
        try:
            executor.spin_once(timeout_sec=0.1)
        except EXPECTED as error:
            if not signals:  # Ctrl-C reaches the node's own children too
                print(f"mavevo {name}: {error}", file=sys.stderr)
                role.exit_status = exit_status(error)
        if role.exit_status is None and (signals or owner not in (0, os.getppid())):
            role.stop()
    if kill_timer:
        kill_timer.close()
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    return role.exit_status
