// `_core.ForageModel`: checks shapes and links, and numbers each network's hidden neurons.
#include "bindings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "forage/kernels.hpp"
#include "forage/rules.hpp"
#include "forage/single.hpp"

namespace mavevo::forage_bindings {
namespace {

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Worlds = py::array_t<float, py::array::c_style>;

constexpr int kFirstHidden = kGraphInputs + kWheels;
// With fewer ticks than this, starting a thread costs more than it saves.
constexpr std::int64_t kTicksPerThread = 80000;

const ForageKernels& kernels() { return MAVEVO_CHOSEN(kForage); }

ForageModel make_model(std::array<float, 2> size, const std::vector<std::array<float, 4>>& boxes,
                       int cubes, int robots, bool slide, const py::kwargs& settings) {
  require(boxes.size() <= kMaxBoxes, "too many boxes");
  require(cubes >= 1 && cubes <= 4096 && robots >= 1 && robots <= 4096, "too few or many things");
  const auto get = [&](const char* name) { return settings[name].cast<float>(); };
  ForageModel model{size[0],
                    size[1],
                    static_cast<int>(boxes.size()),
                    cubes,
                    robots,
                    {},
                    slide,
                    get("robot_radius"),
                    get("cube_radius"),
                    get("nearby"),
                    get("ticks_per_point"),
                    get("points_per_cube"),
                    get("red_range"),
                    get("cone_width"),
                    get("proximity_range"),
                    get("ray_angle"),
                    get("speed"),
                    get("turn_rate"),
                    get("activation_gain")};
  Box* next = model.boxes;
  for (const auto& box : boxes) *next++ = {box[0], box[1], box[2] / 2, box[3] / 2};
  return model;
}

// Genomes are rows of source, target and weight, in which hidden neurons have large, sparse
// identities. These are numbered in ascending order.
class GraphList {
 public:
  GraphList(const Doubles& rows, const std::vector<std::int64_t>& sizes, int capacity) {
    require(rows.ndim() == 2 && rows.shape(1) == 3, "links are rows of source, target and weight");
    links_.reserve(rows.shape(0));  // the graphs point into it
    for (const std::int64_t size : sizes) {
      const auto done = static_cast<py::ssize_t>(links_.size());
      require(size >= 0 && size <= rows.shape(0) - done, "the sizes do not fit the links");
      add(rows.data() + 3 * done, size, std::min(capacity - kWheels, kMaxHidden));
    }
  }

  const Graph* data() const { return graphs_.data(); }

 private:
  void add(const double* rows, std::int64_t size, int most_hidden) {
    hidden_.clear();
    for (const double* row = rows; row != rows + 3 * size; row += 3) {
      require(row[0] >= 0 && row[1] >= kGraphInputs && std::isfinite(row[2]),
              "a link is not valid");
      for (const double end : {row[0], row[1]}) {
        if (end >= kFirstHidden) hidden_.push_back(end);
      }
    }
    std::sort(hidden_.begin(), hidden_.end());
    hidden_.erase(std::unique(hidden_.begin(), hidden_.end()), hidden_.end());
    require(static_cast<int>(hidden_.size()) <= most_hidden, "too many hidden neurons");
    const auto number = [&](double identity) {
      const auto found = std::lower_bound(hidden_.begin(), hidden_.end(), identity);
      return static_cast<int>(identity < kFirstHidden ? identity
                                                      : kFirstHidden + (found - hidden_.begin()));
    };
    graphs_.push_back(
        {links_.data() + links_.size(), static_cast<int>(size), static_cast<int>(hidden_.size())});
    for (const double* row = rows; row != rows + 3 * size; row += 3) {
      links_.push_back({number(row[0]), number(row[1]), static_cast<float>(row[2])});
    }
  }

  std::vector<Link> links_;
  std::vector<Graph> graphs_;
  std::vector<double> hidden_;
};

py::ssize_t count_worlds(const ForageModel& model, const Worlds& worlds, const Keys& sequences) {
  require(worlds.ndim() == 2 && worlds.shape(1) == world_size(model), "the worlds do not fit");
  require(sequences.size() == 2 * worlds.shape(0), "give a key and a count for each world");
  return worlds.shape(0);
}

Sequence* as_sequences(Keys& sequences) {
  return reinterpret_cast<Sequence*>(sequences.mutable_data());
}

py::array_t<std::int64_t> run(const ForageModel& model, Worlds& worlds, Keys& sequences,
                              Worlds& activity, const Doubles& links,
                              const std::vector<std::int64_t>& sizes, std::int64_t ticks,
                              std::int64_t threads) {
  const py::ssize_t count = count_worlds(model, worlds, sequences), robots = model.robot_count;
  require(activity.ndim() == 2 && activity.shape(0) == count * robots &&
              static_cast<py::ssize_t>(sizes.size()) == count * robots,
          "give a network and a row of activity for each robot");
  const int capacity = static_cast<int>(activity.shape(1));
  const GraphList graphs(links, sizes, capacity);
  py::array_t<std::int64_t> points(count * robots);
  std::fill_n(points.mutable_data(), points.size(), 0);
  const ForageBatch batch{count,
                          ticks,
                          worlds.mutable_data(),
                          as_sequences(sequences),
                          graphs.data(),
                          activity.mutable_data(),
                          capacity,
                          points.mutable_data()};
  share_work(std::min(threads, count * ticks / kTicksPerThread),
             [&](auto& cursor) { kernels().run(model, batch, cursor); });
  return points;
}

bool settle(const ForageModel& model, Worlds& worlds, Keys& sequences) {
  const py::ssize_t count = count_worlds(model, worlds, sequences);
  for (py::ssize_t i = 0; i < count; ++i) {
    if (!kernels().settle(model, worlds.mutable_data(i), as_sequences(sequences)[i])) return false;
  }
  return true;
}

World<float> one_world(const ForageModel& model, Worlds& world, int robot = 0) {
  require(world.size() == world_size(model), "the world does not fit");
  require(robot >= 0 && robot < model.robot_count, "there is no such robot");
  return {model, world.mutable_data()};
}

Floats sense(const ForageModel& model, Worlds& world, int robot) {
  one_world(model, world, robot);
  Floats readings(kSensors);
  kernels().sense(model, world.mutable_data(), robot, readings.mutable_data());
  return readings;
}

Floats think(const ForageModel& model, const Doubles& links, const Floats& readings,
             Worlds& activity) {
  require(readings.ndim() == 2 && readings.shape(1) == kSensors, "give rows of seven readings");
  const GraphList graphs(links, {links.size() / 3}, static_cast<int>(activity.size()));
  Floats wheels(std::vector<py::ssize_t>{readings.shape(0), kWheels});
  kernels().think(model, *graphs.data(), readings.data(), readings.shape(0),
                  activity.mutable_data(), wheels.mutable_data());
  return wheels;
}

// The ranges at `angles`, and each visible cube's x, y and squared distance.
py::tuple measure(const ForageModel& model, Worlds& row, int robot, std::vector<float> angles) {
  const World<float> world = one_world(model, row, robot);
  for (float& angle : angles) angle = baseline::range_along(model, world, robot, angle);
  std::vector<std::array<float, 3>> cubes;
  baseline::each_visible_cube(model, world, robot, [&](const baseline::Sighting& cube) {
    cubes.push_back({cube.at.x, cube.at.y, cube.distance});
  });
  return py::make_tuple(angles, cubes);
}

std::array<float, kSensors> perceive(const ForageModel& model, const std::array<float, 3>& ranges,
                                     const std::vector<std::array<float, 3>>& cubes) {
  std::vector<baseline::Sighting> sightings;
  for (const auto& [x, y, distance] : cubes) sightings.push_back({{x, y}, distance});
  std::array<float, kSensors> readings;
  baseline::perceive(model, {ranges[0], ranges[1], ranges[2]}, sightings.data(), sightings.size(),
                     readings.data());
  return readings;
}

// One tick with the wheels given. A robot with none neither moves nor earns. Returns the points.
std::vector<int> tick(const ForageModel& model, Worlds& row, Keys& sequence,
                      const std::vector<std::optional<std::array<float, kWheels>>>& wheels) {
  const World<float> world = one_world(model, row);
  require(sequence.size() == 2 && static_cast<int>(wheels.size()) == model.robot_count,
          "give a sequence, and wheels for each robot");
  std::vector<int> points(model.robot_count);
  for (int robot = 0; robot < model.robot_count; ++robot) {
    if (wheels[robot])
      world.robots[robot].ticks_nearby += sense(model, row, robot).at(kSensors - 1);
  }
  for (int robot = 0; robot < model.robot_count; ++robot) {
    if (world.robots[robot].ticks_nearby < model.ticks_per_point) continue;
    points[robot] = baseline::pay(model, world, *as_sequences(sequence), robot);
  }
  for (int robot = 0; robot < model.robot_count; ++robot) {
    if (const auto& pair = wheels[robot])
      baseline::drive(model, world, robot, (*pair)[0], (*pair)[1]);
  }
  return points;
}

// It keeps the worlds, and owns the arrays that each step changes.
struct Remote {
  Remote(const ForageModel& model, Worlds own_worlds, Keys own_sequences)
      : worlds(std::move(own_worlds)),
        sequences(std::move(own_sequences)),
        count(count_worlds(model, worlds, sequences)),
        readings(Shape{count, model.robot_count, kSensors}),
        points(Shape{count, model.robot_count}),
        graphs(points.size()),
        activity(kWheels * points.size()),
        batch{
            count,           1,       worlds.mutable_data(), as_sequences(sequences), graphs.data(),
            activity.data(), kWheels, points.mutable_data()},
        blocks(kernels().remote(model, batch)) {
    advance(nullptr);
  }

  void step(const Floats& wheels) {
    require(wheels.size() == kWheels * points.size(), "give two wheels for every robot");
    advance(wheels.data());
  }

  void advance(const float* wheels) {
    std::fill_n(points.mutable_data(), points.size(), 0);
    blocks->step(wheels, readings.mutable_data());
  }

  using Shape = std::vector<py::ssize_t>;
  Worlds worlds;
  Keys sequences;
  py::ssize_t count;
  Floats readings;
  py::array_t<std::int64_t> points;
  std::vector<Graph> graphs;
  std::vector<float> activity;
  ForageBatch batch;
  std::unique_ptr<ForageRemote> blocks;
};

}  // namespace
}  // namespace mavevo::forage_bindings

void mavevo::bind_forage(py::module_& module) {
  using namespace forage_bindings;
  // Arrays that are changed in place must not be converted, which would change a copy.
  py::class_<ForageModel>(module, "ForageModel")
      .def(py::init(&make_model), "size"_a, "boxes"_a, "cubes"_a, "robots"_a, "slide"_a)
      .def("run", &run, "worlds"_a.noconvert(), "sequences"_a.noconvert(), "activity"_a.noconvert(),
           "links"_a, "sizes"_a, "ticks"_a, "threads"_a)
      .def("settle", &settle, "worlds"_a.noconvert(), "sequences"_a.noconvert())
      .def("sense", &sense, "world"_a, "robot"_a)
      .def("think", &think, "links"_a, "readings"_a, "activity"_a.noconvert())
      .def("measure", &measure, "world"_a, "robot"_a, "angles"_a)
      .def("perceive", &perceive, "ranges"_a, "cubes"_a)
      .def("tick", &tick, "world"_a.noconvert(), "sequence"_a.noconvert(), "wheels"_a);
  py::class_<Remote>(module, "ForageRemote")
      .def(py::init<const ForageModel&, Worlds, Keys>(), "model"_a, "worlds"_a, "sequences"_a)
      .def("step", &Remote::step, "wheels"_a)
      .def_readonly("readings", &Remote::readings)
      .def_readonly("points", &Remote::points);
}
