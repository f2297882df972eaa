// How large and how abrupt an aircraft's commands are, after the guard.
#pragma once

#include "lanes.hpp"

namespace mavevo::MAVEVO_ISA {

template <class V>
struct CommandStatistics {
  V previous[3];  // the commands of the step before; 0 at the start
  V square_sum, change_sum;
  V count;  // of the commands in each sum: steps times axes

  // `weight` is 1, or 0 for a step whose commands are not executed.
  template <int Axes>
  MAVEVO_INLINE void add_step(const V* commands, V weight) {
    MAVEVO_EACH(axis, Axes) {
      square_sum += weight * (commands[axis] * commands[axis]);
      change_sum += weight * abs(commands[axis] - previous[axis]);
      previous[axis] = commands[axis];
    }
    count += weight * static_cast<float>(Axes);
  }
};

}  // namespace mavevo::MAVEVO_ISA
