// The flight entry points, which exist once per instruction set.
#pragma once

#include <atomic>
#include <cstdint>

#include "flight/model.hpp"

namespace mavevo {

struct FlightKernels {
  // Threads that share `cursor` share the batch.
  void (*fly)(const FlightModel&, const FlightBatch&, std::atomic<std::int64_t>& cursor);
  void (*trace)(const FlightModel&, const float* weights, const FlightStart&, const FlightObserver&,
                double* measures);
  void (*compute_outputs)(const FlightModel&, const float* weights, const float* inputs,
                          std::int64_t row_count, float* outputs);
  FlightStart (*start)(const FlightModel&, std::uint64_t key, std::int64_t episode);
  void (*uniform)(std::uint64_t key, std::int64_t count, float* values);
  // The numbers of inputs, outputs and weights.
  void (*sizes)(const FlightModel&, int* sizes);
  FlightRemote* (*remote)(const FlightModel&, std::int64_t episodes, std::uint64_t key);
};

namespace baseline {
extern const FlightKernels kFlight;
}
namespace avx2 {
extern const FlightKernels kFlight;
}
namespace avx512 {
extern const FlightKernels kFlight;
}

}  // namespace mavevo
