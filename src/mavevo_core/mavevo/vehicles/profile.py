"""Vehicle profiles, in metres, seconds and degrees."""

import hashlib
import json
import math
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any, ClassVar, override

from mavevo import bundled
from mavevo.documents import Document, read_yaml
from mavevo.settings import VERSION, Place, Settings, build, check, check_version, choose, setting
from mavevo.studies.overrides import Overrides, apply_overrides
from mavevo.vehicles.autopilot_specs import AUTOPILOT_SPECS

VEHICLE_VERSION = 1

_POSITIVE = {"minimum": 0.001, "maximum": 1000}
_EXTENT = {"minimum": 0, "maximum": 1000}
_OFFSET = {"minimum": -10, "maximum": 10}
_SECONDS = {"minimum": 0, "maximum": 2}
# pymavlink takes any other text for a file, and may run it.
_CONNECTION = r"^(udp(in|out):[A-Za-z0-9.-]+:[0-9]{1,5}|/dev/[\w.:/-]+)(?![\s\S])"


@dataclass(frozen=True)
class Vehicle(Settings):
    kind: ClassVar[str]
    family: ClassVar[str]  # of the tasks that it can do

    name: str = setting("", "By default the file's", maxLength=255)
    speed: float = setting(1.0, "An aircraft's airspeed, or a robot's top speed", **_POSITIVE)
    turn_rate: float = setting(60.0, "The fastest turn to ask for", **_POSITIVE)
    lag: float = setting(0.0, "Its time constant in following a command", minimum=0, maximum=10)
    stamped: bool = setting(True, "Whether cmd_vel is a TwistStamped, or a Twist")
    sensor_timeout: float = setting(0.3, "Older data is stale", minimum=0.05, maximum=2)
    command_timeout: float = setting(0.3, "The watchdog's patience", minimum=0.1, maximum=2)
    max_jump: float = setting(5.0, "Of the position, beyond what speed explains", **_POSITIVE)

    @property
    def ground_speed(self) -> float:
        return self.speed

    def file(self) -> Document:
        return {"version": VEHICLE_VERSION, "kind": self.kind, **self.document()}

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.file()).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Aircraft(Vehicle):
    kind, family = "aircraft", "flight"

    max_pitch: float = setting(10.0, "The steepest climb or descent", minimum=1, maximum=80)
    wind: float = setting(0.0, "The strongest that it is to fly in", **_EXTENT)
    delay: float = setting(0.0, "From a reading until a command acts", minimum=0, maximum=2)
    noise: float = setting(0.0, "The largest error in its position", **_EXTENT)
    heading_noise: float = setting(0.0, "And in its heading", minimum=0, maximum=15)
    max_bank: float = setting(45.0, "The steepest that a wing may bank", minimum=5, maximum=60)
    max_climb: float = setting(1000.0, "The fastest that it can climb", minimum=0.01, maximum=1000)
    separation: float = setting(5.0, "To keep between teammates", **_EXTENT)
    autopilot: str = setting("none", "none if it takes the twist", enum=["none", *AUTOPILOT_SPECS])
    connection: str = setting(
        "udpin:127.0.0.1:14550",
        "udpin:HOST:PORT, udpout:HOST:PORT or a serial port under /dev",
        pattern=_CONNECTION,
    )
    baud: int = setting(921_600, "Of a serial port", minimum=9600, maximum=12_000_000)
    system_id: int = setting(1, "The autopilot's MAVLink system id", minimum=1, maximum=254)
    min_airspeed: float = setting(0.0, "A fixed wing is handed over below this", **_EXTENT)
    cruise_throttle: float = setting(0.6, "Holds a wing at `speed`", minimum=0.05, maximum=1)
    loiter_radius: float = setting(80.0, "Of a wing's circle after a hand-over", **_EXTENT)

    @override
    def conflict(self) -> tuple[str, str] | None:
        if self.wind > self.speed / 2:
            return "wind", "is more than half of speed, which leaves too little to turn back with"
        if self.min_airspeed >= self.speed:
            return "min_airspeed", "must be below speed"
        if self.connection.startswith("udp") and int(self.connection.split(":")[2]) > 65_535:
            return "connection", "has a port above 65535"
        return None

    @property
    @override
    def ground_speed(self) -> float:
        return self.speed + self.wind

    @property
    def loiter_reach(self) -> float:
        """How far a wing flies from a hand-over: its loiter circle, overshot by a turn radius."""
        if self.autopilot == "none" or self.airframe != "wing" or not self.loiter_radius:
            return 0.0
        return self.loiter_radius + self.speed / math.radians(self.turn_rate)

    @property
    def airframe(self) -> str:
        spec = AUTOPILOT_SPECS.get(self.autopilot)
        if spec.is_fixed_wing if spec else self.min_airspeed > 0:
            return "wing"
        return "multicopter" if spec or self.lag else "ideal"


@dataclass(frozen=True)
class Robot(Vehicle):
    kind, family = "robot", "forage"

    sensor_timeout: float = setting(0.35, "Older data is stale", minimum=0.05, maximum=2)
    max_jump: float = setting(0.3, "Of the position, beyond what speed explains", **_POSITIVE)
    radius: float = setting(0.1, "Of a disc that covers it", **_POSITIVE)
    clearance: float = setting(0.03, "To keep from obstacles", **_EXTENT)
    scan_x: float = setting(0.0, "How far ahead of the centre the lidar is", **_OFFSET)
    scan_yaw: float = setting(0.0, "How far left it is turned", minimum=-360, maximum=360)
    camera_x: float = setting(0.0, "How far ahead of the centre the camera is", **_OFFSET)
    field_of_view: float = setting(90.0, "Across the camera's image", minimum=3, maximum=170)
    cube_size: float = setting(0.2, "The side of a cube", **_POSITIVE)
    image_topic: str = setting(
        "camera/image_raw", "a topic's name", pattern=r"^(/?[A-Za-z_]\w*)(/[A-Za-z_]\w*)*(?![\s\S])"
    )
    teleop_nodes: str = setting(
        "",
        "a list of node names, separated by spaces or commas",
        pattern=r"^([A-Za-z]\w*([ ,]+[A-Za-z]\w*)*)?(?![\s\S])",
        maxLength=1000,
    )
    separate_odom_clock: bool = setting(False, "Whether another computer stamps its odometry")
    dock_stops_lidar: bool = setting(False, "Whether it turns its lidar off while docked")
    scan_grace_period: float = setting(
        0.0, "How long it waits at rest for a stale scan, before it hands over", **_SECONDS
    )
    scan_omits_empty_rays: bool = setting(
        False, "Whether NaN and missing rays mean no echo, in a scan whose range_min is 0"
    )
    sim_scan_period: float = setting(0.0, "Between simulated scans; 0 for each step", **_SECONDS)
    sim_scan_skip_interval: float = setting(0.0, "The mean time between lost scans", **_EXTENT)
    sim_empty_fraction: float = setting(0.0, "Of the rays that have no echo", minimum=0, maximum=1)
    sim_blind_range: float = setting(0.0, "Nearer obstacles give no echo", **_EXTENT)
    sim_scan_seam: bool = setting(False, "Whether empty rays are omitted, as by an LDS-02")

    @override
    def conflict(self) -> tuple[str, str] | None:
        if 0 < self.sim_scan_skip_interval <= 2 * self.sim_scan_period:
            return "sim_scan_skip_interval", "must exceed twice sim_scan_period"
        if self.sim_scan_skip_interval and not self.sim_scan_period:
            return "sim_scan_skip_interval", "needs sim_scan_period"
        if 0 < self.sim_blind_range <= self.radius - abs(self.scan_x):
            return "sim_blind_range", "has no effect: that range is inside the robot's radius"
        if self.sim_scan_seam and not (self.sim_empty_fraction or self.sim_blind_range):
            return "sim_scan_seam", "has no effect without sim_empty_fraction or sim_blind_range"
        return None

    def list_simulated_faults(self) -> list[str]:
        """Return the `sim_` keys that are set. Only a simulated lidar obeys them."""
        return [key for key, value in self.document().items() if key.startswith("sim_") and value]


def list_teleop_nodes(vehicle: Vehicle) -> list[str]:
    """Return the lower-case names of the nodes that may hold an idle publisher of `cmd_vel`."""
    names = vehicle.teleop_nodes if isinstance(vehicle, Robot) else ""
    return names.lower().replace(",", " ").split()


def has_autopilot(vehicle: Vehicle) -> bool:
    return isinstance(vehicle, Aircraft) and vehicle.autopilot != "none"


def load_vehicle(
    name: str | PathLike[str], overrides: Overrides = (), place: Place | None = None
) -> Vehicle:
    """From a bundled profile's name, or a file."""
    path = bundled.named(fspath(name), bundled.vehicles(), place or Place("vehicle"))
    place, document = Place(str(path)), read_yaml(path)
    check(document, {"type": "object"}, place)
    return parse_vehicle(apply_overrides({"name": path.stem.lower(), **document}, overrides), place)


def parse_vehicle(document: Any, place: Place) -> Vehicle:
    check_version(document, VEHICLE_VERSION, place)
    kinds: dict[str, type[Vehicle]] = {Aircraft.kind: Aircraft, Robot.kind: Robot}
    check(document, {"required": ["kind"]}, place)
    kind = choose(kinds, document["kind"], place / "kind")
    vehicle = build(kind, document, place, {"version": VERSION, "kind": {}})
    # Safety margins rest on these, so none is left to a default.
    needed = ["lag", "max_pitch", "wind"] if kind is Aircraft else ["lag", "radius"]
    check(document, {"required": ["speed", "turn_rate", *needed]}, place)
    return vehicle
