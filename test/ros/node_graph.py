"""Starts node processes for a test, and ends them."""

import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from support import wait_until


class Graph:
    """Real node processes in a namespace of their own, and a node to watch them from."""

    def __init__(self, folder, parent="", namespace=None):
        self.folder, self.processes = folder, []
        self.namespace = namespace or f"{parent}/test_{uuid.uuid4().hex}"
        self.context = rclpy.Context()
        rclpy.init(context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("watcher", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)

    def start(self, executable, prefix=(), remap=None, **parameters):
        program = Path(get_package_prefix("mavevo_ros"), "lib/mavevo_ros", executable)
        line = [*prefix, program, "--ros-args"]
        for name, value in {"__ns": self.namespace, **(remap or {})}.items():
            line += ["-r", f"{name}:={value}"]
        for name, value in ({"owner_pid": os.getpid()} | parameters).items():
            line += ["-p", f"{name}:={value}"]
        return self.spawn(line)

    def spawn(self, line, **options):
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(line, stdout=file, stderr=file, process_group=0, **options)
        process.log = log.read_text
        self.processes.append(process)
        return process

    def start_bystanders(self):
        """Subscribe to the vehicle's topics from processes that are frozen and killed in turn."""
        script = Path(__file__).with_name("bystander.py")
        return self.spawn([sys.executable, script, self.namespace, self.folder])

    def spin_until(self, condition, seconds=60):
        def spun():
            self.executor.spin_once(timeout_sec=0.02)
            return condition()

        return wait_until(spun, seconds, pause=0)

    def spin_for(self, seconds):
        end = time.monotonic() + seconds
        self.spin_until(lambda: time.monotonic() > end)

    def result(self, future):
        self.spin_until(future.done)
        return future.result()

    def close(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGCONT)
                os.killpg(process.pid, signal.SIGINT)
        for process in self.processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            print(process.log())
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()
