"""What a bag holds about each vehicle, as plain values."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from mavevo.bags.reading import Bag
from mavevo.control.frames import Motion, motion_of
from mavevo.control.readings import READERS, Odometry, nanoseconds
from mavevo.control.setup import Setup
from mavevo.control.transforms import Transform, read_transform, transform_odometry
from mavevo.controller_files import genome_id
from mavevo.documents import parse_json
from mavevo.settings import Place, Triple
from mavevo.vehicles.profile import Robot

TYPES = {
    "setup": "std_msgs/msg/String",
    "genome_in_use": "std_msgs/msg/String",
    "steps": "mavevo_msgs/msg/Step",
    "events": "mavevo_msgs/msg/SafetyEvent",
    "odom": "nav_msgs/msg/Odometry",
    "team": "mavevo_msgs/msg/Team",
    "scan": "sensor_msgs/msg/LaserScan",
    "cubes": "geometry_msgs/msg/PoseArray",
}


class Step(NamedTuple):
    stamp: int
    genome: str
    sensor_stamps: tuple[int, ...]
    goal: Triple
    inputs: tuple[float, ...]
    memory: tuple[float, ...]
    outputs: tuple[float, ...]
    requested: Motion
    command: Motion
    overrides: int
    scan_age: float = 0.0
    transforms: Mapping[str, Transform] = MappingProxyType({})  # by topic


class Event(NamedTuple):
    stamp: int
    kind: str
    rule: str
    detail: str


@dataclass
class Journal:
    setups: list[Setup] = field(default_factory=list)
    genomes: dict[str, str] = field(default_factory=dict)  # controller files, by id
    steps: list[Step] = field(default_factory=list)
    setup_numbers: list[int] = field(default_factory=list)  # for each step
    events: list[Event] = field(default_factory=list)
    sensors: dict[str, dict[int, Any]] = field(
        default_factory=lambda: defaultdict(dict)
    )  # by stamp
    start: int = 2**63  # the earliest stamp of odometry or an event

    def missing(self) -> list[str]:
        held = {"setup": self.setups, "genome_in_use": self.genomes, "odom": self.sensors["odom"]}
        return [topic for topic, content in held.items() if not content]

    def seconds(self, stamp: int) -> float:
        return (stamp - self.start) * 1e-9

    def compute_site_odometry(self) -> dict[int, Odometry]:
        """Return the odometry by stamp, in the site's frame as of the latest earlier step."""
        index = 0 if self.setups[0].vehicle.family == "flight" else -1
        transforms = {s.sensor_stamps[index]: s.transforms.get("odom") for s in self.steps}
        transform, result = next(iter(transforms.values()), None), {}
        for stamp, odometry in sorted(self.sensors["odom"].items()):
            transform = transforms.get(stamp, transform)
            result[stamp] = transform_odometry(odometry, transform, "") if transform else odometry
        return result

    def take(self, topic: str, message: Any, place: Place) -> None:
        if topic == "setup":
            self.setups.append(Setup.parse(parse_json(message.data.encode(), place.source), place))
        elif topic == "genome_in_use":
            self.genomes[genome_id(message.data)] = message.data
        elif topic == "events":
            self.events.append(
                Event(nanoseconds(message.stamp), message.kind, message.rule, message.detail)
            )
            self.start = min(self.start, self.events[-1].stamp)
        elif topic == "steps":
            self.steps.append(_step(message))
            self.setup_numbers.append(max(0, len(self.setups) - 1))
        else:
            with suppress(ValueError):  # the controller did not step on it either
                reading = READERS[topic](message)
                # The controller passes over a repeated stamp too.
                self.sensors[topic].setdefault(reading.stamp, reading)
                if topic == "odom":
                    self.start = min(self.start, reading.stamp)

    def align_odometry_clock(self) -> None:
        """Restamp odometry from a separate clock by the controller's. Its keys stay as recorded."""
        vehicle = self.setups[0].vehicle if self.setups else None
        if not (isinstance(vehicle, Robot) and vehicle.separate_odom_clock and self.steps):
            return
        offset = min(step.stamp - step.sensor_stamps[-1] for step in self.steps)
        odometry = {k: r._replace(stamp=k + offset) for k, r in self.sensors["odom"].items()}
        self.sensors["odom"] = odometry
        stamped = [*odometry.values(), *self.events, *self.steps]
        self.start = min(entry.stamp for entry in stamped)


def _step(message: Any) -> Step:
    # Older bags have no transforms.
    topics, transforms = (getattr(message, f, ()) for f in ("transformed_topics", "transforms"))
    return Step(
        nanoseconds(message.stamp),
        message.genome,
        tuple(message.sensor_stamps),
        (message.goal.x, message.goal.y, message.goal.z),
        tuple(message.inputs),
        tuple(message.memory),
        tuple(message.outputs),
        motion_of(message.requested),
        motion_of(message.command),
        message.overrides,
        getattr(message, "scan_age", 0.0),  # bags from before this field have none
        transforms=dict(zip(topics, map(read_transform, transforms), strict=False)),
    )


def journals(bag: Bag) -> dict[str, Journal]:
    """By namespace."""
    found: dict[str, Journal] = defaultdict(Journal)
    for topic, message in bag.messages(
        lambda name, kind: TYPES.get(name.rpartition("/")[2]) == kind
    ):
        namespace, _, name = topic.rpartition("/")
        found[namespace or "/"].take(name, message, Place(f"{bag.path}: {topic}"))
    for journal in found.values():
        journal.align_odometry_clock()
    return dict(sorted(found.items()))
