// Flies many episodes at once, one to a lane. Lanes come in blocks of one register; several blocks
// are in the air so that one block's arithmetic hides another's latency.
#pragma once

#include "flight/flaws.hpp"
#include "flight/guard.hpp"
#include "flight/pilot.hpp"
#include "flight/rules.hpp"

namespace mavevo::MAVEVO_ISA {

template <class L>
class Fleet {
 public:
  static constexpr int kBlocks = 4;
  static constexpr int kCapacity = kBlocks * kLanes;

  explicit Fleet(const FlightModel& model, const FlightObserver* observer = nullptr)
      : model_(model),
        observer_(observer),
        weight_count_(weight_count(L::kInputs, model.hidden, L::kOutputs)),
        weights_(new Wide[kBlocks * weight_count_]()) {}
  Fleet(const Fleet&) = delete;
  ~Fleet() { delete[] weights_; }

  // `source.next(fleet, lane)` boards an episode if one is left, and `source.finish(ticket, score)`
  // takes its result.
  template <class Source>
  void run(Source& source) {
    // Two blocks of a wide network nearly fit the cache. A team needs all, to repack its crews.
    const bool wide = L::kCrew == 1 && weight_count_ * sizeof(Wide) > kCachedBytes;
    for (int lane = 0; lane < (wide ? 2 * kLanes : kCapacity); ++lane) source.next(*this, lane);
    count_seats();
    for (unsigned tick = 0; busy_count_ > 0; ++tick) {
      step();
      if (land(source)) count_seats();
      if (scattered_ && tick % kRepackInterval == 0) repack();
    }
  }

  [[gnu::noinline]] void board(int lane, std::int64_t ticket, const float* weights,
                               const FlightStart& start) {
    Episode<float> episode{};
    episode.goal = {start.goal[0], start.goal[1], start.goal[2]};
    episode.claimed_until = -1;
    episode.crew = model_.crew;
    episode.conditions = conditions_of(start);
    const bool loaded = logs_[lane].weights == weights;
    Log& log = logs_[lane] = Log{};
    log.ticket = ticket;
    log.weights = weights;
    log.crew = model_.crew;
    for (int seat = 0; seat < L::kCrew && seat < model_.crew; ++seat) {
      const auto& aircraft = episode.aircraft[seat] = take_off<L::kAxes>(start, seat);
      episode.closest[seat] = length(episode.goal - aircraft.position);
      log.members[seat] = {seat, episode.closest[seat]};
    }
    put_lane(blocks_[lane / kLanes], lane % kLanes, episode);
    for (int seat = 0; model_.measures_commands && seat < L::kCrew; ++seat)
      put_lane(statistics_[lane / kLanes][seat], lane % kLanes, CommandStatistics<float>{});
    Wide* wide = weights_of(lane / kLanes);
    for (int i = 0; !loaded && i < weight_count_; ++i) wide[i][lane % kLanes] = weights[i];
    if (!loaded) find_common(lane / kLanes);
  }

  // One step of the first `lanes`, which keep their places. `start(lane)` gives a new episode.
  template <class Start>
  void obey(const FlightExchange& exchange, int lanes, Start start) {
    const auto each_aircraft = [&](auto visit) {
      for (Row& row : busy_rows()) {
        for (int column = 0, lane = row.block * kLanes; column < kLanes; ++column, ++lane) {
          const Log& log = logs_[lane];
          if (seat_of(row) < log.crew)
            visit(row, column, lane * model_.crew + log.members[seat_of(row)].number);
        }
      }
    };
    const auto show = [&](const Row& row, int column, int aircraft) {
      for (int i = 0; i < L::kInputs; ++i)
        exchange.inputs[aircraft * L::kInputs + i] = row.inputs[i][column];
      exchange.distances[aircraft] = row.distance[column];
    };
    bool ended[kCapacity];
    for (int lane = 0; lane < lanes; ++lane) ended[lane] = logs_[lane].crew == 0;
    each_aircraft([&](Row& row, int column, int aircraft) {
      for (int o = 0; o < L::kOutputs; ++o) {
        row.outputs[o][column] = clamp(exchange.commands[aircraft * L::kOutputs + o], -1.0f, 1.0f);
      }
    });
    act();
    each_leaver([&](const Row& row, int lane) {
      const int column = lane % kLanes, number = logs_[lane].members[seat_of(row)].number;
      const bool exhausted = blocks_[row.block].step[column] >= model_.energy;
      exchange.fates[lane * model_.crew + number] = row.outputs[L::kAxes][column] > 0 ? kSignalled
                                                    : exhausted                       ? kExhausted
                                                                                      : kOutside;
      leave(row, lane);
      exchange.successes[lane] = logs_[lane].score.success;
    });
    for (int lane = 0; lane < lanes; ++lane) {
      if (!ended[lane]) continue;
      board(lane, 0, nullptr, start(lane));
      exchange.successes[lane] = false;
      for (int member = 0; member < model_.crew; ++member)
        exchange.fates[lane * model_.crew + member] = kFlying;
    }
    if (busy_count_ == 0) count_seats();
    model_.is_noisy() ? sense_all<true>() : sense_all<false>();
    each_aircraft(show);
    // A learner needs to know where a lone aircraft was when its energy ran out.
    for (int lane = 0; L::kCrew == 1 && lane < lanes; ++lane) {
      if (exchange.fates[lane] > kSignalled) show(rows_[lane / kLanes], lane % kLanes, lane);
    }
  }

  // Computes one genome's outputs, [row][output], from `row_count` rows of inputs, [row][input].
  static void compute_outputs(const Hidden& hidden, const float* weights, const float* inputs,
                              std::int64_t row_count, float* outputs) {
    for (std::int64_t first = 0; first < row_count; first += kLanes) {
      const int lane_count = row_count - first < kLanes ? row_count - first : kLanes;
      Row row{};
      for (int lane = 0; lane < lane_count; ++lane) {
        for (Wide& input : row.inputs) input[lane] = *inputs++;
      }
      run_networks(&row, 1, false, hidden, &weights, nullptr, 0);
      for (int lane = 0; lane < lane_count; ++lane) {
        for (const Wide& output : row.outputs) *outputs++ = output[lane];
      }
    }
  }

 private:
  static constexpr unsigned kRepackInterval = 16;
  static constexpr unsigned kCachedBytes = 16384;  // of a block's weights, that suit a first cache

  // The aircraft still flying fill seats 0 to crew - 1. Those that have left wait where they did,
  // and the guard keeps their teammates clear of them.
  template <class V>
  struct Episode {
    Vec3<V> goal;
    V step, claimed_until, crew;
    Conditions<V> conditions;
    Aircraft<V, L::kAxes> aircraft[L::kCrew];
    V closest[L::kCrew];         // to the goal so far
    Vec3<V> departed[L::kCrew];  // in the order that they left
  };

  struct Member {
    int number;
    float start_distance;
  };

  struct Log {
    std::int64_t ticket;
    const float* weights;
    int crew;
    Score score;
    Member members[L::kCrew];
  };

  // One seat of one block, with its working values for this step.
  struct Row {
    Wide inputs[L::kInputs], outputs[L::kOutputs], distance;
    int block, seat;
    unsigned leaving;
  };

  Wide* weights_of(int block) { return weights_ + block * weight_count_; }
  static int seat_of(const Row& row) { return L::kCrew == 1 ? 0 : row.seat; }

  // Each stage is a loop in a function of its own: short enough for the CPU to overlap its
  // independent rows, and for the compiler to keep its constants in registers.
  void step() {
    model_.is_noisy() ? sense_all<true>() : sense_all<false>();
    // The direction alternates, so that weights too many for the cache are reused before eviction.
    backwards_ = !backwards_;
    run_networks(rows_, busy_count_, backwards_, model_.hidden, common_, weights_, weight_count_);
    if (observer_) observe();
    act();
  }

  MAVEVO_INLINE void act() {
    if (model_.guarded) protect_all();
    if (model_.measures_commands) measure_commands();
    if (model_.rough) endure_all();
    move_all();
    if (L::kCrew == 1 && model_.goal_step > 0) flee_all();
  }

  struct Rows {
    Row *first, *last;
    Row* begin() const { return first; }
    Row* end() const { return last; }
  };
  Rows busy_rows() { return {rows_, rows_ + busy_count_}; }

  template <bool Noisy>
  [[gnu::noinline]] void sense_all() {
    const FlightModel model = model_;
    for (Row& row : busy_rows()) {
      Episode<Wide>& block = blocks_[row.block];
      const auto& aircraft = block.aircraft[seat_of(row)];
      if constexpr (Noisy) {
        sense<L>(model, aircraft,
                 blurred(block.conditions, aircraft.position, block.goal, block.step, seat_of(row)),
                 row.inputs);
        row.distance = length(block.goal - aircraft.position);
      } else {
        row.distance = sense<L>(model, aircraft, block.goal, row.inputs);
      }
      block.closest[seat_of(row)] = min(block.closest[seat_of(row)], row.distance);
      if constexpr (L::kCrew > 1) sense_team(block, row);
    }
  }

  // Runs each row's network: its block's `common` weights if it has any, or else its lanes' own.
  // The unrolled networks take longest to compile, so there is one copy for all callers.
  [[gnu::noinline]] static void run_networks(Row* rows, int row_count, bool backwards,
                                             const Hidden hidden, const float* const* common,
                                             const Wide* weights, int weight_count) {
    for (int i = 0; i < row_count; ++i) {
      Row& row = rows[backwards ? row_count - 1 - i : i];
      if (const float* shared = common[row.block]) {
        output_sums(shared, hidden, row.inputs, row.outputs);
      } else {
        output_sums(weights + row.block * weight_count, hidden, row.inputs, row.outputs);
      }
    }
    for (int i = 0; i < row_count; ++i) activate<L>(rows[i].outputs);
  }

  [[gnu::noinline]] void protect_all() {
    for (Row& row : busy_rows()) {
      Episode<Wide>& block = blocks_[row.block];
      auto& aircraft = block.aircraft[seat_of(row)];
      Conflict<Wide> conflict;
      for (int other = 0; L::kCrew > 1 && other < seats_[row.block]; ++other) {
        if (other == row.seat) continue;
        const auto& teammate = block.aircraft[other];
        conflict.consider(model_.guard, teammate.position - aircraft.position,
                          velocity(model_, aircraft), velocity(model_, teammate),
                          block.crew - static_cast<float>(other));
      }
      for (int other = 0; other < L::kCrew - 1; ++other) {
        const Wide waiting = static_cast<float>(model_.crew - other) - block.crew;
        conflict.consider(model_.guard, block.departed[other] - aircraft.position,
                          velocity(model_, aircraft), Vec3<Wide>{}, waiting);
      }
      protect(model_.guard, aircraft, conflict, row.outputs);
    }
  }

  // An aircraft that signals leaves without executing its commands.
  [[gnu::noinline]] void measure_commands() {
    for (const Row& row : busy_rows()) {
      statistics_[row.block][seat_of(row)].template add_step<L::kAxes>(
          row.outputs, indicator<Wide>(row.outputs[L::kAxes] <= 0.0f));
    }
  }

  [[gnu::noinline]] void endure_all() {
    for (Row& row : busy_rows()) {
      Episode<Wide>& block = blocks_[row.block];
      endure(model_, block.conditions, block.aircraft[seat_of(row)], row.outputs);
    }
  }

  [[gnu::noinline]] void move_all() {
    const FlightModel model = model_;
    for (Row& row : busy_rows())
      steer(model, blocks_[row.block].aircraft[seat_of(row)], row.outputs);
    for (Row& row : busy_rows()) {
      Episode<Wide>& block = blocks_[row.block];
      const int seat = seat_of(row);
      advance(model, block.aircraft[seat]);
      if (seat == 0) block.step += 1.0f;
      // Above 0 for an aircraft that signalled, ran out of energy or is outside.
      const Wide reason = max(max(row.outputs[L::kAxes], block.step - (model.energy - 1.0f)),
                              beyond_walls(model, block.aircraft[seat].position));
      row.leaving = lanes_above(min(reason, block.crew - static_cast<float>(seat)), Wide{});
    }
  }

  MAVEVO_INLINE void sense_team(const Episode<Wide>& block, Row& row) const {
    Wide near{};
    for (int other = 0; other < seats_[row.block]; ++other) {
      if (other == row.seat) continue;
      const Wide flying = indicator<Wide>(block.crew > static_cast<float>(other));
      near = are_near(model_, block.aircraft[row.seat].position, block.aircraft[other].position)
                 ? max(near, flying)
                 : near;
    }
    row.inputs[L::kOwnInputs] = near;
    row.inputs[L::kOwnInputs + 1] = indicator<Wide>(block.step <= block.claimed_until);
  }

  [[gnu::noinline]] void flee_all() {
    const Wide alarm = splat<Wide>(model_.flee_distance);
    for (const Row& row : busy_rows()) {
      if (!lanes_above(alarm, row.distance)) continue;
      Episode<Wide>& block = blocks_[row.block];
      const Vec3<Wide> step = flee_step<L::kAxes>(model_, block.goal, block.aircraft[0].position);
      block.goal = fma(indicator<Wide>(row.distance < alarm), step, block.goal);
    }
  }

  // Last seat first, so that an aircraft moved into a freed seat has already been dealt with.
  template <class Visit>
  MAVEVO_INLINE void each_leaver(Visit visit) {
    for (int index = busy_count_ - 1; index >= 0; --index) {
      const Row& row = rows_[index];
      for (unsigned lanes = row.leaving; lanes != 0; lanes &= lanes - 1) {
        visit(row, row.block * kLanes + __builtin_ctz(lanes));
      }
    }
  }

  // Takes the aircraft that left in this step off their lanes, and refills emptied lanes.
  template <class Source>
  MAVEVO_INLINE bool land(Source& source) {
    bool changed = false;
    each_leaver([&](const Row& row, int lane) {
      leave(row, lane);
      if (logs_[lane].crew == 0) {
        source.finish(logs_[lane].ticket, logs_[lane].score);
        source.next(*this, lane);
      }
      changed = changed || logs_[lane].crew != L::kCrew || L::kCrew > 1;
    });
    return changed;
  }

  [[gnu::noinline]] void leave(const Row& row, int lane) {
    Episode<Wide>& block = blocks_[row.block];
    Log& log = logs_[lane];
    const int column = lane % kLanes, seat = seat_of(row);
    log.score.leave(model_, block.step[column] - 1,
                    {log.members[seat].start_distance, block.closest[seat][column],
                     row.distance[column], row.outputs[L::kAxes][column] > 0});
    block.claimed_until[column] = log.score.claimed_until;
    block.crew[column] = --log.crew;
    if (model_.measures_commands) {
      using One = CommandStatistics<float>;
      auto& statistics = statistics_[row.block];
      log.score.add_commands(get_lane<One>(statistics[seat], column));
      put_lane(statistics[seat], column, get_lane<One>(statistics[log.crew], column));
    }
    if constexpr (L::kCrew > 1) {
      using One = Aircraft<float, L::kAxes>;
      put_lane(block.departed[model_.crew - 1 - log.crew], column,
               get_lane<Vec3<float>>(block.aircraft[seat].position, column));
      block.closest[seat][column] = block.closest[log.crew][column];
      put_lane(block.aircraft[seat], column, get_lane<One>(block.aircraft[log.crew], column));
      log.members[seat] = log.members[log.crew];
    }
  }

  // A block steps as many seats as its fullest lane has.
  [[gnu::noinline]] void count_seats() {
    int filled[L::kCrew] = {};
    busy_count_ = 0;
    for (int block = 0; block < kBlocks; ++block) {
      seats_[block] = 0;
      for (int seat = 0; seat < L::kCrew; ++seat) {
        const unsigned lanes = lanes_above(blocks_[block].crew, splat<Wide>(1.0f * seat));
        if (lanes == 0) break;
        filled[seat] += __builtin_popcount(lanes);
        rows_[busy_count_].block = block;
        rows_[busy_count_++].seat = seats_[block]++;
      }
    }
    int fewest = 0;
    for (const int lanes : filled) fewest += (lanes + kLanes - 1) / kLanes;
    scattered_ = busy_count_ > fewest;
  }

  // Moves lanes with large crews into the first blocks, so that the later ones step fewer seats.
  [[gnu::noinline]] void repack() {
    for (int seat = 0; seat < L::kCrew; ++seat) {
      int filled = 0;
      for (const Log& log : logs_) filled += log.crew > seat;
      int vacancy = 0;
      for (int lane = (filled + kLanes - 1) / kLanes * kLanes; lane < kCapacity; ++lane) {
        if (logs_[lane].crew <= seat) continue;
        while (logs_[vacancy].crew > seat) ++vacancy;
        exchange(lane, vacancy);
      }
    }
    count_seats();
  }

  [[gnu::noinline]] void exchange(int a, int b) {
    swap_lanes(registers(blocks_[a / kLanes]), a % kLanes, registers(blocks_[b / kLanes]),
               b % kLanes, sizeof(Episode<float>) / sizeof(float));
    swap_lanes(weights_of(a / kLanes), a % kLanes, weights_of(b / kLanes), b % kLanes,
               weight_count_);
    if (model_.measures_commands) {
      swap_lanes(registers(statistics_[a / kLanes]), a % kLanes, registers(statistics_[b / kLanes]),
                 b % kLanes, L::kCrew * sizeof(CommandStatistics<float>) / sizeof(float));
    }
    const Log kept = logs_[a];
    logs_[a] = logs_[b];
    logs_[b] = kept;
    find_common(a / kLanes), find_common(b / kLanes);
  }

  // One genome in all lanes is read where it lies, which takes a lane's worth of the cache.
  [[gnu::noinline]] void find_common(int block) {
    const Log* logs = logs_ + block * kLanes;
    common_[block] = logs[0].weights;
    for (int column = 1; column < kLanes; ++column) {
      if (logs[column].weights != logs[0].weights) common_[block] = nullptr;
    }
  }

  // Reports lane 0, for a fleet that flies one episode.
  [[gnu::noinline, gnu::cold]] void observe() {
    const auto episode = get_lane<Episode<float>>(blocks_[0], 0);
    const auto copy = [](const Vec3<float>& from, float* to) {
      to[0] = from.x, to[1] = from.y, to[2] = from.z;
    };
    for (int seat = 0; seat < logs_[0].crew; ++seat) {
      FlightSample sample{};
      sample.step = episode.step;
      sample.aircraft = logs_[0].members[seat].number;
      copy(episode.aircraft[seat].position, sample.position);
      copy(episode.aircraft[seat].attitude.nose(), sample.forward);
      copy(episode.aircraft[seat].attitude.left_wing(), sample.left);
      copy(episode.goal, sample.goal);
      for (int i = 0; i < L::kInputs; ++i) sample.inputs[i] = rows_[seat].inputs[i][0];
      for (int o = 0; o < L::kOutputs; ++o) sample.outputs[o] = rows_[seat].outputs[o][0];
      observer_->record(observer_->context, sample);
    }
  }

  Episode<Wide> blocks_[kBlocks] = {};
  CommandStatistics<Wide> statistics_[kBlocks][L::kCrew] = {};
  Row rows_[kBlocks * L::kCrew] = {};
  Log logs_[kCapacity] = {};
  int seats_[kBlocks] = {};
  const float* common_[kBlocks] = {};
  int busy_count_ = 0;
  bool scattered_ = false, backwards_ = false;
  const FlightModel model_;
  const FlightObserver* const observer_;
  const int weight_count_;
  Wide* const weights_;  // [block][weight]
};

}  // namespace mavevo::MAVEVO_ISA
