"""Foraging in Numba: float32, fastmath, a rational tanh and sparse links, on one core.

It only steps the worlds. Mutation, selection and bookkeeping cost it nothing.
"""

import math

import numba
import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from flight_numba import rational_tanh

type Array = NDArray[f32]
compiled = numba.njit(fastmath=True, error_model="numpy")

SIZE, RADIUS, NEARBY = f32(500), f32(8), f32(30)
INNER, OUTER = f32(math.tan(math.radians(15))), f32(1)  # the cones' edges, as slopes
COS_30, SIN_30 = f32(math.sqrt(3) / 2), f32(0.5)


@compiled
def hidden_by_a_box(boxes: Array, x: f32, y: f32, dx: f32, dy: f32) -> bool:
    half_x, half_y = f32(0.5) * dx, f32(0.5) * dy
    for i in range(len(boxes)):
        mx, my, ex, ey = (
            x + half_x - boxes[i, 0],
            y + half_y - boxes[i, 1],
            boxes[i, 2],
            boxes[i, 3],
        )
        if abs(mx) > ex + abs(half_x) or abs(my) > ey + abs(half_y):
            continue
        if abs(mx * half_y - my * half_x) <= ex * abs(half_y) + ey * abs(half_x):
            return True
    return False


@compiled
def ray_length(boxes: Array, cubes: Array, x: f32, y: f32, ux: f32, uy: f32) -> f32:
    per_x = f32(1) / math.copysign(max(abs(ux), f32(1e-12)), ux)
    per_y = f32(1) / math.copysign(max(abs(uy), f32(1e-12)), uy)
    length = min(max(-x * per_x, (SIZE - x) * per_x), max(-y * per_y, (SIZE - y) * per_y))
    for i in range(len(boxes)):
        x0, x1 = (boxes[i, 0] - boxes[i, 2] - x) * per_x, (boxes[i, 0] + boxes[i, 2] - x) * per_x
        y0, y1 = (boxes[i, 1] - boxes[i, 3] - y) * per_y, (boxes[i, 1] + boxes[i, 3] - y) * per_y
        enters = max(min(x0, x1), min(y0, y1), f32(0))
        if enters <= min(max(x0, x1), max(y0, y1)):
            length = min(length, enters)
    for i in range(len(cubes)):
        dx, dy = cubes[i, 0] - x, cubes[i, 1] - y
        along, off = dx * ux + dy * uy, dy * ux - dx * uy
        if abs(off) < RADIUS and along > 0:
            length = min(length, along - math.sqrt(RADIUS * RADIUS - off * off))
    return length


@compiled
def sense(boxes: Array, cubes: Array, robot: Array, readings: Array) -> int:
    """Fills the readings, and returns the nearest cube."""
    x, y, cos, sin = robot[0], robot[1], math.cos(robot[2]), math.sin(robot[2])
    readings[0] = readings[1] = readings[2] = 0
    nearest, least = 0, f32(1e30)
    for i in range(len(cubes)):
        dx, dy = cubes[i, 0] - x, cubes[i, 1] - y
        square, ahead, left = dx * dx + dy * dy, dx * cos + dy * sin, dy * cos - dx * sin
        if square < least:
            nearest, least = i, square
        if (
            square < 40_000
            and abs(left) <= OUTER * ahead
            and not hidden_by_a_box(boxes, x, y, dx, dy)
        ):
            cone = 1 if abs(left) <= INNER * ahead else 0 if left > 0 else 2
            readings[cone] = max(readings[cone], f32(1) - math.sqrt(square) / f32(200))
    for i, (c, s) in enumerate(((COS_30, SIN_30), (f32(1), f32(0)), (COS_30, -SIN_30))):
        gap = ray_length(boxes, cubes, x, y, cos * c - sin * s, sin * c + cos * s) - RADIUS
        readings[3 + i] = max(f32(1) - gap / f32(100), f32(0))
    readings[6] = least <= NEARBY * NEARBY
    return nearest


@compiled
def push_out(boxes: Array, cubes: Array, x: f32, y: f32) -> tuple[f32, f32, bool]:
    touched = False
    for i in range(len(boxes) + len(cubes)):
        if i < len(boxes):
            dx = x - min(max(x, boxes[i, 0] - boxes[i, 2]), boxes[i, 0] + boxes[i, 2])
            dy = y - min(max(y, boxes[i, 1] - boxes[i, 3]), boxes[i, 1] + boxes[i, 3])
            clearance = RADIUS
        else:
            dx, dy = x - cubes[i - len(boxes), 0], y - cubes[i - len(boxes), 1]
            clearance = f32(2) * RADIUS
        if dx * dx + dy * dy < clearance * clearance:
            push = (clearance + f32(0.002)) / math.sqrt(dx * dx + dy * dy + f32(1e-12)) - f32(1)
            x, y, touched = x + push * dx, y + push * dy, True
    return min(max(x, RADIUS), SIZE - RADIUS), min(max(y, RADIUS), SIZE - RADIUS), touched


@compiled
def act(
    boxes: Array, cubes: Array, robot: Array, nearest: int, touch: f32, left: f32, right: f32
) -> int:
    """Pays and moves the robot, and returns its points."""
    points = 0
    robot[3] += touch
    if robot[3] >= 50:
        points, robot[3] = 1, 0
        cubes[nearest, 2] -= 1
        while cubes[nearest, 2] <= 0:
            x, y = f32(np.random.uniform(8, 492)), f32(np.random.uniform(8, 492))  # noqa: NPY002
            if not push_out(boxes, cubes, x, y)[2] and math.hypot(x - robot[0], y - robot[1]) > 16:
                cubes[nearest, 0], cubes[nearest, 1], cubes[nearest, 2] = x, y, 10
    robot[2] += f32(0.05) * (right - left)
    if abs(robot[2]) > f32(math.pi):
        robot[2] -= math.copysign(f32(2 * math.pi), robot[2])
    stride = f32(0.25) * (left + right + f32(2))
    x, y = robot[0] + stride * math.cos(robot[2]), robot[1] + stride * math.sin(robot[2])
    x, y, touched = push_out(boxes, cubes, x, y)
    if not (touched and push_out(boxes, cubes, x, y)[2]):
        robot[0], robot[1] = x, y
    return points


@compiled
def run(
    boxes: Array, cubes: Array, ends: NDArray[np.int32], weights: Array, starts: NDArray[np.int64]
) -> tuple[int, int]:
    """Ticks and points of one evaluation per genome, whose links begin at `starts`."""
    points = 0
    for genome in range(len(cubes)):
        own_cubes, robot = cubes[genome].copy(), np.array([250, 250, 0, 0], f32)
        links = range(starts[genome], starts[genome + 1])
        neurons = max(9, ends[starts[genome] : starts[genome + 1]].max()) + 1
        values, sums = np.zeros(neurons, f32), np.zeros(neurons, f32)
        values[7] = 1
        for _ in range(5000):
            nearest = sense(boxes, own_cubes, robot, values)
            for link in links:
                sums[ends[link, 1]] += weights[link] * values[ends[link, 0]]
            for neuron in range(8, neurons):
                values[neuron], sums[neuron] = rational_tanh(f32(2.45) * sums[neuron]), 0
            points += act(boxes, own_cubes, robot, nearest, values[6], values[8], values[9])
    return 5000 * len(cubes), points
