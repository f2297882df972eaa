// Recurrent networks of any topology, a different one in each lane.
#pragma once

#include "forage/model.hpp"
#include "maths.hpp"

namespace mavevo::MAVEVO_ISA {

// The lanes share one list of links: all that any of them has, at zero weight where one has not.
// A neuron adds its sources in order of number, so a lane's bits do not depend on its neighbours.
class Graphs {
 public:
  Graphs() = default;
  Graphs(const Graphs&) = delete;
  ~Graphs() {
    delete[] memory_;
    delete[] sources_;
  }

  // Lane i runs graphs[i * stride]; any further lanes repeat the first.
  void load(const Graph* graphs, int lanes, int stride) {
    for (int lane = 0; lane < lanes; ++lane) {
      const int neurons = kWheels + graphs[lane * stride].hidden;
      if (neurons > neurons_) neurons_ = neurons;
    }
    const int width = kGraphInputs + neurons_, slots = neurons_ * width;
    // `slot_of` numbers the pairs in use, by target and then source.
    sources_ = new int[2 * slots]();
    int* slot_of = sources_ + slots;
    const auto each_link = [&](auto visit) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const Graph& graph = graphs[lane < lanes ? lane * stride : 0];
        for (const Link* link = graph.links; link != graph.links + graph.link_count; ++link) {
          visit(slot_of[(link->target - kGraphInputs) * width + link->source], lane, link->weight);
        }
      }
    };
    each_link([](int& slot, int, float) { slot = 1; });
    int used = 0;
    for (int pair = 0; pair < slots; ++pair) {
      if (slot_of[pair]) sources_[slot_of[pair] = used++] = pair % width;
      ends_[pair / width] = used;
    }
    memory_ = new Wide[width + neurons_ + used]();
    memory_[kSensors] = splat<Wide>(1.0f);
    each_link([&](int& slot, int lane, float weight) { weights()[slot][lane] = weight; });
  }

  int neurons() const { return neurons_; }
  Wide* sensors() { return memory_; }
  Wide* activity() { return memory_ + kGraphInputs; }  // the wheels first

  // One synchronous update: every neuron reads the sensors and the last tick's activity.
  MAVEVO_INLINE void update(float gain) {
    const Wide* weight = weights();
    Wide* sums = activity() + neurons_;
    for (int neuron = 0, link = 0; neuron < neurons_; ++neuron) {
      Wide sum{};
      for (; link < ends_[neuron]; ++link) sum = fma(weight[link], memory_[sources_[link]], sum);
      sums[neuron] = sum;
    }
    for (int neuron = 0; neuron < neurons_; ++neuron)
      activity()[neuron] = tanh(gain * sums[neuron]);
  }

 private:
  Wide* weights() { return activity() + 2 * neurons_; }

  int neurons_ = 0;
  Wide* memory_ = nullptr;  // inputs, activity, sums, weights
  int* sources_ = nullptr;
  int ends_[kWheels + kMaxHidden];  // of each neuron's links
};

}  // namespace mavevo::MAVEVO_ISA
