"""Draws a vehicle's surroundings, from above and against time. Only what exists gets a label."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

from mavevo.arrays import Floats
from mavevo.bags.world import World
from mavevo.reporting.svg import COLOURS

_INK, _OBSTACLE_COLOUR, _GOAL_COLOUR, _TEAMMATE_COLOUR = "#222", "#666", COLOURS[2], COLOURS[3]
_MAX_GOAL_COUNT = 100
_MIN_HOLD_SECONDS = 2.0  # a goal that changes sooner is a moving one


def draw_plan(axes: Axes, world: World) -> None:
    if fence := world.fence:
        ring = np.array([*fence.corners, fence.corners[0]])
        axes.plot(*ring.T, "--", color=_INK, linewidth=0.8, label="fence")
        for index, polygon in enumerate(fence.exclusions):
            label = None if index else "exclusion zone"
            axes.add_patch(Polygon(polygon, color=COLOURS[1], alpha=0.25, lw=0, label=label))
    obstacles = np.column_stack([world.obstacles.real, world.obstacles.imag])
    _draw_points(axes, obstacles, _OBSTACLE_COLOUR, "lidar")
    _draw_points(axes, world.teammates[:, 1:3], _TEAMMATE_COLOUR, "teammates")
    if len(cubes := world.cubes):
        axes.plot(cubes.real, cubes.imag, "s", color=COLOURS[2], markersize=5, label="cubes seen")
    _draw_goals(axes, world)
    for name, (x, y, _) in world.named_goals.items():
        axes.plot(x, y, "+", color=_INK)
        printable = "".join(c if c.isprintable() else "?" for c in name[:40])  # XML has no others
        text = axes.annotate(printable, (x, y), (4, 4), textcoords="offset points", fontsize=8)
        text.set_in_layout(False)


def draw_heights(axes: Axes, world: World) -> None:
    for height in (world.fence and world.fence.heights) or ():
        axes.axhline(height, color=_INK, linestyle="--", linewidth=0.8)
    _draw_points(axes, world.teammates[:, ::3], _TEAMMATE_COLOUR, "teammates")
    _draw_points(axes, world.goals[:, ::3], _GOAL_COLOUR, "goal")


def _draw_points(axes: Axes, points: Floats, colour: str, label: str) -> None:
    if len(points):  # as vectors, a point cloud would take megabytes
        axes.plot(*points.T, ".", color=colour, markersize=2.5, mew=0, rasterized=True, label=label)


def _draw_goals(axes: Axes, world: World) -> None:
    """Mark each goal that was held. One that moves is a trail, and is marked at its end."""
    if not len(world.goals):
        return
    times, positions = world.goals[:, 0], world.goals[:, 1:3]
    changes = np.flatnonzero(np.append(True, (positions[1:] != positions[:-1]).any(axis=1)))
    is_held = np.diff(times[changes], append=np.inf) >= _MIN_HOLD_SECONDS
    _draw_points(axes, positions[changes[~is_held]], _GOAL_COLOUR, "goal's path")
    centres = np.unique(positions[changes[is_held]], axis=0)
    centres = centres[:: 1 + len(centres) // _MAX_GOAL_COUNT]
    axes.plot(*centres.T, "*", color=_GOAL_COLOUR, markersize=6, label="goal")
    for index, (x, y) in enumerate(centres):
        label = f"goal radius, {world.goal_radius:.3g} m" if index == 0 else None
        axes.add_patch(
            Circle((x, y), world.goal_radius, color=_GOAL_COLOUR, alpha=0.2, lw=0, label=label)
        )
