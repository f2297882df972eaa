"""Renders one of the README's pictures in Gazebo: `flight` or `arena`."""

import math
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import image

from mavevo.control.setup import choose_controller
from mavevo.simulation.episodes import make_world
from mavevo.simulation.physics import Pose
from mavevo.vehicles.profile import load_vehicle
from mavevo_gazebo import in_process
from mavevo_gazebo.sdf import world_text

WIDTH, HEIGHT = 1280, 720
SENSORS = '<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors"/>'
CAMERA = f"""<model name="viewer"><static>true</static><pose>{{}}</pose><link name="eye">
<sensor name="eye" type="camera"><topic>/picture</topic><update_rate>100</update_rate><camera>
<horizontal_fov>1.05</horizontal_fov><clip><near>0.2</near><far>20000</far></clip>
<image><width>{WIDTH}</width><height>{HEIGHT}</height></image></camera></sensor></link></model>"""


def render(name: str) -> np.ndarray:
    flight = name == "flight"
    vehicle = load_vehicle("arduplane" if flight else "ideal-robot")
    task, changes = ("rendezvous", []) if flight else ("", ["robots=3"])
    world = make_world(vehicle, choose_controller(vehicle, "", task, changes), None)
    world.begin(1, 0)
    poses, things, eye = world.poses(), world.things(), (-2.0, -1.4, 6.6, 0, 0.76, 0.73)
    if flight:
        places = (3.4, -0.9, -1.2), (7, 2.6, -1.1), (13, -4, -1.5), (24, 3, -2)
        poses = [Pose((150 + x, 500 + y, 110 + z), 0.55 - 0.03 * x) for x, y, z in places]
        things, eye = [(620, 560, 95)], (150, 500, 110, 0, math.radians(11), 0)
    text = world_text(replace(world.scene(), gui=True, seconds=0.002), poses, things)
    extra = SENSORS * flight + CAMERA.format(" ".join(map(str, eye)))
    port = in_process.start(text.replace("</world>", f"{extra}</world>"))
    port.watch_image("/picture")
    port.step(1)
    time.sleep(1)
    port.step(20)
    return np.frombuffer(port.frame("/picture", 0.02)[1], np.uint8).reshape(HEIGHT, WIDTH, 3)


if __name__ == "__main__":
    name = sys.argv[1]
    path = Path(__file__).parent.parent / f"docs/pictures/{name}.jpg"
    image.imsave(path, render(name), pil_kwargs={"quality": 88})
