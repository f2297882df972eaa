"""The simulator `gazebo`: a server in this process, in lock-step."""

import os
import uuid

from mavevo.settings import Triple
from mavevo.simulation.physics import Physics, Pose, Scene
from mavevo_gazebo import _gz, layout
from mavevo_gazebo.physics import GazeboPhysics
from mavevo_gazebo.port import Port
from mavevo_gazebo.sdf import world_text

_PARTITION = f"mavevo_{uuid.uuid4().hex}"


def start(sdf: str, partition: str | None = None) -> Port:
    """On loopback, and by default where no other process can find it."""
    os.environ.update(GZ_IP="127.0.0.1", GZ_PARTITION=partition or _PARTITION)
    os.environ.setdefault("LP_NUM_THREADS", "0")  # Mesa's threads only slow such small images
    return _gz.World(sdf)


def open_scene(scene: Scene) -> Physics:
    def connect(poses: list[Pose], things: list[Triple]) -> Port:
        # A launch that opens the GUI has chosen a partition for the two to share.
        shared = os.environ.get("GZ_PARTITION") if scene.gui else None
        world = start(world_text(scene, poses, things), shared)
        for name in layout.names_of(scene):
            world.state(name)  # Gazebo keeps velocities only once they have been asked for
        return world

    return GazeboPhysics(scene, connect)
