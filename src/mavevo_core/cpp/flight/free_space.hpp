// The guard's direction for a fence that is not one convex polygon.
#pragma once

#include "flight/model.hpp"
#include "maths.hpp"

namespace mavevo::MAVEVO_ISA {

// The horizontal vector from `position` to the nearest point of `segments`.
template <class V>
MAVEVO_INLINE Vec3<V> find_nearest_offset(const Segments& segments, const Vec3<V>& position) {
  Vec3<V> nearest{};
  V least = splat<V>(1e30f);
  for (int i = 0; i < segments.count; ++i) {
    const Segment& segment = segments.items[i];
    const V x = segment.x - position.x, y = segment.y - position.y;
    const V along =
        clamp(-(x * segment.unit_x + y * segment.unit_y), V{}, splat<V>(segment.length));
    const V offset_x = x + along * segment.unit_x, offset_y = y + along * segment.unit_y;
    const V squared_distance = offset_x * offset_x + offset_y * offset_y;
    const auto is_nearer = squared_distance < least;
    nearest.x = is_nearer ? offset_x : nearest.x;
    nearest.y = is_nearer ? offset_y : nearest.y;
    least = min(squared_distance, least);
  }
  return nearest;
}

// The vector to the nearest point of the free space, or zero inside it. An aircraft that is within
// `margin` of that point is inside the fence. A sum of repulsions from the edges has no such bound:
// it cancels between the walls of a narrow passage.
template <class V>
[[gnu::noinline]] Vec3<V> find_return_offset(const FreeSpace& space, const Vec3<V>& position) {
  const V margin_squared = splat<V>(space.margin * space.margin);
  const V clearance_squared = squared_ground_length(find_nearest_offset(space.edges, position));
  if (!lanes_above(margin_squared, clearance_squared)) return {V{}, V{}, V{}};
  const Vec3<V> offset = find_nearest_offset(space.boundary, position);
  const auto is_in_margin = clearance_squared < margin_squared;
  return {is_in_margin ? offset.x : V{}, is_in_margin ? offset.y : V{}, V{}};
}

}  // namespace mavevo::MAVEVO_ISA
