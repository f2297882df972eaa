// `_core.FlightModel`: checks shapes before the kernels see them.
#include "bindings.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "flight/kernels.hpp"

namespace mavevo::flight_bindings {
namespace {

using Indices = py::array_t<std::int64_t, py::array::c_style>;
using Triple = std::array<float, 3>;

// With fewer episodes than this a thread's lanes stand empty for most of the batch.
constexpr std::int64_t kEpisodesPerThread = 256;

const FlightKernels& kernels() { return MAVEVO_CHOSEN(kFlight); }

struct Sizes {
  int inputs, outputs, weights;
};

Sizes sizes_of(const FlightModel& model) {
  int counts[3];
  kernels().sizes(model, counts);
  return {counts[0], counts[1], counts[2]};
}

Guard make_guard(const std::vector<Triple>& walls, const py::kwargs& settings) {
  require(walls.size() <= kMaxWalls, "too many walls");
  const auto get = [&](const char* name) { return settings[name].cast<float>(); };
  Guard guard{static_cast<int>(walls.size()),
              {},
              get("floor"),
              get("ceiling"),
              get("max_pitch"),
              get("slope"),
              get("gain"),
              get("alarm"),
              get("horizon"),
              get("range"),
              get("lead"),
              get("max_roll")};
  Wall* next = guard.walls;
  for (const Triple& wall : walls) *next++ = {wall[0], wall[1], wall[2]};
  return guard;
}

Hidden make_hidden(const std::vector<int>& layers) {
  require(layers.size() <= kMaxLayers, "too many hidden layers");
  Hidden hidden{};
  int* next = hidden.units;
  for (const int units : layers) {
    require(units >= 1 && units <= (layers.size() > 1 ? kMaxDeepUnits : 4096),
            "too few or many hidden units");
    *next++ = units;
  }
  return hidden;
}

FlightModel make_model(int axes, const std::vector<int>& hidden, bool discrete, int crew,
                       Triple volume, Triple goal_offset, Triple goal_spread,
                       const std::vector<Triple>& starts, Triple start_spread,
                       std::optional<Guard> guard, const py::kwargs& settings) {
  require(axes >= 1 && axes <= 3, "axes must be 1, 2 or 3");
  require(crew >= 1 && crew <= kTeamSize && starts.size() <= kTeamSize,
          "too few or many aircraft or starts");
  const auto get = [&](const char* name) { return settings[name].cast<float>(); };
  // Steps are counted in floats, and four aircraft's counts are added.
  require(get("energy") >= 1 && get("energy") <= 4e6f, "energy must be from 1 to 4,000,000");
  FlightModel model{axes,
                    make_hidden(hidden),
                    discrete,
                    crew,
                    {volume[0], volume[1], volume[2]},
                    {goal_offset[0], goal_offset[1], goal_offset[2]},
                    {goal_spread[0], goal_spread[1], goal_spread[2]},
                    static_cast<int>(starts.size()),
                    {},
                    {start_spread[0], start_spread[1], start_spread[2]},
                    get("speed"),
                    get("max_turn"),
                    get("start_inset"),
                    get("heading_spread"),
                    get("goal_radius"),
                    get("energy"),
                    get("distance_scale"),
                    get("distance_bin"),
                    get("goal_step"),
                    get("flee_distance"),
                    get("goal_margin"),
                    get("teammate_range"),
                    get("claim_window"),
                    get("pitch_spread"),
                    settings["rough"].cast<bool>(),
                    get("wind"),
                    {get("lag"), get("delay"), get("noise"), get("heading_noise"),
                     get("turn_limit"), get("climb_limit"), get("dive_limit")},
                    guard.has_value(),
                    guard.value_or(Guard{}),
                    settings["measures_commands"].cast<bool>()};
  for (std::size_t i = 0; i < starts.size(); ++i)
    std::copy_n(starts[i].begin(), 3, model.starts[i]);
  return model;
}

void require_weights(const FlightModel& model, const Floats& weights, int dimensions) {
  require(weights.ndim() == dimensions && weights.shape(dimensions - 1) == sizes_of(model).weights,
          "the weights do not fit the architecture");
}

bool is_permutation(const Indices& order, std::int64_t count) {
  if (order.size() != count) return false;
  std::vector<char> seen(count);
  return std::all_of(order.data(), order.data() + count, [&](std::int64_t index) {
    return index >= 0 && index < count && !seen[index]++;
  });
}

py::array_t<double> fly(const FlightModel& model, const Floats& weights, const Keys& keys,
                        const Indices& order, std::int64_t episodes, std::int64_t first_episode,
                        bool shared_episodes, std::int64_t threads) {
  require_weights(model, weights, 3);
  require(keys.ndim() == 1 && keys.shape(0) == weights.shape(0), "give one key per group");
  require(episodes >= 1 && first_episode >= 0, "episodes must be positive");
  const std::int64_t groups = weights.shape(0), genomes = weights.shape(1);
  require(is_permutation(order, groups * genomes), "the order must list every genome once");
  py::array_t<double> results(std::vector<std::int64_t>{kMeasures, episodes, groups, genomes});
  const FlightBatch batch{weights.data(), keys.data(),     order.data(),
                          groups,         genomes,         episodes,
                          first_episode,  shared_episodes, results.mutable_data()};
  share_work(std::min(threads, groups * genomes * episodes / kEpisodesPerThread),
             [&](auto& cursor) { kernels().fly(model, batch, cursor); });
  return results;
}

py::tuple trace(const FlightModel& model, const Floats& weights, const Floats& start) {
  require_weights(model, weights, 1);
  require(start.nbytes() == sizeof(FlightStart), "a start is a goal, four poses and conditions");
  std::vector<FlightSample> samples;
  const FlightObserver observer{&samples, [](void* context, const FlightSample& sample) {
                                  static_cast<decltype(samples)*>(context)->push_back(sample);
                                }};
  py::array_t<double> measures(kMeasures);
  kernels().trace(model, weights.data(), *reinterpret_cast<const FlightStart*>(start.data()),
                  observer, measures.mutable_data());
  const auto* bytes = reinterpret_cast<const char*>(samples.data());
  return py::make_tuple(py::bytes(bytes, samples.size() * sizeof(FlightSample)), measures);
}

Floats start(const FlightModel& model, std::uint64_t key, std::uint32_t episode) {
  const FlightStart drawn = kernels().start(model, key, episode);
  return Floats(sizeof drawn / sizeof(float), reinterpret_cast<const float*>(&drawn));
}

Floats think(const FlightModel& model, const Floats& weights, const Floats& inputs) {
  require_weights(model, weights, 1);
  const Sizes sizes = sizes_of(model);
  require(inputs.ndim() == 2 && inputs.shape(1) == sizes.inputs,
          "the inputs do not fit the architecture");
  Floats outputs(std::vector<py::ssize_t>{inputs.shape(0), sizes.outputs});
  kernels().compute_outputs(model, weights.data(), inputs.data(), inputs.shape(0),
                            outputs.mutable_data());
  return outputs;
}

// It owns the arrays that each step changes.
struct Remote {
  Remote(const FlightModel& model, py::ssize_t count, std::uint64_t key)
      : inputs(Shape{count, model.crew, sizes_of(model).inputs}),
        distances(Shape{count, model.crew}),
        fates(Shape{count, model.crew}),
        successes(Shape{count}),
        command_count(count * model.crew * sizes_of(model).outputs),
        fleets(kernels().remote(model, count, key)) {
    step(Floats(command_count));  // boards every episode, and so reads no command
  }

  void step(const Floats& commands) {
    require(commands.size() == command_count, "give every output for every aircraft");
    fleets->step({commands.data(), inputs.mutable_data(), distances.mutable_data(),
                  fates.mutable_data(), successes.mutable_data()});
  }

  using Shape = std::vector<py::ssize_t>;
  Floats inputs, distances;
  py::array_t<std::uint8_t> fates;
  py::array_t<bool> successes;
  py::ssize_t command_count;
  std::unique_ptr<FlightRemote> fleets;
};

}  // namespace
}  // namespace mavevo::flight_bindings

void mavevo::bind_flight(py::module_& module) {
  using namespace flight_bindings;
  py::class_<Guard>(module, "Guard").def(py::init(&make_guard), "walls"_a);
  py::class_<FlightModel>(module, "FlightModel")
      .def(py::init(&make_model), "axes"_a, "hidden"_a, "discrete"_a, "crew"_a, "volume"_a,
           "goal_offset"_a, "goal_spread"_a, "starts"_a, "start_spread"_a, "guard"_a)
      .def("fly", &fly, "weights"_a, "keys"_a, "order"_a, "episodes"_a, "first_episode"_a,
           "shared_episodes"_a, "threads"_a)
      .def("trace", &trace, "weights"_a, "start"_a)
      .def("start", &start, "key"_a, "episode"_a)
      .def("think", &think, "weights"_a, "inputs"_a);
  py::class_<Remote>(module, "FlightRemote")
      .def(py::init<const FlightModel&, py::ssize_t, std::uint64_t>(), "model"_a, "count"_a,
           "key"_a)
      .def("step", &Remote::step, "commands"_a)
      .def_readonly("inputs", &Remote::inputs)
      .def_readonly("distances", &Remote::distances)
      .def_readonly("fates", &Remote::fates)
      .def_readonly("successes", &Remote::successes);
}
