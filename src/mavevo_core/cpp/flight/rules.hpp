// The tasks' rules: where an episode starts, how the goal flees, and what a signal earns.
#pragma once

#include "flight/command_statistics.hpp"
#include "flight/model.hpp"
#include "maths.hpp"
#include "random.hpp"

namespace mavevo::MAVEVO_ISA {

inline FlightStart draw_start(const FlightModel& model, std::uint64_t key, std::int64_t episode) {
  FlightStart start{};
  const float centre[3] = {model.volume[0] / 2, model.volume[1] / 2, model.volume[2] / 2};
  for (int axis = 0; axis < 3; ++axis) {
    const float middle = centre[axis] + model.goal_offset[axis];
    start.goal[axis] = axis == 2 && model.axes == 1
                           ? centre[axis]
                           : fma(uniform(key, axis), model.goal_spread[axis], middle);
  }
  for (int aircraft = 0; aircraft < model.crew; ++aircraft) {
    const int corner =
        model.crew > 1 ? aircraft : episode % (model.start_count ? model.start_count : 4);
    float* pose = start.poses[aircraft];
    pose[0] = corner & 1 ? model.volume[0] - model.start_inset : model.start_inset;
    pose[1] = corner & 2 ? model.volume[1] - model.start_inset : model.start_inset;
    pose[2] = centre[2];
    for (int axis = 0; model.start_count && axis < (model.axes == 1 ? 2 : 3); ++axis) {
      pose[axis] = model.starts[corner][axis];
    }
    for (int axis = 0; axis < (model.axes == 1 ? 2 : 3); ++axis) {
      const float spread = model.start_spread[axis];
      if (spread > 0) pose[axis] = fma(uniform(key, 7 + 3 * aircraft + axis), spread, pose[axis]);
    }
    const float inwards = atan2(centre[1] - pose[1], centre[0] - pose[0]);
    pose[3] = wrap(fma(uniform(key, 3 + aircraft), model.heading_spread, inwards));
    if (model.axes > 1 && model.pitch_spread > 0) {
      start.pitches[aircraft] = uniform(key, 30 + aircraft) * model.pitch_spread;
    }
  }
  if (model.rough) {
    const float towards = uniform(key, 19), strength = abs(uniform(key, 20)) * model.wind;
    start.wind[0] = strength * cos(towards), start.wind[1] = strength * sin(towards);
    const auto some = [&](int draw, float most) {
      return most * fma(uniform(key, draw), 0.25f, 0.75f);
    };
    const Flaws<float>& worst = model.flaws;
    const auto limit = [&](int draw, float least) {
      return least * fma(uniform(key, draw), 0.125f, 1.125f);
    };
    start.flaws = {some(21, worst.lag),         some(22, worst.delay),
                   some(23, worst.noise),       some(24, worst.heading_noise),
                   limit(25, worst.turn_limit), limit(26, worst.climb_limit),
                   limit(27, worst.dive_limit)};
    start.seed = abs(uniform(key, 28)) * 0x1p23f;
  }
  return start;
}

inline FlightStart genome_start(const FlightModel& model, std::uint64_t key, std::int64_t genome,
                                std::int64_t episode) {
  return draw_start(model, substream(substream(key, genome), episode), episode);
}

// How far a point is beyond the nearest wall; not above 0 inside the volume.
template <class V>
MAVEVO_INLINE V beyond_walls(const FlightModel& model, const Vec3<V>& point) {
  const V below = -min(min(point.x, point.y), point.z);
  return max(max(below, point.x - model.volume[0]),
             max(point.y - model.volume[1], point.z - model.volume[2]));
}

// The better allowed way to step along one axis, and the gain: that step times the goal's lead.
template <class V>
struct Escape {
  V step, gain;
};

template <class V>
MAVEVO_INLINE Escape<V> escape_along(V goal, V lead, float stride, float size, float margin) {
  const V away = with_sign(splat<V>(stride), lead);
  const V landing = goal + away;
  const V step = min(landing - margin, (size - margin) - landing) < 0.0f ? -away : away;
  return {step, step * lead};
}

// The step, among 26 directions (8 on a plane), that leaves the goal farthest from the aircraft.
// All are equally long, so that is the one with most gain. Gains add over axes, so the best
// direction along k axes takes the k axes that gain most: three candidates, not 26.
template <int Axes, class V>
MAVEVO_INLINE Vec3<V> flee_step(const FlightModel& model, const Vec3<V>& goal,
                                const Vec3<V>& aircraft) {
  constexpr bool kPlanar = Axes == 1;
  constexpr float kShare[] = {1.0f, 0.707106781f, 0.577350269f};
  const Vec3<V> lead = goal - aircraft;
  const V never = splat<V>(-1e30f);
  Vec3<V> best{};
  V best_gain = never;
#pragma GCC unroll 3
  for (int k = 1; k <= (kPlanar ? 2 : 3); ++k) {
    const float stride = model.goal_step * kShare[k - 1], margin = model.goal_margin;
    const Escape<V> x = escape_along(goal.x, lead.x, stride, model.volume[0], margin);
    const Escape<V> y = escape_along(goal.y, lead.y, stride, model.volume[1], margin);
    const Escape<V> z = kPlanar ? Escape<V>{V{}, never}
                                : escape_along(goal.z, lead.z, stride, model.volume[2], margin);
    Vec3<V> step{x.step, y.step, z.step};
    if (k == 1) {
      const V most = max(max(x.gain, y.gain), z.gain);
      step.x = x.gain == most ? x.step : V{};
      step.y = x.gain == most ? V{} : y.gain == most ? y.step : V{};
      step.z = max(x.gain, y.gain) == most ? V{} : z.step;
    } else if (k == 2) {
      const V least = min(min(x.gain, y.gain), z.gain);
      step.z = z.gain == least ? V{} : z.step;
      step.y = z.gain == least ? y.step : y.gain == least ? V{} : y.step;
      step.x = min(y.gain, z.gain) == least ? x.step : V{};
    }
    const V gain = dot(step, lead);
    const auto better = gain > best_gain;
    best = {better ? step.x : best.x, better ? step.y : best.y, better ? step.z : best.z};
    best_gain = max(gain, best_gain);
  }
  return best;
}

// An aircraft's distances from the goal, as it leaves its episode.
struct Departure {
  float start, closest, last;
  bool signalled;
};

// What one episode has earned so far.
struct Score {
  float progress = 0, steps = 0;  // these and the next are sums over the aircraft that have left
  float approach = 0, nearness = 0, precision = 0, arrivals = 0;
  float command_effort = 0, command_change = 0;
  float claimed_until = -1;
  bool success = false;

  // A signal at `step` claims the goal for the `claim_window` steps after it. A second signal in
  // the same step meets that claim too.
  void leave(const FlightModel& model, float step, const Departure& aircraft) {
    const float radius = model.goal_radius;
    steps += step + 1;
    approach += 1 - max(aircraft.closest - radius, 0.0f) / max(aircraft.start - radius, radius);
    nearness += radius / max(aircraft.closest, radius);
    if (!aircraft.signalled) return;
    progress += aircraft.start - aircraft.last;
    precision += radius / max(aircraft.last, radius);
    if (aircraft.last > radius) return;
    success = success || model.crew == 1 || step <= claimed_until;
    arrivals += 1;
    claimed_until = step + model.claim_window;
  }

  // Once for each aircraft, as it leaves.
  void add_commands(const CommandStatistics<float>& statistics) {
    command_effort += statistics.square_sum / max(statistics.count, 1.0f);
    command_change += statistics.change_sum / max(statistics.count, 1.0f);
  }

  void file(const FlightModel& model, double* measures, std::int64_t stride) const {
    // On a grid of 2^-16, so that any sum over episodes is exact in a double.
    const auto mean = [&](float sum) {
      const double each = sum / model.crew;
      return static_cast<std::int64_t>(each * 0x1p16) * 0x1p-16;
    };
    measures[kProgress * stride] = mean(progress);
    measures[kSuccess * stride] = success;
    measures[kHalfSuccess * stride] = arrivals > 0 && !success;
    measures[kSteps * stride] = steps;
    measures[kApproach * stride] = mean(approach);
    measures[kNearness * stride] = mean(nearness);
    measures[kPrecision * stride] = mean(precision);
    measures[kArrivals * stride] = mean(arrivals);
    measures[kCommandEffort * stride] = mean(command_effort);
    measures[kCommandChange * stride] = mean(command_change);
  }
};

}  // namespace mavevo::MAVEVO_ISA
