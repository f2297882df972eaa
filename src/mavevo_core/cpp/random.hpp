// Keyed random numbers: a draw depends on a key and an index, never on what was drawn before.
// The mixer is SplitMix64 (Steele, Lea and Flood, "Fast splittable pseudorandom number
// generators").
#pragma once

#include <cstdint>

#include "lanes.hpp"

namespace mavevo::MAVEVO_ISA {

MAVEVO_INLINE std::uint64_t substream(std::uint64_t key, std::uint64_t index) {
  std::uint64_t z = key + (index + 1) * 0x9E3779B97F4A7C15u;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
  return z ^ (z >> 31);
}

// Uniform between -1 and 1, symmetric, in 2^23 steps.
MAVEVO_INLINE float uniform(std::uint64_t key, std::uint64_t index) {
  const auto odd = static_cast<std::int32_t>(substream(key, index) >> 40) | 1;
  return static_cast<float>(odd - (1 << 23)) * 0x1p-23f;
}

}  // namespace mavevo::MAVEVO_ISA
