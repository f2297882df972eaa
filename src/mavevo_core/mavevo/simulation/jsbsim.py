"""JSBSim's Piper J-3 Cub, in wind and light turbulence."""

import math

from mavevo.control import guidance
from mavevo.control.attitude_loop import AttitudeLoop, Gains
from mavevo.control.frames import Motion
from mavevo.control.guidance import Guidance, Posture, Telemetry
from mavevo.errors import InputError, RunError
from mavevo.extras import require_extra
from mavevo.settings import Triple
from mavevo.simulation.physics import Pose, Scene, Sensed
from mavevo.vehicles.profile import Aircraft

_FOOT = 0.3048
_NORTH_RADIUS, _EAST_RADIUS = 6_335_439.0, 6_378_137.0  # of the Earth, at the equator
_GROUND = -100.0  # the height of the sea in the scene, so that the floor is no runway
_SPEEDS = 26, 34  # at which it can both climb and descend
_LONGEST_STEP = 1 / 120
_GAINS = Gains(roll=2.5, roll_rate=0.5, pitch=4.0, pitch_rate=1.5, yaw_rate=3.0)
_TUSTIN, _LIGHT = 4, 3  # MIL-F-8785C's turbulence


class Cub:
    def __init__(self, pose: Pose, speed: float, wind: Triple, seconds: float, seed: int) -> None:
        jsbsim = require_extra("jsbsim", "jsbsim")
        jsbsim.FGJSBBase().debug_lvl = 0
        self._model = model = jsbsim.FGFDMExec(None)
        model.load_model("J3Cub")
        self._seconds, self._iterations = seconds, math.ceil(seconds / _LONGEST_STEP - 1e-6)
        model.set_dt(seconds / self._iterations)
        (east, north, up), level = pose.position, speed * math.cos(pose.pitch)
        self._set(
            {
                "simulation/randomseed": seed,
                "ic/lat-geod-rad": north / _NORTH_RADIUS,
                "ic/long-gc-rad": east / _EAST_RADIUS,
                "ic/h-sl-ft": (up - _GROUND) / _FOOT,
                "ic/psi-true-rad": (math.pi / 2 - pose.yaw) % math.tau,
                "ic/theta-rad": pose.pitch,
                "ic/ve-fps": (level * math.cos(pose.yaw) + wind[0]) / _FOOT,
                "ic/vn-fps": (level * math.sin(pose.yaw) + wind[1]) / _FOOT,
                "ic/vd-fps": -speed * math.sin(pose.pitch) / _FOOT,
            }
        )
        model.run_ic()
        self._set(
            {
                "propulsion/set-running": -1,
                "fcs/mixture-cmd-norm": 1,
                "atmosphere/wind-east-fps": wind[0] / _FOOT,
                "atmosphere/wind-north-fps": wind[1] / _FOOT,
                "atmosphere/turb-type": _TUSTIN if any(wind) else 0,
                "atmosphere/turbulence/milspec/windspeed_at_20ft_AGL-fps": math.hypot(*wind)
                / _FOOT,
                "atmosphere/turbulence/milspec/severity": _LIGHT,
            }
        )
        model.run()
        self._loop, self.state = AttitudeLoop(_GAINS), self._read()

    def hold(self, posture: Posture) -> None:
        """For one step."""
        aileron, elevator, rudder = self._loop.surfaces(posture, self.state, self._seconds)
        self._set(
            {
                "fcs/aileron-cmd-norm": aileron,
                "fcs/elevator-cmd-norm": -elevator,
                "fcs/rudder-cmd-norm": rudder,
                "fcs/throttle-cmd-norm": posture.thrust,
            }
        )
        for _ in range(self._iterations):
            self._model.run()
        self.state = self._read()
        if not math.isfinite(sum(self.state.position)):
            raise RunError("the Cub's state is no longer finite")

    def _set(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            self._model[name] = value

    def _read(self) -> Telemetry:
        get = self._model.get_property_value
        east, north, down = (get(f"velocities/v-{way}-fps") for way in ("east", "north", "down"))
        return Telemetry(
            (
                get("position/long-gc-rad") * _EAST_RADIUS,
                get("position/lat-geod-rad") * _NORTH_RADIUS,
                get("position/h-sl-meters") + _GROUND,
            ),
            (east * _FOOT, north * _FOOT, -down * _FOOT),
            get("attitude/phi-rad"),
            get("attitude/theta-rad"),
            math.pi / 2 - get("attitude/psi-rad"),
            (
                get("velocities/p-rad_sec"),
                -get("velocities/q-rad_sec"),
                -get("velocities/r-rad_sec"),
            ),
            get("velocities/vt-fps") * _FOOT,
        )


class Cubs:
    def __init__(self, scene: Scene) -> None:
        vehicle, (slowest, fastest) = scene.vehicle, _SPEEDS
        fits = isinstance(vehicle, Aircraft) and vehicle.airframe == "wing"
        if not (fits and isinstance(vehicle, Aircraft) and slowest <= vehicle.speed <= fastest):
            raise InputError(
                f"{vehicle.name}: JSBSim's Cub is a wing that flies at {slowest} to {fastest} m/s; "
                "use the vehicle j3cub"
            )
        self._scene, self._aircraft = scene, vehicle

    def begin(self, poses: list[Pose], things: list[Triple]) -> list[Sensed]:
        scene, speed = self._scene, self._aircraft.speed
        self._cubs = [
            Cub(pose, speed, scene.wind, scene.seconds, (scene.seed + number) % 2**31)
            for number, pose in enumerate(poses)
        ]
        self._guides = [Guidance(self._aircraft, cub.state) for cub in self._cubs]
        return self._sensed()

    def step(self, motions: list[Motion | None], things: list[Triple]) -> list[Sensed]:
        for cub, guide, motion in zip(self._cubs, self._guides, motions, strict=True):
            cub.hold(guide.posture(motion, cub.state, self._scene.seconds))
        return self._sensed()

    def close(self) -> None:
        pass

    def _sensed(self) -> list[Sensed]:
        return [Sensed(guidance.odometry(self._aircraft, cub.state)) for cub in self._cubs]
