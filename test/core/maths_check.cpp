// Prints facts about the core's elementary functions, for test_maths.py.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "maths.hpp"
#include "random.hpp"

namespace core = mavevo::baseline;

int main() {
  long reversals = 0, uneven = 0, misrounded = 0;
  double tanh_error = 0, angle_error = 0, sine_error = 0;

  float previous = 0;
  for (float x = 0x1p-22f; x < 16; x = std::nextafter(x, 17.0f)) {
    const float y = core::tanh(x);
    reversals += y < previous;
    uneven += core::tanh(-x) != -y;
    if (y != previous) tanh_error = std::max(tanh_error, std::abs(y - std::tanh(double{x})));
    previous = y;
  }

  for (int i = 0; i < 2000000; ++i) {
    const float a = core::uniform(1, i), b = core::uniform(2, i);
    const double angle = std::atan2(double{a}, double{b}) / M_PI;
    angle_error = std::max(angle_error, std::abs(core::atan2(a, b) - angle));
    sine_error = std::max({sine_error, std::abs(core::sin(a) - std::sin(M_PI * a)),
                           std::abs(core::cos(a) - std::cos(M_PI * a))});

    // In the last two lanes the exact result is a hair off a tie, where rounding twice goes wrong.
    const float hair = 0x1p-23f * static_cast<float>(1 + i % 100), c = 1.5f + a / 2;
    const core::Wide x{a, a, 1 + hair, -1 - hair},
        y{b, b, (1 - hair) * 0x1p-24f, (1 - hair) * 0x1p-24f};
    const core::Wide z{c, -a * b, c, c}, fused = core::fma(x, y, z);
    for (int lane = 0; lane < 4; ++lane)
      misrounded += fused[lane] != std::fmaf(x[lane], y[lane], z[lane]);
  }

  std::printf("%ld %ld %ld %g %g %g %a %a %a %a\n", reversals, uneven, misrounded, tanh_error,
              angle_error, sine_error, core::tanh(0.0f), core::tanh(9.5f), core::tanh(3e38f),
              core::atan2(0.0f, 0.0f));
}
