"""The table of docs/turtlebots.md: a TurtleBot 3 forages with and without its lidar's faults."""

import argparse
import math
from collections import Counter
from contextlib import closing

from mavevo.control.lidar import check_scan
from mavevo.control.readings import SCAN_AGE, Readings
from mavevo.control.setup import Setup, choose_controller, simulated_site
from mavevo.evaluation import evaluation_key
from mavevo.simulation.episodes import make_world
from mavevo.simulation.ground import Ground
from mavevo.simulation.lasting import LastingPhysics
from mavevo.vehicles.profile import Robot, load_vehicle
from timing import row, table

FAULTS = (
    "sim_scan_period=0.2",
    "sim_scan_skip_interval=16",
    "sim_empty_fraction=0.72",
    "sim_blind_range=0.16",
    "sim_scan_seam=true",
)
CASES = {
    "off": (),
    "all": FAULTS,
    "all, not tolerated": (*FAULTS, "scan_grace_period=0", "scan_omits_empty_rays=false"),
}
CONTACT_DISTANCE = 0.002  # metres between the bumper and an obstacle


def compute_clearance(world: Ground, robot: Robot) -> float:
    """Return the distance from the bumper to the nearest wall, box or cube."""
    x, y, _ = world.poses()[0].position
    width, length = (side * world.metres for side in world.task.arena.size)
    boxes = [[value * world.metres for value in box] for box in world.task.boxes()]
    boxes += [[east, north, robot.cube_size, robot.cube_size] for east, north, _ in world.things()]
    distances = [
        math.hypot(max(0, abs(x - east) - x_size / 2), max(0, abs(y - north) - y_size / 2))
        for east, north, x_size, y_size in boxes
    ]
    return min(x, y, width - x, length - y, *distances) - robot.radius


def is_scan_usable(readings: Readings, robot: Robot) -> bool:
    """Return whether the controller node would accept this scan at its age."""
    try:
        check_scan(readings["scan"], robot)
    except ValueError:
        return False
    return readings.get(SCAN_AGE, 0) <= robot.sensor_timeout + robot.scan_grace_period


def run_episode(robot: Robot, episode: int) -> tuple[Counter, float]:
    """Return an episode's totals and its least clearance. A hand-over ends the episode."""
    controller = choose_controller(robot, "", "")
    pilot = Setup(robot, simulated_site(robot, controller.task), simulated=True).pilot(controller)
    totals, clearances = Counter(), [math.inf]
    with closing(LastingPhysics("gazebo", gui=False, namespace="")) as physics:
        world = make_world(robot, controller, physics.open)
        world.begin(evaluation_key(1), episode)
        while world.is_active(0):
            readings, position = world.readings(0), world.poses()[0].position
            if not is_scan_usable(readings, robot) or pilot.objections(readings, engaging=False):
                totals["hand-overs"] += 1
                break
            world.step([pilot.step(readings).command])
            clearances.append(compute_clearance(world, robot))
            totals["contacts"] += clearances[-1] < CONTACT_DISTANCE <= clearances[-2]
            totals["metres"] += math.dist(position, world.poses()[0].position)
            totals["seconds"] += world.seconds
        totals["points"] = world.result().points
    return totals, min(clearances)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=4)
    options = parser.parse_args()
    columns = "seconds", "hand-overs", "contacts", "metres", "points"
    table("TurtleBot 3 in Gazebo", "faults", *columns, "least clearance, mm")
    for name, overrides in CASES.items():
        robot = load_vehicle("turtlebot3", overrides)
        results = [run_episode(robot, episode) for episode in range(options.episodes)]
        totals = sum((counts for counts, _ in results), Counter())
        clearance = min(clearance for _, clearance in results)
        row(name, *(f"{totals[column]:,.0f}" for column in columns), f"{1000 * clearance:.0f}")


if __name__ == "__main__":
    main()
