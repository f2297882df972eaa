// The safety layer of an aircraft. It sits after the network, and leaves a command's bits alone
// unless it has to act. docs/safety.md gives the reasoning behind its margins.
#pragma once

#include "flight/free_space.hpp"
#include "flight/motion.hpp"

namespace mavevo::MAVEVO_ISA {

// The way out from the nearest teammates: a turn from one that is on course to pass too close, and
// a climb or descent from one that is near and at much the same height, whatever its course.
template <class V>
struct Conflict {
  V turn{}, climb{};                                                  // 0 while there is no need
  V turning_from = splat<V>(1e30f), climbing_from = splat<V>(1e30f);  // squared distances

  MAVEVO_INLINE void consider(const Guard& guard, const Vec3<V>& offset, const Vec3<V>& velocity,
                              const Vec3<V>& their_velocity, V present) {
    const Vec3<V> drift = their_velocity - velocity;
    const V closest_at = clamp(-dot(offset, drift) / max(dot(drift, drift), splat<V>(1e-12f)), V{},
                               splat<V>(guard.horizon));
    const Vec3<V> miss = fma(closest_at, drift, offset);
    const V distance = dot(offset, offset), on_course = guard.alarm * guard.alarm - dot(miss, miss);
    // Ties are broken so that two aircraft pick opposite ways out: both turn right, one climbs.
    const auto turns = min(min(on_course, turning_from - distance), present) > 0.0f;
    turn = turns ? with_sign(splat<V>(1.0f), -(cross(velocity, miss).z + 1e-3f)) : turn;
    turning_from = turns ? distance : turning_from;

    const V above = fma(splat<V>(guard.lead), drift.z, offset.z);
    const V level = min(guard.range * guard.range - squared_ground_length(offset),
                        guard.alarm - min(abs(above), abs(offset.z)));
    const auto climbs = min(min(max(level, on_course), climbing_from - distance), present) > 0.0f;
    climb = climbs ? with_sign(splat<V>(1.0f), -fma(splat<V>(1e-3f), offset.x, above)) : climb;
    climbing_from = climbs ? distance : climbing_from;
  }
};

// Away from each wall that is too near, in proportion; zero where none is.
template <class V>
MAVEVO_INLINE Vec3<V> way_in(const Guard& guard, const Vec3<V>& position) {
  if (guard.free_space.edges.count > 0) return find_return_offset(guard.free_space, position);
  Vec3<V> sum{};
  for (int i = 0; i < guard.wall_count; ++i) {
    const Wall& wall = guard.walls[i];
    const V depth = max(fma(position.x, splat<V>(wall.x), position.y * wall.y) - wall.limit, V{});
    sum = fma(-depth, {splat<V>(wall.x), splat<V>(wall.y), V{}}, sum);
  }
  return sum;
}

// Changes `commands` where it must, and returns the sum of the Override flags that acted.
template <class V, int Axes>
MAVEVO_INLINE V protect(const Guard& guard, Aircraft<V, Axes>& aircraft,
                        const Conflict<V>& conflict, V* commands) {
  const V one = splat<V>(1.0f);
  const auto command_for = [&](V angle) { return clamp(angle * guard.gain, -one, one); };
  // The nose's motion to the left and upwards, as the horizon has them.
  V turn = commands[0], climb{}, sine{}, cosine = one;
  if constexpr (Axes > 1) climb = commands[1];
  if constexpr (Axes == 3) {
    const V bank = aircraft.attitude.bank();
    sine = sin(bank), cosine = cos(bank);
    turn = fma(commands[0], cosine, -(commands[1] * sine));
    climb = fma(commands[0], sine, commands[1] * cosine);
  }

  turn = conflict.turn != 0.0f ? conflict.turn : turn;
  climb = conflict.climb != 0.0f ? conflict.climb : climb;
  V overrides = abs(Axes > 1 ? conflict.climb : conflict.turn) * (1.0f * kTeammate);

  const Vec3<V> inwards = way_in(guard, aircraft.position);
  const auto fenced = squared_ground_length(inwards) > 0.0f;
  const V to_inside = wrap(atan2(inwards.y, inwards.x) - aircraft.attitude.heading());
  // The fence comes first. A teammate is avoided only on headings that still lead inside.
  V away = command_for(fma(conflict.turn, splat<V>(0.25f), to_inside));
  // Head-on, either way will do. An aircraft with a delay would swing between the two for ever.
  const auto head_on = (fenced ? abs(to_inside) : V{}) > 0.75f;
  away = (head_on ? abs(aircraft.turning) : V{}) > 0.0f ? aircraft.turning : away;
  aircraft.turning = head_on ? away : V{};
  turn = fenced ? away : turn;
  overrides += fenced ? splat<V>(1.0f * kFence) : V{};

  if constexpr (Axes > 1) {
    const V steepest = splat<V>(guard.max_pitch), elevation = aircraft.attitude.elevation();
    const auto levelling_at = [&](float height) {
      const V wanted = clamp((height - aircraft.position.z) * guard.slope, -steepest, steepest);
      return (wanted - elevation) * guard.gain;
    };
    const V limited =
        clamp(clamp(climb, levelling_at(guard.floor), levelling_at(guard.ceiling)), -one, one);
    V changed = abs(limited - climb);
    if constexpr (Axes == 3)
      changed = max(changed, abs(commands[2] - commands[0]) - guard.max_roll);
    overrides += changed > 0.0f ? splat<V>(1.0f * kHeight) : V{};
    climb = limited;
  }

  if constexpr (Axes == 3) {
    const V yaw = fma(turn, cosine, climb * sine), pitch = fma(climb, cosine, -(turn * sine));
    const V excess = max(max(abs(yaw), abs(pitch)), one);
    // A turn that lags would come out in another direction if the aircraft rolled on meanwhile.
    const V most = overrides == splat<V>(1.0f * kHeight) ? splat<V>(guard.max_roll) : V{};
    const V roll = clamp(commands[2] - commands[0], -most, most);
    commands[2] = overrides > 0.0f ? clamp(yaw / excess + roll, -one, one) : commands[2];
    commands[0] = overrides > 0.0f ? yaw / excess : commands[0];
    commands[1] = overrides > 0.0f ? pitch / excess : commands[1];
  } else {
    commands[0] = turn;
    if constexpr (Axes == 2) commands[1] = climb;
  }
  return overrides;
}

}  // namespace mavevo::MAVEVO_ISA
