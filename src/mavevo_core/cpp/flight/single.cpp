// One step at a time, for the nodes: `_core.FlightPilot` decides and `_core.FlightEpisode` moves.
// They instantiate the fleet's own rules for plain floats, so they give the same bits.
#include <algorithm>
#include <array>
#include <cstring>

#include "bindings.hpp"
#include "flight/flaws.hpp"
#include "flight/guard.hpp"
#include "flight/kernels.hpp"
#include "flight/pilot.hpp"
#include "flight/rules.hpp"

namespace mavevo::MAVEVO_ISA {
namespace {

using Triple = std::array<float, 3>;
// The position; yaw and pitch, for aircraft without roll; forward and left, for those with it.
using Body = std::array<float, 11>;
// The position, the velocity, and 1 if it is still flying its task.
using Teammate = std::array<float, 7>;

Vec3<float> vector_at(const float* values) { return {values[0], values[1], values[2]}; }

template <int Axes>
Aircraft<float, Axes> aircraft_of(const Body& body) {
  if constexpr (Axes == 3) {
    return {vector_at(&body[0]), {vector_at(&body[5]), vector_at(&body[8])}, {}, {}, {}};
  } else {
    return {vector_at(&body[0]), {body[3], body[4]}, {}, {}, {}};
  }
}

template <int Axes>
Body body_of(const Aircraft<float, Axes>& aircraft) {
  const Vec3<float> at = aircraft.position;
  if constexpr (Axes == 3) {
    const auto& [nose, wing] = aircraft.attitude;
    return {at.x, at.y, at.z, 0, 0, nose.x, nose.y, nose.z, wing.x, wing.y, wing.z};
  } else {
    return {at.x, at.y, at.z, aircraft.attitude.yaw, aircraft.attitude.pitch};
  }
}

class Pilot {
 public:
  Pilot(const FlightModel& model, std::vector<float> weights)
      : model_(model), weights_(std::move(weights)) {
    with_layout(model, [&](auto layout) {
      require(static_cast<int>(weights_.size()) ==
                  weight_count(layout.kInputs, model.hidden, layout.kOutputs),
              "the weights do not fit the architecture");
    });
  }

  // The inputs, outputs, commands after the guard, distance from the goal, overrides, and
  // the guard's `turning` for the next step.
  py::tuple decide(const Body& body, const Triple& goal, const std::vector<Teammate>& teammates,
                   bool claimed, float turning) const {
    const Vec3<float> position = vector_at(&body[0]);
    const bool near = std::any_of(teammates.begin(), teammates.end(), [&](const Teammate& other) {
      return other[6] > 0 && are_near(model_, position, vector_at(&other[0]));
    });
    std::vector<float> inputs, outputs(model_.axes + 1);
    float distance = 0;
    with_layout(model_, [&](auto layout) {
      using L = decltype(layout);
      inputs.resize(L::kInputs);
      distance =
          sense<L>(model_, aircraft_of<L::kAxes>(body), vector_at(goal.data()), inputs.data());
      if constexpr (L::kCrew > 1) inputs[L::kOwnInputs] = near, inputs[L::kOwnInputs + 1] = claimed;
    });
    MAVEVO_CHOSEN(kFlight).compute_outputs(model_, weights_.data(), inputs.data(), 1,
                                           outputs.data());
    Triple commands{};
    std::copy_n(outputs.begin(), model_.axes, commands.begin());
    int overrides = 0;
    with_axes(model_, [&](auto axes) {
      if (!model_.guarded) return;
      auto aircraft = aircraft_of<decltype(axes)::value>(body);
      aircraft.turning = turning;
      Conflict<float> conflict;
      for (const Teammate& other : teammates) {
        conflict.consider(model_.guard, vector_at(&other[0]) - position, velocity(model_, aircraft),
                          vector_at(&other[3]), 1.0f);
      }
      overrides = protect(model_.guard, aircraft, conflict, commands.data());
      turning = aircraft.turning;
    });
    return py::make_tuple(inputs, outputs, commands, distance, overrides, turning);
  }

 private:
  const FlightModel model_;
  const std::vector<float> weights_;
};

class Episode {
 public:
  Episode(const FlightModel& model, std::uint64_t key, std::uint32_t number)
      : model_(model), start_(genome_start(model, key, 0, number)), goal_(vector_at(start_.goal)) {
    with_axes(model, [&](auto axes) {
      for (int member = 0; member < model.crew; ++member) {
        const auto aircraft = take_off<decltype(axes)::value>(start_, member);
        const float away = length(goal_ - aircraft.position);
        crew_.push_back({body_of(aircraft), {}, {}, away, away, true, {}});
      }
    });
    sensed_ = crew_[0].start_distance;
  }

  Body body(int member) const { return crew_.at(member).body; }
  Triple rates(int member) const { return crew_.at(member).rates; }
  bool flying(int member) const { return crew_.at(member).flying; }
  Triple goal() const { return {goal_.x, goal_.y, goal_.z}; }
  Triple wind() const { return {start_.wind[0], start_.wind[1], 0}; }
  bool claimed() const { return step_ <= score_.claimed_until; }

  // The measures, as a batch gives them.
  std::array<double, kMeasures> result() const {
    std::array<double, kMeasures> measures;
    score_.file(model_, measures.data(), 1);
    return measures;
  }

  // The aircraft leaves in this step, at the distance that it sensed.
  void leave(int member, bool signalled) {
    Member& leaving = crew_.at(member);
    if (!leaving.flying) return;
    leaving.flying = false;
    score_.leave(model_, step_,
                 {leaving.start_distance, leaving.closest, distance(leaving), signalled});
    score_.add_commands(leaving.statistics);
  }

  // An aircraft with no commands waits where it is.
  void step(const std::vector<std::optional<Triple>>& commands) {
    measure_commands(commands);
    pass_step([&](auto axes, int member) {
      if (commands[member]) move<decltype(axes)::value>(member, *commands[member]);
    });
  }

  // For aircraft that another simulator moves: `put` each where it is, and `referee` each step.
  void put(int member, const Triple& position) {
    std::copy_n(position.begin(), 3, crew_.at(member).body.begin());
  }
  void referee(const std::vector<std::optional<Triple>>& commands) {
    measure_commands(commands);
    pass_step([&](auto, int member) { judge(member); });
  }

 private:
  struct Member {
    Body body;
    Triple rates;
    float pending[3][kMaxDelay];
    float start_distance, closest;
    bool flying;
    CommandStatistics<float> statistics;
  };

  float distance(const Member& member) const { return length(goal_ - vector_at(&member.body[0])); }

  void measure_commands(const std::vector<std::optional<Triple>>& commands) {
    require(commands.size() == crew_.size(), "give commands for each aircraft");
    with_axes(model_, [&](auto axes) {
      for (std::size_t member = 0; member < crew_.size(); ++member) {
        if (model_.measures_commands && commands[member])
          crew_[member].statistics.add_step<decltype(axes)::value>(commands[member]->data(), 1.0f);
      }
    });
  }

  template <int Axes>
  void move(int number, Triple commands) {
    Member& member = crew_[number];
    auto aircraft = aircraft_of<Axes>(member.body);
    std::copy_n(member.rates.begin(), Axes, aircraft.rates);
    std::memcpy(aircraft.pending, member.pending, sizeof aircraft.pending);
    if (model_.rough) endure(model_, conditions_of(start_), aircraft, commands.data());
    std::memcpy(member.pending, aircraft.pending, sizeof aircraft.pending);
    steer(model_, aircraft, commands.data());
    advance(model_, aircraft);
    member.body = body_of(aircraft), member.rates = commands;
    judge(number);
  }

  void judge(int number) {
    const Vec3<float> position = vector_at(&crew_[number].body[0]);
    if (step_ + 1 >= model_.energy || beyond_walls(model_, position) > 0) leave(number, false);
  }

  // `fly` takes each aircraft to its next place.
  template <class Fly>
  void pass_step(Fly fly) {
    const bool flees = model_.crew == 1 && model_.goal_step > 0 && sensed_ < model_.flee_distance;
    with_axes(model_, [&](auto axes) {
      constexpr int kAxes = decltype(axes)::value;
      for (std::size_t member = 0; member < crew_.size(); ++member) {
        if (crew_[member].flying) fly(axes, member);
      }
      if (flees) {
        goal_ = fma(1.0f, flee_step<kAxes>(model_, goal_, vector_at(&crew_[0].body[0])), goal_);
      }
    });
    for (Member& member : crew_) member.closest = min(member.closest, distance(member));
    sensed_ = distance(crew_[0]);
    ++step_;
  }

  const FlightModel model_;
  const FlightStart start_;
  Vec3<float> goal_;
  std::vector<Member> crew_;
  Score score_;
  float step_ = 0;
  float sensed_;  // the first aircraft's distance as this step began
};

}  // namespace
}  // namespace mavevo::MAVEVO_ISA

void mavevo::bind_single_flight(py::module_& module) {
  using baseline::Episode, baseline::Pilot;
  py::class_<Pilot>(module, "FlightPilot")
      .def(py::init<const FlightModel&, std::vector<float>>(), "model"_a, "weights"_a)
      .def("decide", &Pilot::decide, "body"_a, "goal"_a, "teammates"_a, "claimed"_a, "turning"_a);
  py::class_<Episode>(module, "FlightEpisode")
      .def(py::init<const FlightModel&, std::uint64_t, std::uint32_t>(), "model"_a, "key"_a,
           "number"_a)
      .def("body", &Episode::body, "member"_a)
      .def("rates", &Episode::rates, "member"_a)
      .def("flying", &Episode::flying, "member"_a)
      .def("goal", &Episode::goal)
      .def("wind", &Episode::wind)
      .def("claimed", &Episode::claimed)
      .def("result", &Episode::result)
      .def("leave", &Episode::leave, "member"_a, "signalled"_a)
      .def("step", &Episode::step, "commands"_a)
      .def("put", &Episode::put, "member"_a, "position"_a)
      .def("referee", &Episode::referee, "commands"_a);
}
