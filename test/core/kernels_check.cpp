// Prints a hash of what the kernels compute, for every flight layout and both kinds of contact.
// Every correct build prints the same. It needs no Python, so it can run under an emulator.
#include <cstdio>
#include <numeric>
#include <vector>

#include "flight/kernels.hpp"
#include "forage/kernels.hpp"

using namespace mavevo;
using baseline::kFlight, baseline::kForage;

template <class T>
std::uint64_t hash(const std::vector<T>& values) {
  std::uint64_t sum = 14695981039346656037u;
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  for (std::size_t i = 0; i < values.size() * sizeof(T); ++i)
    sum = (sum ^ bytes[i]) * 1099511628211u;
  return sum;
}

void report(const char* name, int variant, std::uint64_t bits, double work) {
  std::printf("%s %d %016llx %.0f\n", name, variant, static_cast<unsigned long long>(bits), work);
}

void fly(int variant) {
  auto pick = [rest = variant](int choices) mutable {
    const int choice = rest % choices;
    rest /= choices;
    return choice;
  };
  const Hidden shapes[] = {{}, {{10}}, {{4, 3}}};
  FlightModel model{};
  model.axes = 1 + pick(3), model.hidden = shapes[pick(3)], model.discrete = pick(2);
  model.crew = pick(2) ? kTeamSize : 1, model.rough = model.guarded = pick(2);
  for (int axis = 0; axis < 3; ++axis) model.volume[axis] = 200, model.goal_spread[axis] = 50;
  model.speed = 2, model.max_turn = 0.03f, model.start_inset = 60, model.heading_spread = 0.25f;
  model.goal_radius = 40, model.energy = 100, model.distance_scale = 90, model.distance_bin = 8;
  model.goal_step = 1, model.flee_distance = 60, model.goal_margin = 10;
  model.teammate_range = 50, model.claim_window = 9, model.wind = 0.3f;
  if (model.rough) model.flaws = {3, 1.5f, 1, 0.03f, 0.8f, 0.2f, 0.2f};
  model.guard = {2, {{1, 0, 150}, {0, -1, -50}}, 80, 120, 0.2f, 0.01f, 9, 20, 10, 40, 3, 0.5f, {}};

  constexpr int kGenomes = 80, kEpisodes = 2;
  int sizes[3];
  kFlight.sizes(model, sizes);
  std::vector<float> weights(kGenomes * sizes[2]);
  kFlight.uniform(variant, weights.size(), weights.data());
  std::vector<std::int64_t> order(kGenomes);
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> results(kMeasures * kGenomes * kEpisodes);
  const std::uint64_t key = 1;
  std::atomic<std::int64_t> cursor{0};
  kFlight.fly(
      model, {weights.data(), &key, order.data(), 1, kGenomes, kEpisodes, 0, false, results.data()},
      cursor);
  const auto steps = results.begin() + kSteps * kGenomes * kEpisodes;
  report("flight", variant, hash(results),
         std::accumulate(steps, steps + kGenomes * kEpisodes, 0.0));
}

void forage(bool slide) {
  const ForageModel model{
      200, 200,   1, 6,     2,    {{60, 60, 20, 20}}, slide, 8, 8, 30, 5, 3, 200, 0.17f,
      100, 0.17f, 1, 0.03f, 2.45f};
  constexpr int kWorlds = 21, kRobots = 2 * kWorlds, kNeurons = kWheels + 1;
  constexpr int kLinks = kNeurons * (kGraphInputs + kNeurons);
  std::vector<float> worlds(kWorlds * world_size(model), -1e9f), weights(kRobots * kLinks);
  std::vector<Sequence> sequences(kWorlds);
  for (int i = 0; i < kWorlds; ++i) {
    const World<float> world(model, &worlds[i * world_size(model)]);
    for (int robot = 0; robot < 2; ++robot)
      world.robots[robot].heading = world.robots[robot].ticks_nearby = 0;
    for (int cube = 0; cube < model.cube_count; ++cube) world.cubes[cube].points = 3;
    sequences[i].key = i;
    kForage.settle(model, &world.robots->x, sequences[i]);
  }
  kFlight.uniform(0, weights.size(), weights.data());
  std::vector<Link> links;
  std::vector<Graph> graphs;
  for (int i = 0; i < kRobots * kLinks; ++i)
    links.push_back({i % kLinks / kNeurons, kGraphInputs + i % kNeurons, weights[i]});
  for (int robot = 0; robot < kRobots; ++robot)
    graphs.push_back({&links[robot * kLinks], kLinks, 1});
  std::vector<float> activity(kRobots * kNeurons);
  std::vector<std::int64_t> points(kRobots);
  std::atomic<std::int64_t> cursor{0};
  kForage.run(model,
              {kWorlds, 1000, worlds.data(), sequences.data(), graphs.data(), activity.data(),
               kNeurons, points.data()},
              cursor);
  report("forage", slide, hash(worlds) ^ hash(activity) ^ hash(points),
         std::accumulate(points.begin(), points.end(), 0.0));
}

int main() {
  for (int variant = 0; variant < 72; ++variant) fly(variant);
  for (const bool slide : {false, true}) forage(slide);
}
