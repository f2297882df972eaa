"""Usage: bystander.py NAMESPACE DIRECTORY

Repeatedly start a ROS process that subscribes to a vehicle's topics, freeze it, and kill it. Like a
stock node, it offers shared memory. Its sockets stay on loopback.
"""

import os
import random
import signal
import sys
import time
import warnings
from pathlib import Path

import rclpy

from mavevo_ros import topics

SHARED_MEMORY = "<transport_id>memory</transport_id>"
TOPICS = (topics.COMMAND, topics.WATCHDOG, topics.STATUS, topics.STEPS, topics.cmd_vel(True))


def enable_shared_memory(directory):
    (variable,) = (name for name in os.environ if name.endswith("_DEFAULT_PROFILES_FILE"))
    descriptor = f"<transport_descriptor>{SHARED_MEMORY}<type>SHM</type></transport_descriptor>"
    profile = Path(os.environ[variable]).read_text()
    profile = profile.replace("<transport_descriptors>", f"<transport_descriptors>{descriptor}")
    profile = profile.replace("<userTransports>", f"<userTransports>{SHARED_MEMORY}")
    (path := directory / "bystander.xml").write_text(profile)
    os.environ[variable] = str(path)


def run_subscriber(namespace, ready_descriptor):
    rclpy.init(args=[])
    node = rclpy.create_node(f"_bystander_{os.getpid()}", namespace=namespace)
    for name, message_type, qos in TOPICS:
        node.create_subscription(message_type, name, lambda _: None, qos, raw=True)
    os.write(ready_descriptor, b".")
    rclpy.spin(node)


def freeze_and_kill_subscribers(namespace):
    durations, (reader, writer) = random.Random(namespace), os.pipe()
    parent_pid = os.getppid()
    while os.getppid() == parent_pid:
        # A process that is killed while it creates a port's segment blocks all later users of it.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        if (pid := os.fork()) == 0:
            try:
                run_subscriber(namespace, writer)
            finally:
                os._exit(0)
        segments = []
        try:
            os.read(reader, 1)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
            time.sleep(durations.uniform(0.3, 0.8))
            os.kill(pid, signal.SIGSTOP)
            mappings = Path(f"/proc/{pid}/maps").read_text().split()
            segments = [Path(name) for name in mappings if name.startswith("/dev/shm/fast")]
            time.sleep(durations.uniform(0.1, 1.5))
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            for path in segments:  # a killed process leaves its data segment behind
                if "port" not in path.name:
                    path.unlink(missing_ok=True)
                    path.with_name(f"{path.name}_el").unlink(missing_ok=True)
        print("killed", flush=True)


if __name__ == "__main__":
    # Importing rclpy starts idle threads, but no DDS participant exists before the fork.
    warnings.filterwarnings("ignore", message=".*use of fork", category=DeprecationWarning)
    signal.signal(signal.SIGINT, lambda *_: sys.exit())
    enable_shared_memory(Path(sys.argv[2]))
    freeze_and_kill_subscribers(sys.argv[1])
