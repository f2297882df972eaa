"""Each Gazebo vehicle's inner loop and senses."""

import math
from types import SimpleNamespace
from typing import cast, override

import numpy as np

from mavevo.control import guidance, readings
from mavevo.control.attitude_loop import AttitudeLoop, Gains
from mavevo.control.cube_finder import CubeMemory, find_cubes, red_pixels
from mavevo.control.frames import Attitude, Motion, clamp
from mavevo.control.guidance import Guidance, Telemetry
from mavevo.control.readings import Odometry, Scan
from mavevo.fence import Point
from mavevo.simulation.physics import Scene, Sensed
from mavevo.vehicles.fit import GRAVITY
from mavevo.vehicles.profile import Aircraft, Robot
from mavevo_gazebo import layout
from mavevo_gazebo.port import Port

_TRIM_SECONDS, _MOST_TRIM = 3.0, 0.5
_WING_MASS, _SURFACE_TRAVEL = 2.0, 0.4
_WING_GAINS = Gains(roll=1.5, roll_rate=0.0, pitch=3.0, pitch_rate=0.3, yaw_rate=0.0)


class Ideal:
    """A driver lasts for one episode. `sense` comes before each `command`."""

    launched = False  # whether it begins at its speed

    def __init__(self, port: Port, scene: Scene, name: str) -> None:
        self._port, self._scene, self._name = port, scene, name

    def sense(self, time: float) -> Sensed:
        position, orientation, linear, angular = self._port.state(self._name)
        return Sensed(Odometry(0, "", (*position,), (*orientation,), (*linear,), (*angular,)))

    def command(self, motion: Motion | None) -> None:
        forward, angular = motion or Motion()
        self._port.send_twist(f"/{self._name}/twist", (forward, 0.0, 0.0), angular)


class _Guided(Ideal):
    launched = True

    def __init__(self, port: Port, scene: Scene, name: str) -> None:
        super().__init__(port, scene, name)
        self._aircraft, self._guide = cast(Aircraft, scene.vehicle), cast(Guidance, None)

    @override
    def sense(self, time: float) -> Sensed:
        true = super().sense(time).odometry
        self._attitude = turned = Attitude(true.orientation)
        velocity, roll = turned.to_world(*true.linear), math.atan2(turned.left[2], turned.up[2])
        airspeed = math.dist(velocity, self._scene.wind)
        self._state = Telemetry(
            true.position, velocity, roll, turned.pitch, turned.yaw, true.angular, airspeed
        )
        self._guide = self._guide or Guidance(self._aircraft, self._state)
        return Sensed(guidance.odometry(self._aircraft, self._state))


class Multicopter(_Guided):
    """Gazebo's controller has no integral term, as an autopilot's has, so this adds one."""

    def __init__(self, port: Port, scene: Scene, name: str) -> None:
        super().__init__(port, scene, name)
        self._trim = [0.0, 0.0]  # along the heading, and upwards

    @override
    def command(self, motion: Motion | None) -> None:
        velocity, turn = self._guide.velocity(motion or Motion(), self._state, self._scene.seconds)
        east, north, up = (a - b for a, b in zip(velocity, self._state.velocity, strict=True))
        cosine, sine = math.cos(self._state.yaw), math.sin(self._state.yaw)
        errors, share = (east * cosine + north * sine, up), self._scene.seconds / _TRIM_SECONDS
        ahead, rising = self._trim = [
            clamp(trim + error * share, _MOST_TRIM)
            for trim, error in zip(self._trim, errors, strict=True)
        ]
        linear = self._attitude.to_body(
            velocity[0] + ahead * cosine, velocity[1] + ahead * sine, velocity[2] + rising
        )
        self._port.send_twist(f"/{self._name}/twist", linear, (0.0, 0.0, turn))


class Wing(_Guided):
    def __init__(self, port: Port, scene: Scene, name: str) -> None:
        super().__init__(port, scene, name)
        self._loop = AttitudeLoop(_WING_GAINS)

    @override
    def command(self, motion: Motion | None) -> None:
        state, seconds = self._state, self._scene.seconds
        posture = self._guide.posture(motion, state, seconds)
        aileron, elevator, _ = self._loop.surfaces(posture, state, seconds)
        drag = _WING_MASS * GRAVITY / layout.LIFT_TO_DRAG
        for control, value in [
            ("aileron", aileron * _SURFACE_TRAVEL),
            ("elevator", elevator * _SURFACE_TRAVEL),
            ("thrust", drag * (posture.thrust / self._aircraft.cruise_throttle) ** 2),
        ]:
            self._port.send_number(f"/{self._name}/{control}", value)


class Rover(Ideal):
    """It finds cubes in its camera's images, as the detector node does."""

    def __init__(self, port: Port, scene: Scene, name: str) -> None:
        super().__init__(port, scene, name)
        self._robot = cast(Robot, scene.vehicle)
        self._sensors, self._memory = layout.RobotSensors(self._robot), CubeMemory(self._robot)
        self._seen_at = -math.inf
        self._cubes: list[Point] = []

    @override
    def sense(self, time: float) -> Sensed:
        odometry, sensors = super().sense(time).odometry, self._sensors
        odometry = odometry._replace(position=(*odometry.position[:2], 0.0))
        # One frame is sure to have been due since then, so the choice does not hang on timing.
        since = time - 1 / sensors.rate - self._scene.seconds / layout.iterations_of(self._scene)
        ranges = np.frombuffer(self._port.frame(f"/{self._name}/scan", since)[1])
        range_min = self._robot.radius / 4
        cleaned = readings.clean_ranges(ranges, range_min, math.inf)
        scan = Scan(0, sensors.first_angle, sensors.increment, cleaned, range_min)
        seen_at, pixels = self._port.frame(f"/{self._name}/image", since)
        if seen_at != self._seen_at:
            size = {"width": sensors.width, "height": sensors.height, "step": 3 * sensors.width}
            red = red_pixels(SimpleNamespace(encoding="rgb8", data=pixels, **size))
            self._cubes = self._memory.update(find_cubes(red, self._robot), odometry, scan, time)
            self._seen_at = seen_at
        return Sensed(odometry, scan, self._cubes)


DRIVERS = {"ideal": Ideal, "multicopter": Multicopter, "wing": Wing, "robot": Rover}
