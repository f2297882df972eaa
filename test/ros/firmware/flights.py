"""A simulated aircraft in the air, and `deploy.launch.py` connected to it."""

import time
from contextlib import closing, contextmanager

from geometry_msgs.msg import PoseStamped
from ground_station import GroundStation
from sitl import FIRMWARE, find_binary, get_ports, start_simulator

from mavevo.vehicles.profile import load_vehicle
from mavevo_ros import topics
from node_graph import Graph
from played import Played


@contextmanager
def start_aircraft(directory, name, instance=None):
    """Yield the ground station of an aircraft on the ground, with default parameters."""
    find_binary(name)
    # PX4 locks each instance number for the whole machine, and its two vehicles may run together.
    instance = int(name == "px4-fixed-wing") if instance is None else instance
    with closing(Graph(directory)) as graph, closing(GroundStation(name, instance)) as station:
        start_simulator(graph, name, instance)
        yield station


@contextmanager
def fly_aircraft(directory, name, instance=None):
    """Yield the ground station of a loitering aircraft, with the bundled parameters."""
    with start_aircraft(directory, name, instance) as station:
        station.prepare()
        station.take_off()
        yield station


def get_link_settings(station):
    port = get_ports(station.name, station.instance)[0]
    return {"system_id": station.instance + 1, "connection": f"udpin:127.0.0.1:{port}"}


class Deployment(Played):
    def __init__(self, graph, station, **arguments):
        super().__init__(graph, commanded=False)
        self.timer.cancel()
        self.station, self.vehicle = station, load_vehicle(station.name)
        self._goals = topics.publisher(graph.node, topics.GOAL)
        arguments = {
            "vehicle": station.name,
            "site": FIRMWARE[station.name].site,
            "namespace": graph.namespace,
            **get_link_settings(station),
            **arguments,
        }
        command = ["ros2", "launch", "mavevo", "deploy.launch.py"]
        command += [f"{key}:={value}" for key, value in arguments.items()]
        self.launch = graph.spawn(command, cwd=graph.folder)

    def publish_goal(self, position):
        goal = PoseStamped()
        goal.header.frame_id = "map"
        topics.fill(goal.pose.position, position)
        self._goals.publish(goal)

    def engage(self, goal=None):
        """Engage as soon as nothing objects, and wait until the autopilot follows."""
        deadline = time.monotonic() + 90
        while True:
            if goal:
                self.publish_goal(goal)
            self.graph.spin_for(0.3)
            for messages in self.heard.values():
                messages.clear()
            if (response := self.call("engage")).success:
                break
            assert time.monotonic() < deadline, response.message
        self.graph.spin_until(lambda: self.latest("autopilot", "phase") == "commanding", 5)

    def find_event(self, kind):
        return next((event for event in self.heard["events"] if event.kind == kind), None)


def assert_inside_site(station, start_index=0):
    fence, positions = station.site.fence, [s.position for s in station.track[start_index:]]
    floor, ceiling = fence.heights
    wall_clearance = min(map(fence.clearance, positions))
    height_clearance = min(min(z - floor, ceiling - z) for _, _, z in positions)
    print(
        f"RESULT {wall_clearance:.0f} m from a wall, {height_clearance:.1f} m from floor or ceiling"
    )
    assert min(wall_clearance, height_clearance) > 0
