// What sets a real aircraft apart from the paper's: wind, noise, delay, lag and limits.
#pragma once

#include "flight/motion.hpp"

namespace mavevo::MAVEVO_ISA {

template <class V>
struct Conditions {
  V wind_x, wind_y, seed;
  V response;  // the share of the way to a command that a step goes
  Flaws<V> flaws;
};

MAVEVO_INLINE Conditions<float> conditions_of(const FlightStart& start) {
  return {start.wind[0], start.wind[1], start.seed, 1 / (1 + start.flaws.lag), start.flaws};
}

// Where the goal seems to be, to an aircraft that is unsure of its place and heading.
MAVEVO_INLINE Vec3<Wide> blurred(const Conditions<Wide>& conditions, const Vec3<Wide>& position,
                                 const Vec3<Wide>& goal, Wide step, int seat) {
  using Bits = std::uint32_t __attribute__((vector_size(sizeof(Wide))));
  // MurmurHash3's finaliser. Each of its four bytes is one draw.
  Bits bits = Bits(truncate(conditions.seed)) * 0x9E3779B9u + Bits(truncate(step)) * kTeamSize +
              static_cast<std::uint32_t>(seat);
  bits = (bits ^ (bits >> 16)) * 0x85EBCA6Bu;
  bits = (bits ^ (bits >> 13)) * 0xC2B2AE35u;
  bits ^= bits >> 16;
  const auto draw = [&](int byte) {
    const Wide value = __builtin_convertvector(WideInt((bits >> (8 * byte)) & 255u), Wide);
    return fma(value, splat<Wide>(1 / 127.5f), splat<Wide>(-1.0f));
  };
  const Wide turn = draw(3) * conditions.flaws.heading_noise;  // small, and in radians
  const Vec3<Wide> seen = fma(conditions.flaws.noise, {draw(0), draw(1), draw(2)}, goal);
  return {fma(turn, position.y - goal.y, seen.x), fma(turn, goal.x - position.x, seen.y), seen.z};
}

// The command of `delay` steps ago, or a blend of the two nearest. `max_delay` bounds `delay`.
template <class V>
MAVEVO_INLINE V delayed(V delay, float max_delay, V command, V (&pending)[kMaxDelay]) {
  V blend = command;
#pragma GCC unroll 8
  for (int age = 0; age < kMaxDelay; ++age) {
    if (age >= max_delay) break;
    const V older = pending[age];
    blend =
        fma(clamp(delay - static_cast<float>(age), V{}, splat<V>(1.0f)), older - command, blend);
    pending[age] = command;
    command = older;
  }
  return blend;
}

// The aircraft drifts, and `commands` become what it makes of them.
template <class V, int Axes>
MAVEVO_INLINE void endure(const FlightModel& model, const Conditions<V>& conditions,
                          Aircraft<V, Axes>& aircraft, V* commands) {
  const Flaws<V>& flaws = conditions.flaws;
  aircraft.position.x += conditions.wind_x;
  aircraft.position.y += conditions.wind_y;
  commands[0] = clamp(commands[0], -flaws.turn_limit, flaws.turn_limit);
#pragma GCC unroll 3
  for (int axis = 0; axis < Axes; ++axis) {
    V &rate = aircraft.rates[axis], command = commands[axis];
    if (model.flaws.delay > 0)
      command = delayed(flaws.delay, model.flaws.delay, command, aircraft.pending[axis]);
    // The grid lets a rate die away to 0, and never reach the slow denormal numbers.
    commands[axis] = rate = round_to(fma(conditions.response, command - rate, rate), 0x1p-20f);
  }
  if constexpr (Axes == 2) {
    const V pitch = aircraft.attitude.pitch, per_angle = splat<V>(1 / max(model.max_turn, 1e-9f));
    commands[1] = aircraft.rates[1] =
        clamp(commands[1], min((-flaws.dive_limit - pitch) * per_angle, V{}),
              max((flaws.climb_limit - pitch) * per_angle, V{}));
  }
}

}  // namespace mavevo::MAVEVO_ISA
