"""One tick of the foraging model in plain float64, sharing no code with the core.

Lines of sight and rays are intersected with each edge in turn, and the network is a dictionary.
"""

import math

import numpy as np


def edges(x, y, width, height):
    corners = [
        (x + i * width / 2, y + j * height / 2) for i, j in [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    ]
    return [(np.array(corners[i - 1]), np.array(corners[i])) for i in range(4)]


def cross(a, b):
    return a[0] * b[1] - a[1] * b[0]


def distance_to_edges(origin, direction, all_edges):
    hits = [math.inf]
    for start, end in all_edges:
        if slant := cross(direction, end - start):
            along, share = (
                cross(start - origin, end - start) / slant,
                cross(start - origin, direction) / slant,
            )
            hits += [along] * bool(along >= 0 and 0 <= share <= 1)
    return min(hits)


def distance_to_disc(origin, direction, centre, radius):
    roots = np.roots(
        [1, 2 * direction @ (origin - centre), (origin - centre) @ (origin - centre) - radius**2]
    )
    return roots.min() if np.isreal(roots).all() and roots.min() > 0 else math.inf


def unit(angle):
    return np.array([math.cos(angle), math.sin(angle)])


def discs(task, cubes, others):
    return [(cube, task.cube_radius) for cube in cubes] + [
        (other, task.robot_radius) for other in others
    ]


def sense(task, position, heading, cubes, others):
    width, height = task.arena.size
    box_edges = [edge for box in task.boxes() for edge in edges(*box)]
    red = [0.0, 0.0, 0.0]
    for cube in cubes:
        distance, (dx, dy) = math.dist(cube, position), cube - position
        bearing = math.degrees(math.remainder(math.atan2(dy, dx) - heading, math.tau))
        cone = 1 - round(bearing / task.cone_width)
        if (
            0 <= cone <= 2
            and distance_to_edges(position, (cube - position) / distance, box_edges) > distance
        ):
            red[cone] = max(red[cone], 1 - distance / task.red_range)
    proximity = []
    for angle in task.ray_angle, 0, -task.ray_angle:
        ray = unit(heading + math.radians(angle))
        hits = [distance_to_disc(position, ray, *disc) for disc in discs(task, cubes, others)]
        hits.append(
            distance_to_edges(
                position, ray, box_edges + edges(width / 2, height / 2, width, height)
            )
        )
        proximity.append(max(0, 1 - (min(hits) - task.robot_radius) / task.proximity_range))
    return [
        *red,
        *proximity,
        float(min(math.dist(cube, position) for cube in cubes) <= task.nearby),
    ]


def think(task, links, readings, activity):
    """The next activity, by neuron."""
    values, sums = {**activity, **dict(enumerate([*readings, 1]))}, {8: 0, 9: 0}
    for source, target, weight in links.tolist():
        sums[target] = sums.get(target, 0) + weight * values.get(source, 0)
    return {neuron: math.tanh(task.activation_gain * total) for neuron, total in sums.items()}


def contacts(task, cubes, others):
    """For each box, cube and robot: a function from a position to its nearest point, and a gap."""
    for x, y, width, height in task.boxes():
        low, high = (x - width / 2, y - height / 2), (x + width / 2, y + height / 2)
        yield (lambda point, low=low, high=high: np.clip(point, low, high)), task.robot_radius
    for centre, radius in discs(task, cubes, others):
        yield (lambda _, centre=centre: centre), task.robot_radius + radius


def clearance(task, position, cubes, others):
    """Below 0 where the robot overlaps something."""
    walls = min(*position, *(np.array(task.arena.size) - position)) - task.robot_radius
    return min(
        walls,
        *(math.dist(position, near(position)) - gap for near, gap in contacts(task, cubes, others)),
    )


def drive(task, position, heading, left, right, cubes, others):
    left, right = (left + 1) / 2, (right + 1) / 2
    heading += task.turn_rate * (right - left)
    moved = position + task.speed * (right + left) * unit(heading)
    if task.contact == "slide":
        for near, gap in contacts(task, cubes, others):
            if (distance := math.dist(moved, near(moved))) < gap:
                moved = near(moved) + (moved - near(moved)) * (gap + 0.002) / distance
        moved = np.clip(moved, task.robot_radius, np.array(task.arena.size) - task.robot_radius)
    return (moved if clearance(task, moved, cubes, others) >= 0 else position), heading
