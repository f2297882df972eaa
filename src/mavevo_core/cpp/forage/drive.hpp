// The differential drive, and contact with walls, boxes, cubes and other robots.
#pragma once

#include "forage/sensors.hpp"

namespace mavevo::MAVEVO_ISA {

// Calls `visit(away, clearance)` for each obstacle but the walls: `away` points from the obstacle's
// nearest point, or its centre, to `at`, and a disc of `radius` needs that to be `clearance` long.
// `visit` may move `at`.
template <class V, class Visit>
MAVEVO_INLINE void each_obstacle(const ForageModel& model, const World<V>& world, const Vec2<V>& at,
                                 float radius, int own_robot, Visit visit) {
  for (int i = 0; i < model.box_count; ++i) {
    const Box& box = model.boxes[i];
    const V x = at.x - box.x, y = at.y - box.y;
    visit(
        {with_sign(max(abs(x) - box.half_x, V{}), x), with_sign(max(abs(y) - box.half_y, V{}), y)},
        radius);
  }
  for (int i = 0; i < model.cube_count; ++i) {
    visit({at.x - world.cubes[i].x, at.y - world.cubes[i].y}, radius + model.cube_radius);
  }
  for (int i = 0; i < model.robot_count; ++i) {
    if (i == own_robot) continue;
    visit({at.x - world.robots[i].x, at.y - world.robots[i].y}, radius + model.robot_radius);
  }
}

// Above 0 if a disc at `at` would overlap anything.
template <class V>
MAVEVO_INLINE V overlap(const ForageModel& model, const World<V>& world, const Vec2<V>& at,
                        float radius, int own_robot) {
  V worst = max(max(radius - at.x, at.x - (model.width - radius)),
                max(radius - at.y, at.y - (model.height - radius)));
  each_obstacle(model, world, at, radius, own_robot, [&](const Vec2<V>& away, float clearance) {
    worst = max(worst, clearance * clearance - squared(away));
  });
  return worst;
}

// Pushes `at` straight out of each thing it overlaps, which leaves the motion along its surface.
template <class V>
MAVEVO_INLINE void slide(const ForageModel& model, const World<V>& world, Vec2<V>& at, int number) {
  constexpr float kSkin = 0.002f;  // so that rounding cannot leave it overlapping
  const float radius = model.robot_radius;
  each_obstacle(model, world, at, radius, number, [&](const Vec2<V>& away, float clearance) {
    const V distance = squared(away), needed = splat<V>(clearance * clearance);
    if (!lanes_above(needed, distance)) return;
    const V push = (clearance + kSkin) / sqrt(max(distance, splat<V>(1e-12f))) - 1.0f;
    at = {needed > distance ? fma(push, away.x, at.x) : at.x,
          needed > distance ? fma(push, away.y, at.y) : at.y};
  });
  at = {min(max(at.x, splat<V>(radius)), splat<V>(model.width - radius)),
        min(max(at.y, splat<V>(radius)), splat<V>(model.height - radius))};
}

// The wheels run from -1 (still) to 1. The robot turns, then advances; one that is wedged stays.
template <class V>
MAVEVO_INLINE void drive(const ForageModel& model, const World<V>& world, int number, V left,
                         V right) {
  Robot<V>& robot = world.robots[number];
  robot.heading = wrap(fma(right - left, splat<V>(0.5f * model.turn_rate), robot.heading));
  const V stride = (right + left + 2.0f) * (0.5f * model.speed);
  const Vec2<V> ahead = direction(robot.heading);
  Vec2<V> at{fma(stride, ahead.x, robot.x), fma(stride, ahead.y, robot.y)};
  if (model.slide) slide(model, world, at, number);
  const auto blocked = overlap(model, world, at, model.robot_radius, number) > 0.0f;
  robot.x = blocked ? robot.x : at.x;
  robot.y = blocked ? robot.y : at.y;
}

}  // namespace mavevo::MAVEVO_ISA
