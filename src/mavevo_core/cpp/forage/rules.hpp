// Where cubes appear, and how they pay.
#pragma once

#include "forage/drive.hpp"
#include "random.hpp"

namespace mavevo::MAVEVO_ISA {

constexpr float kNowhere = -1e9f;

// Moves a robot or cube to the sequence's next free place. In a full arena it stays where it is.
template <class Thing>
bool move_to_free_place(const ForageModel& model, const World<float>& world, Sequence& sequence,
                        Thing& thing, float radius) {
  constexpr int kAttempts = 10000;
  const Vec2<float> before{thing.x, thing.y};
  thing.x = thing.y = kNowhere;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::uint64_t key = substream(sequence.key, sequence.drawn++);
    const Vec2<float> at{fma(uniform(key, 0), model.width / 2 - radius, model.width / 2),
                         fma(uniform(key, 1), model.height / 2 - radius, model.height / 2)};
    if (overlap(model, world, at, radius, -1) <= 0) {
      thing.x = at.x, thing.y = at.y;
      return true;
    }
  }
  thing.x = before.x, thing.y = before.y;
  return false;
}

// Finds a place for each robot and cube that overlaps something or is outside the arena.
// Returns whether there was room.
inline bool settle(const ForageModel& model, const World<float>& world, Sequence& sequence) {
  const auto settle_one = [&](auto& thing, float radius) {
    const Vec2<float> at{thing.x, thing.y};
    thing.x = thing.y = kNowhere;
    if (overlap(model, world, at, radius, -1) > 0) {
      return move_to_free_place(model, world, sequence, thing, radius);
    }
    thing.x = at.x, thing.y = at.y;
    return true;
  };
  bool room = true;
  for (int i = 0; room && i < model.cube_count; ++i)
    room = settle_one(world.cubes[i], model.cube_radius);
  for (int i = 0; room && i < model.robot_count; ++i)
    room = settle_one(world.robots[i], model.robot_radius);
  return room;
}

// A robot has been near cubes for long enough: the nearest gives a point, and goes after its last.
// Returns the point, or 0 if another robot has just taken the last one.
inline int pay(const ForageModel& model, const World<float>& world, Sequence& sequence,
               int number) {
  Robot<float>& robot = world.robots[number];
  const auto distance = [&](const Cube<float>* cube) {
    return squared(Vec2<float>{cube->x - robot.x, cube->y - robot.y});
  };
  Cube<float>* nearest = world.cubes;
  for (int i = 1; i < model.cube_count; ++i) {
    if (distance(world.cubes + i) < distance(nearest)) nearest = world.cubes + i;
  }
  if (distance(nearest) > model.nearby * model.nearby) {
    robot.ticks_nearby -= 1;
    return 0;
  }
  robot.ticks_nearby = 0;
  if (--nearest->points <= 0) {
    move_to_free_place(model, world, sequence, *nearest, model.cube_radius);
    nearest->points = model.points_per_cube;
  }
  return 1;
}

}  // namespace mavevo::MAVEVO_ISA
