"""Fences, genomes and a point-mass aircraft for the tests of the guard and the pilot."""

import cmath
import math
from collections import deque

import numpy as np
from transforms3d.euler import euler2quat

from mavevo.control.frames import Attitude
from mavevo.control.readings import Goal, Odometry
from mavevo.fence import Fence
from mavevo.segments import Segments
from mavevo.vehicles.fit import preset
from mavevo.vehicles.profile import load_vehicle


def fitted(kind, vehicle, **changes):
    settings = preset(load_vehicle(vehicle), kind()) | changes
    return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in settings.items()})


def restless_genomes(count, task, architecture):
    """Random, of every size of weight, and never signalling."""
    random = np.random.default_rng(1)
    genomes = random.uniform(-1, 1, (count, architecture.network(task).size))
    genomes = (genomes * 10 ** random.uniform(-2, 1, (count, 1))).astype(np.float32)
    signal = architecture.network(task).layers(genomes)[-1][:, -1]
    signal[:, :-1], signal[:, -1] = 0, -1
    return genomes


def make_rectangle(west, south, east, north):
    return (west, south), (east, south), (east, north), (west, north)


def make_two_rooms(width):
    """Return two rooms of 6 by 6, joined by a passage of `width` and length 4."""
    low, high = 3 - width / 2, 3 + width / 2
    south = (0, 0), (6, 0), (6, low), (10, low), (10, 0), (16, 0)
    north = (16, 6), (10, 6), (10, high), (6, high), (6, 6), (0, 6)
    return Fence((*south, *north))


# Lengths are multiples of the guard's margin.
FENCES = {
    "l-shape": Fence(((0, 0), (12, 0), (12, 5), (5, 5), (5, 12), (0, 12))),
    "thin-wall": Fence(make_rectangle(0, 0, 12, 12), None, (make_rectangle(6, -1, 6.01, 8),)),
    "post": Fence(make_rectangle(0, 0, 10, 10), None, (((5, 5), (5.02, 5), (5, 5.02)),)),
    "funnel": Fence(((0, 0), (6, 0), (6, 1.5), (20, 3), (6, 4.5), (6, 6), (0, 6))),
    **{f"passage-{width}": make_two_rooms(width) for width in (0.5, 1.5, 1.95, 2.05, 2.5)},
}


def make_random_fence(random):
    """Return a star-shaped fence with up to three zones, which may overlap anything."""

    def make_star(centre, min_radius, max_radius, count):
        angles = 2 * np.pi * (np.arange(count) + random.uniform(0, 0.45, count)) / count
        points = centre + random.uniform(min_radius, max_radius, count) * np.exp(1j * angles)
        return tuple((point.real, point.imag) for point in points.tolist())

    centres = random.uniform(4, 14, (random.integers(4), 2)) @ [1, 1j]
    zones = tuple(make_star(centre, 0.1, 2, random.integers(3, 7)) for centre in centres)
    return Fence(make_star(9 + 9j, 3, 9, random.integers(6, 20)), None, zones)


def draw_points(random, fence, count, min_clearance, max_clearance=math.inf):
    """Return `count` random points, as complex numbers, with a clearance in that range."""
    low, high = np.min(fence.corners, axis=0), np.max(fence.corners, axis=0)
    points = random.uniform(low, high, (30 * count + 200, 2)) @ [1, 1j]
    clearances = fence.compute_clearances(points)
    return random.choice(points[(clearances > min_clearance) & (clearances < max_clearance)], count)


def crosses_an_edge(fence, path):
    return fence.edges.find_crossings(Segments(path[:-1], path[1:])).any()


class PointMass:
    """An aircraft with its profile's whole lag and delay. It shares no code with the core."""

    def __init__(self, vehicle, position, height, heading, speed, turn_rate=0.0, wind=0j):
        self.vehicle, self.position, self.height, self.wind = vehicle, position, height, wind
        self.heading, self.pitch = heading, 0.0
        self._response = np.array([speed, turn_rate, 0.0])
        self._pending = deque()

    def get_readings(self, goal):
        orientation = tuple(euler2quat(0, -self.pitch, self.heading).tolist())
        attitude, velocity = Attitude(orientation), self._get_velocity()
        climb_rate = self._response[0] * math.sin(self.pitch)
        odometry = Odometry(
            1,
            "map",
            (self.position.real, self.position.imag, self.height),
            orientation,
            attitude.to_body(velocity.real, velocity.imag, climb_rate),
            attitude.body_rates([*self._response[1:], 0]),
        )
        return {"odom": odometry, "goal": Goal(1, "map", goal)}

    def step(self, pilot, goal):
        """Apply one decision of `pilot`, and return it."""
        readings, period = self.get_readings(goal), pilot.period
        decision = pilot.step(readings)
        rates = Attitude(readings["odom"].orientation).rates(decision.command.angular)
        self._pending.append(np.array([decision.command.forward, *rates[:2]]))
        if len(self._pending) > self.vehicle.delay / period:
            self._response += (
                (self._pending.popleft() - self._response) * period / (self.vehicle.lag + period)
            )
        speed, turn_rate, pitch_rate = self._response.tolist()
        max_pitch = math.radians(self.vehicle.max_pitch)
        self.heading += turn_rate * period
        self.pitch = max(-max_pitch, min(max_pitch, self.pitch + pitch_rate * period))
        self.position += self._get_velocity() * period
        self.height += speed * math.sin(self.pitch) * period
        return decision

    def _get_velocity(self):
        return cmath.rect(self._response[0] * math.cos(self.pitch), self.heading) + self.wind
