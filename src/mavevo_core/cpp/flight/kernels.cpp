// Compiled once per instruction set: instantiates the rules for every architecture.
#include "flight/kernels.hpp"

#include "flight/fleet.hpp"
#include "flight/remote.hpp"

namespace mavevo::MAVEVO_ISA {
namespace {

void sizes(const FlightModel& model, int* sizes) {
  with_layout(model, [&](auto layout) {
    sizes[0] = layout.kInputs;
    sizes[1] = layout.kOutputs;
    sizes[2] = weight_count(layout.kInputs, model.hidden, layout.kOutputs);
  });
}

// Hands a batch's episodes to a fleet, and files their results.
class Queue {
 public:
  Queue(const FlightModel& model, const FlightBatch& batch, std::atomic<std::int64_t>& cursor,
        const FlightStart* fixed_start = nullptr)
      : model_(model), batch_(batch), cursor_(cursor), fixed_start_(fixed_start) {
    int counts[3] = {};
    sizes(model, counts);
    weight_count_ = counts[2];
  }

  template <class AnyFleet>
  [[gnu::noinline]] void next(AnyFleet& fleet, int lane) {
    if (position_ % kClaim == 0 && position_ < total_) {
      position_ = cursor_.fetch_add(kClaim, std::memory_order_relaxed);
    }
    if (position_ >= total_) return;
    const std::int64_t episode = position_ % batch_.episodes;
    const std::int64_t owner = batch_.order[position_ / batch_.episodes];
    const std::int64_t group = owner / batch_.genomes, genome = owner % batch_.genomes;
    ++position_;
    fleet.board(lane, episode * batch_.groups * batch_.genomes + owner,
                batch_.weights + owner * weight_count_,
                fixed_start_
                    ? *fixed_start_
                    : genome_start(model_, batch_.keys[group], batch_.shared_episodes ? 0 : genome,
                                   batch_.first_episode + episode));
  }

  void finish(std::int64_t ticket, const Score& score) const {
    score.file(model_, batch_.results + ticket, total_);
  }

 private:
  static constexpr std::int64_t kClaim = 8;  // episodes taken from the shared cursor at a time

  const FlightModel& model_;
  const FlightBatch& batch_;
  std::atomic<std::int64_t>& cursor_;
  const FlightStart* const fixed_start_;
  const std::int64_t total_ = batch_.groups * batch_.genomes * batch_.episodes;
  std::int64_t position_ = 0, weight_count_;
};

void drain(const FlightModel& model, Queue queue, const FlightObserver* observer) {
  with_layout(model, [&](auto layout) { Fleet<decltype(layout)>(model, observer).run(queue); });
}

void fly(const FlightModel& model, const FlightBatch& batch, std::atomic<std::int64_t>& cursor) {
  drain(model, Queue(model, batch, cursor), nullptr);
}

void trace(const FlightModel& model, const float* weights, const FlightStart& start,
           const FlightObserver& observer, double* measures) {
  const std::int64_t only = 0;
  const FlightBatch batch{weights, nullptr, &only, 1, 1, 1, 0, true, measures};
  std::atomic<std::int64_t> cursor{0};
  drain(model, Queue(model, batch, cursor, &start), &observer);
}

void compute_outputs(const FlightModel& model, const float* weights, const float* inputs,
                     std::int64_t row_count, float* outputs) {
  with_layout(model, [&](auto layout) {
    Fleet<decltype(layout)>::compute_outputs(model.hidden, weights, inputs, row_count, outputs);
  });
}

FlightStart start(const FlightModel& model, std::uint64_t key, std::int64_t episode) {
  return genome_start(model, key, 0, episode);
}

void fill_uniform(std::uint64_t key, std::int64_t count, float* values) {
  for (std::int64_t i = 0; i < count; ++i) values[i] = uniform(key, i);
}

FlightRemote* remote(const FlightModel& model, std::int64_t episodes, std::uint64_t key) {
  FlightRemote* made = nullptr;
  with_layout(
      model, [&](auto layout) { made = new RemoteFleets<decltype(layout)>(model, episodes, key); });
  return made;
}

}  // namespace

const FlightKernels kFlight{fly, trace, compute_outputs, start, fill_uniform, sizes, remote};

}  // namespace mavevo::MAVEVO_ISA
