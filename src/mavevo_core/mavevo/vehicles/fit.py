"""How a task, in the papers' units, maps onto a vehicle."""

import math
from dataclasses import replace
from typing import NamedTuple, cast

from mavevo import bundled
from mavevo.controller import Controller
from mavevo.documents import Document
from mavevo.flight.controller import FlightController
from mavevo.flight.guard import height_margin, wall_margin
from mavevo.flight.tasks import MAX_DELAY, FlightTask
from mavevo.forage.task import Forage
from mavevo.settings import Place
from mavevo.task import Task
from mavevo.vehicles.profile import Aircraft, Robot, Vehicle, load_vehicle

GRAVITY = 9.81
_TELLING = {"lag", "wind", "max_pitch", "cone_width", "contact"}  # enough to tell profiles apart
_ROOM = 800, 120  # the width and height that the network has to itself while it is evolved


class Scale(NamedTuple):
    metres: float  # in a unit
    seconds: float  # in a step


def scale(vehicle: Vehicle, task: Task) -> Scale:
    """An aircraft matches the task's turn radius, and a robot the size of the task's robot."""
    place = Place(vehicle.name)
    if vehicle.family != task.family:
        raise place.error(f"this {vehicle.kind} cannot do {task.name}")
    if isinstance(task, FlightTask):
        if task.max_turn == 0:
            raise place.error("cannot fly a task whose max_turn is 0")
        seconds = task.max_turn / vehicle.turn_rate
        return Scale(vehicle.speed * seconds / task.speed, seconds)
    task = cast(Forage, task)
    metres = cast(Robot, vehicle).radius / task.robot_radius
    turning = task.turn_rate / math.radians(vehicle.turn_rate)
    return Scale(metres, max(2 * task.speed * metres / vehicle.speed, turning))


def dynamics(vehicle: Aircraft, task: FlightTask) -> Document:
    """The task's settings that describe this aircraft."""
    metres, seconds = scale(vehicle, task)
    fastest_turn = GRAVITY * math.tan(math.radians(vehicle.max_bank)) / vehicle.speed
    banked = math.degrees(fastest_turn) / vehicle.turn_rate if vehicle.airframe == "wing" else 1
    if vehicle.delay / seconds > MAX_DELAY:
        raise Place(vehicle.name, ("delay",)).error(f"must be at most {MAX_DELAY * seconds:.3g}")
    return {
        "delay": round(vehicle.delay / seconds, 3),
        "noise": round(vehicle.noise / metres, 3),
        "heading_noise": vehicle.heading_noise,
        "bank_limit": _share(banked),
        "pitch_limit": 90.0 if vehicle.airframe == "ideal" else vehicle.max_pitch,
        "climb_limit": _share(vehicle.max_climb / vehicle.speed),
        "lag": round(vehicle.lag / seconds, 3),
        "wind": round(vehicle.wind / vehicle.speed, 3),
        "reaction": round(vehicle.sensor_timeout / seconds, 3),
        "max_pitch": vehicle.max_pitch,
        "separation": round(vehicle.separation / metres, 3),
    }


def list_replaced_settings(vehicle: Vehicle, task: Task) -> dict[str, str]:
    """Return the task settings that the profile replaces outside the fast simulator, with why."""
    if not (isinstance(vehicle, Aircraft) and isinstance(task, FlightTask)):
        return {}
    reason = f"outside the fast simulator it comes from the profile {vehicle.name}"
    return dict.fromkeys(dynamics(vehicle, task), reason)


def _share(value: float) -> float:
    return round(min(max(value, 0.01), 1.0), 3)


def preset(vehicle: Vehicle, task: Task) -> Document:
    """The settings that evolve a controller for this vehicle."""
    scale(vehicle, task)
    if isinstance(vehicle, Robot):
        return {"cone_width": min(Forage.cone_width, vehicle.field_of_view / 3), "contact": "stop"}
    settings = dynamics(cast(Aircraft, vehicle), cast(FlightTask, task))
    task = replace(cast(FlightTask, task), **settings)
    (width, height), margin = _ROOM, math.ceil(wall_margin(task))
    settings |= {
        "guarded": True,
        "volume": [width + 2 * margin] * 2 + [height + 2 * math.ceil(height_margin(task))],
        "goal_spread": [0.4 * width, 0.4 * width, height / 3],
        # Each aircraft starts anywhere in its own quarter of the room, facing any way.
        "start_inset": margin + width / 4,
        "start_spread": [width / 5, width / 5, height / 3],
        "heading_spread": 180,
        "pitch_spread": task.max_pitch / 2,
        "distance_scale": width / 2,
        "energy": 3000,
    }
    if task.crew > 1:
        radius = math.ceil(max(task.goal_radius, 3 * task.separation))
        settings |= {"goal_radius": radius, "teammate_range": 2 * radius}
    return settings


def usual_vehicle(task: Task, simulator: str) -> Vehicle:
    """The bundled profile that the task was fitted to, or else the simulator's plainest."""
    if simulator == "jsbsim":
        return load_vehicle("j3cub")
    settings = task.document()
    for vehicle in map(load_vehicle, bundled.vehicles()):
        if vehicle.family == task.family and vehicle.lag:
            fitted = preset(vehicle, task)
            if all(fitted[key] == settings[key] for key in fitted.keys() & _TELLING):
                return vehicle
    return load_vehicle("ideal-aircraft" if task.family == "flight" else "ideal-robot")


def misfit(vehicle: Vehicle, controller: Controller) -> str | None:
    """Why the controller does not count as evolved for this vehicle."""
    task = controller.task
    wanted, has = preset(vehicle, task), task.document()
    if isinstance(controller, FlightController):
        if controller.architecture.axes != 2:
            return "it must command yaw and pitch, and leave roll to the aircraft"
        at_least = ["guarded", "lag", "delay", "wind", *["separation"] * (controller.task.crew > 1)]
        short = [key for key in at_least if has[key] < wanted[key]]
        short += [
            key for key in ("max_pitch", "bank_limit", "climb_limit") if has[key] > wanted[key]
        ]
    else:
        short = ["cone_width"] * (3 * has["cone_width"] > cast(Robot, vehicle).field_of_view + 1e-9)
        short += ["contact"] * (has["contact"] != wanted["contact"])
    faults = [f"{key} {has[key]}, not {wanted[key]}".lower() for key in short]
    return f"it was evolved with {'; '.join(faults)}" if faults else None
