"""What surrounded a vehicle, as far as its bag tells, in metres in the site's frame."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavevo.arrays import Floats
from mavevo.bags.journal import Journal
from mavevo.control.frames import Attitude
from mavevo.control.lidar import NO_POINTS, Lidar, Points
from mavevo.control.transforms import ReadingTransformer
from mavevo.controller_files import parse_controller
from mavevo.fence import Fence
from mavevo.flight.tasks import FlightTask
from mavevo.settings import Triple
from mavevo.vehicles.fit import scale
from mavevo.vehicles.profile import Robot

_MAX_SAMPLE_COUNT = 2000  # of each topic, evenly spaced
_OBSTACLE_CELL_METRES = 0.02
_MAX_POSE_AGE_NANOSECONDS = 500_000_000


class World(NamedTuple):
    fence: Fence | None
    named_goals: dict[str, Triple]  # the site's
    goals: Floats  # seconds, x, y and z: the goal that the vehicle had
    goal_radius: float  # within which it can arrive; 0 if it has no goals
    obstacles: Points  # the lidar's returns
    cubes: Points
    teammates: Floats  # seconds, x, y and z: every sighting of one in flight


def extract_world(journal: Journal) -> World:
    setup = journal.setups[-1]
    flies, robot = setup.vehicle.family == "flight", setup.vehicle
    goals = [(journal.seconds(step.stamp), *step.goal) for step in _sample(journal.steps) if flies]
    teammates = [
        (journal.seconds(team.stamp), *teammate.position)
        for team in _sample(list(journal.sensors["team"].values()))
        for teammate in team.teammates
        if teammate.flying
    ]
    obstacles = cubes = NO_POINTS
    if isinstance(robot, Robot):
        scans, sightings = (_sample(list(journal.sensors[t].values())) for t in ("scan", "cubes"))
        if mount := next(filter(None, (s.transforms.get("scan") for s in journal.steps)), None):
            transformer = ReadingTransformer(robot)
            scans = [
                transformer.apply_transforms({"scan": scan}, {"scan": mount}, "")["scan"]
                for scan in scans
            ]
        returns = {scan.stamp: Lidar(scan, robot).get_points(math.inf) for scan in scans}
        obstacles = _merge_points(_to_site_frame(journal, returns), _OBSTACLE_CELL_METRES)
        centres = {
            sighting.stamp: np.array([complex(x, y) for x, y, _ in sighting.centres], complex)
            for sighting in sightings
        }
        cubes = _merge_points(_to_site_frame(journal, centres), robot.cube_size)
    return World(
        setup.fence,
        setup.site.goals if setup.site else {},
        np.array(goals).reshape(-1, 4),
        _get_goal_radius(journal) if goals else 0.0,
        obstacles,
        cubes,
        np.array(teammates).reshape(-1, 4),
    )


def _sample[T](items: Sequence[T]) -> Sequence[T]:
    return items[:: max(1, math.ceil(len(items) / _MAX_SAMPLE_COUNT))]


def _get_goal_radius(journal: Journal) -> float:
    """Return the radius for the last genome that the bag holds."""
    genome, text = next(reversed(journal.genomes.items()))
    task = parse_controller(text, f"genome {genome}").task
    if not isinstance(task, FlightTask):
        return 0.0
    return task.goal_radius * scale(journal.setups[-1].vehicle, task).metres


def _to_site_frame(journal: Journal, points_by_stamp: dict[int, Points]) -> Points:
    """Transform from the robot's frame, by the pose nearest in time. Without one, drop them."""
    poses = journal.compute_site_odometry()
    pose_stamps = np.array(sorted(poses))
    midpoints = pose_stamps[:-1] + np.diff(pose_stamps) // 2
    # A step pairs its readings, even if they are stamped by different clocks.
    paired = {stamp: s.sensor_stamps[-1] for s in journal.steps for stamp in s.sensor_stamps}
    transformed = [NO_POINTS]
    for stamp, points in points_by_stamp.items():
        pose_stamp = pose_stamps.item(np.searchsorted(midpoints, stamp))
        if abs(pose_stamp - stamp) > _MAX_POSE_AGE_NANOSECONDS:
            pose_stamp = paired.get(stamp, -1)
        if pose := poses.get(pose_stamp):
            rotation = cmath.rect(1, Attitude(pose.orientation).yaw)
            transformed.append(complex(*pose.position[:2]) + rotation * points)
    return np.concatenate(transformed)


def _merge_points(points: Points, cell_size: float) -> Points:
    """Keep the first of the `points` in each square cell."""
    _, indices = np.unique(np.round(points / cell_size), return_index=True)
    return points[indices]
