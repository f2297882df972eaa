// Raw measurements, and the readings that they give: what a simulator node sends and a controller
// node makes of it. The pair gives the bits of `sense`, except that a hidden cube is never touched.
#pragma once

#include "forage/sensors.hpp"

namespace mavevo::MAVEVO_ISA {

// How far a ray goes from a robot's centre, at `angle` to its heading.
inline float range_along(const ForageModel& model, const World<float>& world, int number,
                         float angle) {
  const Robot<float>& robot = world.robots[number];
  const Vec2<float> ahead = direction(robot.heading), fan = direction(angle);
  const Vec2<float> rays[] = {angle == 0 ? ahead : seen_along(ahead, {fan.x, -fan.y})};
  float ranges[] = {fixed_range(model, robot, rays[0])};
  for (int i = 0; i < model.cube_count; ++i) {
    meet_disc<false>(offset_to(world.cubes[i], robot), model.cube_radius, rays, ranges);
  }
  for (int other = 0; other < model.robot_count; ++other) {
    if (other == number) continue;
    meet_disc<false>(offset_to(world.robots[other], robot), model.robot_radius, rays, ranges);
  }
  return ranges[0];
}

// A cube in the robot's frame. Its squared distance is kept apart, since rotating it rounds.
struct Sighting {
  Vec2<float> at;
  float distance;
};

template <class Visit>
void each_visible_cube(const ForageModel& model, const World<float>& world, int number,
                       Visit visit) {
  const Robot<float>& robot = world.robots[number];
  for (int i = 0; i < model.cube_count; ++i) {
    const Vec2<float> offset = offset_to(world.cubes[i], robot);
    if (clear_line(model, robot, offset) <= 0) continue;
    visit(Sighting{seen_along(offset, direction(robot.heading)), squared(offset)});
  }
}

inline void perceive(const ForageModel& model, const float (&ranges)[3], const Sighting* cubes,
                     int count, float* readings) {
  const SensorLayout layout(model);
  float nearest = kFar, red[3] = {kFar, kFar, kFar};
  for (const Sighting* cube = cubes; cube != cubes + count; ++cube) {
    nearest = min(nearest, cube->distance);
    if (in_cones(model, layout, cube->at, cube->distance) > 0) {
      sort_into_cone(layout, cube->at, cube->distance, red);
    }
  }
  scale_readings(model, red, ranges, nearest, readings);
}

}  // namespace mavevo::MAVEVO_ISA
