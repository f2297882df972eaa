// A feed-forward network whose hidden units are tanh.
// Weights lie neuron by neuron, first layer first: one weight per input, then the bias.
// A weight, `W`, is either a `V` or a float that all lanes share.
#pragma once

#include "flight/model.hpp"
#include "maths.hpp"

namespace mavevo::MAVEVO_ISA {

// Neurons that are worked on together: as many as there are registers for.
constexpr int kGroup = kLanes == 16 ? 10 : kLanes == 8 ? 5 : 3;

constexpr int weight_count(int sources, const Hidden& hidden, int outputs) {
  int count = 0;
  for (int layer = 0; layer < kMaxLayers && hidden.units[layer] > 0; ++layer) {
    count += hidden.units[layer] * (sources + 1);
    sources = hidden.units[layer];
  }
  return count + outputs * (sources + 1);
}

template <int Neurons, int Inputs, class W, class V>
MAVEVO_INLINE void neuron_sums(const W* weights, const V (&inputs)[Inputs], V (&sums)[Neurons]) {
  MAVEVO_EACH(n, Neurons) sums[n] = splat<V>(weights[n * (Inputs + 1) + Inputs]);
  MAVEVO_EACH(i, Inputs) {
    MAVEVO_EACH(n, Neurons)
    sums[n] = fma(splat<V>(weights[n * (Inputs + 1) + i]), inputs[i], sums[n]);
  }
}

// Fills in a layer from `neuron` on, while `Group` more are left.
template <int Group, class W, class V>
MAVEVO_INLINE void fill_layer(const W* weights, const V* values, int count, V* next, int& neuron,
                              int neurons, bool last) {
  for (; neuron + Group <= neurons; neuron += Group) {
    const W* own = weights + neuron * (count + 1);
    V sums[Group];
    MAVEVO_EACH(n, Group) sums[n] = splat<V>(own[n * (count + 1) + count]);
    for (int i = 0; i < count; ++i) {
      MAVEVO_EACH(n, Group) sums[n] = fma(splat<V>(own[n * (count + 1) + i]), values[i], sums[n]);
    }
    if (!last) tanh_each<Group>(sums);
    MAVEVO_EACH(n, Group) next[neuron + n] = sums[n];
  }
}

// For several hidden layers, whose activity cannot stay in registers.
template <class W, class V>
[[gnu::noinline]] void deep_sums(const W* weights, const Hidden& hidden, const V* values, int count,
                                 V* sums, int outputs) {
  V activity[2][kMaxDeepUnits];
  for (int layer = 0;; ++layer) {
    const bool last = layer == kMaxLayers || hidden.units[layer] == 0;
    const int neurons = last ? outputs : hidden.units[layer];
    V* next = last ? sums : activity[layer % 2];
    int neuron = 0;
    fill_layer<8>(weights, values, count, next, neuron, neurons, last);
    fill_layer<3>(weights, values, count, next, neuron, neurons, last);
    fill_layer<1>(weights, values, count, next, neuron, neurons, last);
    if (last) return;
    weights += neurons * (count + 1), values = next, count = neurons;
  }
}

// Adds a lone hidden layer's units to the sums from `unit` on, while `Group` more are left.
template <int Group, int Inputs, int Outputs, class W, class V>
MAVEVO_INLINE void add_units(const W* weights, int hidden, int& unit, const V (&inputs)[Inputs],
                             V (&sums)[Outputs]) {
  for (; unit + Group <= hidden; unit += Group) {
    const W* outgoing = weights + hidden * (Inputs + 1) + unit;
    V activity[Group];
    neuron_sums(weights + unit * (Inputs + 1), inputs, activity);
    tanh_each<Group>(activity);
    MAVEVO_EACH(u, Group) {
      MAVEVO_EACH(o, Outputs)
      sums[o] = fma(splat<V>(outgoing[o * (hidden + 1) + u]), activity[u], sums[o]);
    }
  }
}

// The output units' sums, before any activation.
template <int Inputs, int Outputs, class W, class V>
MAVEVO_INLINE void output_sums(const W* weights, const Hidden& layers, const V (&inputs)[Inputs],
                               V (&sums)[Outputs]) {
  if (layers.units[1] > 0) return deep_sums(weights, layers, inputs, Inputs, sums, Outputs);
  const int hidden = layers.units[0];
  V running[Outputs];
  if (hidden == 0) {
    neuron_sums(weights, inputs, running);
  } else {
    const W* biases = weights + hidden * (Inputs + 1) + hidden;
    MAVEVO_EACH(o, Outputs) running[o] = splat<V>(biases[o * (hidden + 1)]);
    int unit = 0;
    add_units<kGroup>(weights, hidden, unit, inputs, running);
    add_units<(kGroup - 1) / 2>(weights, hidden, unit, inputs, running);
    add_units<1>(weights, hidden, unit, inputs, running);
  }
  MAVEVO_EACH(o, Outputs) sums[o] = running[o];
}

}  // namespace mavevo::MAVEVO_ISA
