// What an aircraft senses, and what its network makes of it.
#pragma once

#include <type_traits>

#include "flight/motion.hpp"
#include "network.hpp"

namespace mavevo::MAVEVO_ISA {

template <int Axes, bool Discrete, bool Team>
struct Layout {
  static constexpr int kAxes = Axes;
  static constexpr bool kDiscrete = Discrete;
  static constexpr int kCrew = Team ? kTeamSize : 1;  // at most
  static constexpr int kOwnInputs = (Axes == 1 ? 2 : 3) * (Discrete ? 4 : 1) + (Axes == 3);
  static constexpr int kInputs = kOwnInputs + (Team ? 2 : 0);
  static constexpr int kOutputs = Axes + 1;  // the last is `signal`
};

// Calls `action` with the number of rotation axes as a compile-time constant.
template <class Action>
void with_axes(const FlightModel& model, Action action) {
  if (model.axes == 1) action(std::integral_constant<int, 1>{});
  if (model.axes == 2) action(std::integral_constant<int, 2>{});
  if (model.axes == 3) action(std::integral_constant<int, 3>{});
}

template <class Action>
void with_layout(const FlightModel& model, Action action) {
  with_axes(model, [&](auto axes) {
    constexpr int kAxes = decltype(axes)::value;
    if (model.crew > 1) {
      model.discrete ? action(Layout<kAxes, true, true>{}) : action(Layout<kAxes, false, true>{});
    } else {
      model.discrete ? action(Layout<kAxes, true, false>{}) : action(Layout<kAxes, false, false>{});
    }
  });
}

// Four 0/1 units, lowest bit first, for the bin that `scaled` (not negative) falls in.
template <class V>
MAVEVO_INLINE void gray_code(V scaled, V* units) {
  const auto bin = truncate(min(scaled, splat<V>(15.0f)));
  const auto code = bin ^ (bin >> 1);
#pragma GCC unroll 4
  for (int bit = 0; bit < 4; ++bit) units[bit] = indicator<V>((code & (1 << bit)) != 0);
}

template <class L, class V>
MAVEVO_INLINE void encode_angle(V angle, int index, V* inputs) {
  if constexpr (L::kDiscrete) {
    gray_code(fma(angle, splat<V>(8.0f), splat<V>(8.0f)), inputs + 4 * index);
  } else {
    inputs[index] = angle;
  }
}

// Fills the aircraft's own inputs and returns its distance from the goal.
template <class L, class V>
MAVEVO_INLINE V sense(const FlightModel& model, const Aircraft<V, L::kAxes>& aircraft,
                      const Vec3<V>& goal, V* inputs) {
  const Vec3<V> offset = goal - aircraft.position;
  const V distance = length(offset);
  if constexpr (L::kDiscrete) {
    gray_code(distance / model.distance_bin, inputs);
  } else {
    inputs[0] = distance / model.distance_scale;
  }
  encode_angle<L>(wrap(atan2(offset.y, offset.x) - aircraft.attitude.heading()), 1, inputs);
  if constexpr (L::kAxes > 1) {
    const V goal_elevation = elevation_angle(offset.z, sqrt(squared_ground_length(offset)));
    encode_angle<L>(goal_elevation - aircraft.attitude.elevation(), 2, inputs);
  }
  if constexpr (L::kAxes == 3) {
    const V bank = aircraft.attitude.bank();
    inputs[L::kOwnInputs - 1] = L::kDiscrete ? round_to(bank, 0.125f) : bank;
  }
  return distance;
}

template <class V>
MAVEVO_INLINE auto are_near(const FlightModel& model, const Vec3<V>& a, const Vec3<V>& b) {
  return dot(a - b, a - b) <= model.teammate_range * model.teammate_range;
}

// Turns the output sums into commands. `signal` stays a sum: above 0 it reports arrival.
template <class L, class V>
MAVEVO_INLINE void activate(V (&outputs)[L::kOutputs]) {
#pragma GCC unroll 3
  for (int axis = 0; axis < L::kAxes; ++axis) outputs[axis] = tanh(outputs[axis]);
}

}  // namespace mavevo::MAVEVO_ISA
