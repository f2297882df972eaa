// The robot's seven sensors.
#pragma once

#include "forage/model.hpp"
#include "maths.hpp"

namespace mavevo::MAVEVO_ISA {

template <class V>
struct Vec2 {
  V x, y;
};

template <class V>
MAVEVO_INLINE Vec2<V> direction(V angle) {
  return {cos(angle), sin(angle)};
}

template <class V>
MAVEVO_INLINE V squared(const Vec2<V>& a) {
  return fma(a.y, a.y, a.x * a.x);
}

template <class Thing, class V>
MAVEVO_INLINE Vec2<V> offset_to(const Thing& thing, const Robot<V>& robot) {
  return {thing.x - robot.x, thing.y - robot.y};
}

// `a` as seen by someone facing along the unit vector `axis`: x ahead, y to the left.
template <class V>
MAVEVO_INLINE Vec2<V> seen_along(const Vec2<V>& a, const Vec2<V>& axis) {
  return {fma(a.x, axis.x, a.y * axis.y), fma(a.y, axis.x, -(a.x * axis.y))};
}

// Above 0 if no box cuts the line from the robot to `offset` away: the separating-axis test.
template <class V>
MAVEVO_INLINE V clear_line(const ForageModel& model, const Robot<V>& robot, const Vec2<V>& offset) {
  const Vec2<V> half{0.5f * offset.x, 0.5f * offset.y}, reach{abs(half.x), abs(half.y)};
  const Vec2<V> middle{robot.x + half.x, robot.y + half.y};
  V least = splat<V>(1.0f);
  for (int i = 0; i < model.box_count; ++i) {
    const Box& box = model.boxes[i];
    const V x = middle.x - box.x, y = middle.y - box.y;
    const V beside = abs(fma(x, half.y, -(y * half.x))) -
                     fma(reach.y, splat<V>(box.half_x), reach.x * box.half_y);
    least =
        min(least, max(beside, max(abs(x) - reach.x - box.half_x, abs(y) - reach.y - box.half_y)));
  }
  return least;
}

// How far a ray from the robot's centre goes before it meets a wall or a box.
template <class V>
MAVEVO_INLINE V fixed_range(const ForageModel& model, const Robot<V>& robot, const Vec2<V>& ray) {
  const V tiny = splat<V>(1e-12f);
  const V per_x = with_sign(1.0f / max(abs(ray.x), tiny), ray.x);
  const V per_y = with_sign(1.0f / max(abs(ray.y), tiny), ray.y);
  V range = min(max(-robot.x * per_x, (model.width - robot.x) * per_x),
                max(-robot.y * per_y, (model.height - robot.y) * per_y));
  for (int i = 0; i < model.box_count; ++i) {
    const Box& box = model.boxes[i];
    const V x0 = (box.x - box.half_x - robot.x) * per_x,
            x1 = (box.x + box.half_x - robot.x) * per_x;
    const V y0 = (box.y - box.half_y - robot.y) * per_y,
            y1 = (box.y + box.half_y - robot.y) * per_y;
    const V enters = max(max(min(x0, x1), min(y0, y1)), V{}),
            leaves = min(max(x0, x1), max(y0, y1));
    range = enters <= leaves ? min(range, enters) : range;
  }
  return range;
}

// Shortens each ray that meets the disc of `radius` at `offset`.
template <bool Skip, int Rays, class V>
MAVEVO_INLINE void meet_disc(const Vec2<V>& offset, float radius, const Vec2<V> (&rays)[Rays],
                             V (&ranges)[Rays]) {
  if constexpr (Skip) {
    // No ray can be shortened by a disc that is farther than the longest of them.
    const V reach = max(max(ranges[0], ranges[1]), ranges[2]) + (radius + 1);
    if (!lanes_above(reach * reach, squared(offset))) return;
  }
#pragma GCC unroll 3
  for (int i = 0; i < Rays; ++i) {
    const Vec2<V> centre = seen_along(offset, rays[i]);
    const V chord = fma(-centre.y, centre.y, splat<V>(radius * radius));
    if (Skip && !lanes_above(min(chord, centre.x), V{})) continue;
    const V range = centre.x - sqrt(max(chord, V{}));
    ranges[i] = min(chord, centre.x) > 0.0f ? min(ranges[i], range) : ranges[i];
  }
}

// The directions that stay the same from tick to tick.
struct SensorLayout {
  explicit SensorLayout(const ForageModel& model)
      : ray(direction(model.ray_angle)),
        inner_edge(direction(0.5f * model.cone_width)),
        outer_edge(direction(1.5f * model.cone_width)) {}

  Vec2<float> ray, inner_edge, outer_edge;
};

// Not above 0 if `point`, in the robot's frame, is within `edge` of straight ahead.
template <class V>
MAVEVO_INLINE V outside_cone(const Vec2<V>& point, const Vec2<float>& edge) {
  return fma(abs(point.y), splat<V>(edge.x), point.x * -edge.y);
}

// Here and below, `distance`, `nearest` and `red` are squared.
constexpr float kFar = 1e30f;

// Above 0 if `cube`, in the robot's frame, is within one of the three cones.
template <class V>
MAVEVO_INLINE V in_cones(const ForageModel& model, const SensorLayout& layout, const Vec2<V>& cube,
                         V distance) {
  return distance < model.red_range * model.red_range ? -outside_cone(cube, layout.outer_edge)
                                                      : V{};
}

template <class V>
MAVEVO_INLINE void sort_into_cone(const SensorLayout& layout, const Vec2<V>& cube, V distance,
                                  V (&red)[3]) {
  const auto aside = outside_cone(cube, layout.inner_edge) > 0.0f;
  const V if_aside = aside ? distance : splat<V>(kFar);
  red[0] = cube.y > 0.0f ? min(red[0], if_aside) : red[0];
  red[1] = aside ? red[1] : min(red[1], distance);
  red[2] = cube.y > 0.0f ? red[2] : min(red[2], if_aside);
}

template <class V>
MAVEVO_INLINE void scale_readings(const ForageModel& model, const V (&red)[3], const V (&ranges)[3],
                                  V nearest, V* readings) {
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    const V gap = max(ranges[i] - model.robot_radius, V{});
    readings[i] = max(1.0f - sqrt(red[i]) / model.red_range, V{});
    readings[3 + i] = max(1.0f - gap / model.proximity_range, V{});
  }
  readings[6] = indicator<V>(nearest <= model.nearby * model.nearby);
}

// `Skip` branches around work that no lane needs, and gives the same readings. It pays when few
// lanes differ; otherwise the branches cost more than they save.
template <bool Skip, class V>
MAVEVO_INLINE void sense(const ForageModel& model, const SensorLayout& layout,
                         const World<V>& world, int number, V* readings) {
  const Robot<V> robot = world.robots[number];
  const Vec2<V> ahead = direction(robot.heading);
  const Vec2<V> fan{splat<V>(layout.ray.x), splat<V>(layout.ray.y)};
  const Vec2<V> rays[3] = {seen_along(ahead, {fan.x, -fan.y}), ahead, seen_along(ahead, fan)};
  const V longest = splat<V>(model.robot_radius + model.proximity_range + 1);
  V ranges[3];
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) ranges[i] = min(fixed_range(model, robot, rays[i]), longest);

  const V far = splat<V>(kFar);
  V nearest = far, red[3] = {far, far, far};
  for (int i = 0; i < model.cube_count; ++i) {
    const Vec2<V> offset = offset_to(world.cubes[i], robot), cube = seen_along(offset, ahead);
    const V distance = squared(offset);
    nearest = min(nearest, distance);
    meet_disc<Skip>(offset, model.cube_radius, rays, ranges);

    const V in_view = in_cones(model, layout, cube, distance);
    if (Skip && !lanes_above(in_view, V{})) continue;
    sort_into_cone(layout, cube,
                   min(in_view, clear_line(model, robot, offset)) > 0.0f ? distance : far, red);
  }
  for (int other = 0; other < model.robot_count; ++other) {
    if (other == number) continue;
    meet_disc<Skip>(offset_to(world.robots[other], robot), model.robot_radius, rays, ranges);
  }
  scale_readings(model, red, ranges, nearest, readings);
}

}  // namespace mavevo::MAVEVO_ISA
