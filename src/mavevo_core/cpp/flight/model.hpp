// The plain data that crosses into the flight kernels. Lengths are in the paper's units, time in
// steps and angles in half turns. docs/models.md describes each setting.
#pragma once

#include <cstdint>

namespace mavevo {

constexpr int kTeamSize = 4;  // at most
constexpr int kMaxWalls = 16;
constexpr int kMaxDelay = 8;
constexpr int kMaxLayers = 4;
constexpr int kMaxDeepUnits = 256;  // of each layer, where there are several

// The network may steer while x and y, times this outward normal, sum to at most `limit`.
struct Wall {
  float x, y, limit;
};

struct Guard {
  int wall_count;
  Wall walls[kMaxWalls];
  float floor, ceiling;  // the heights that an aircraft levels off at
  float max_pitch;
  float slope;     // of the approach to those heights: elevation per unit left to go
  float gain;      // command per unit of angle left to turn
  float alarm;     // a teammate that would pass nearer than this is avoided
  float horizon;   // how many steps ahead that is looked for
  float range;     // over the ground, within which teammates are kept `alarm` apart in height
  float lead;      // steps for which a climb goes on after it is countermanded
  float max_roll;  // as a command, beyond the bank that a yaw brings
};

enum Override { kFence = 1, kHeight = 2, kTeammate = 4 };

// How an aircraft falls short of the paper's. A model holds the worst, and an episode its own.
template <class V>
struct Flaws {
  V lag, delay;
  V noise, heading_noise;
  V turn_limit;               // as a command
  V climb_limit, dive_limit;  // of the pitch
};

// The tanh units of each hidden layer; 0 after the last.
struct Hidden {
  int units[kMaxLayers];
};

struct FlightModel {
  int axes;  // 1: yaw; 2: and pitch; 3: and roll
  Hidden hidden;
  bool discrete;  // Gray-coded inputs
  int crew;       // a team has two more inputs

  float volume[3];
  float goal_offset[3];  // from the volume's centre
  float goal_spread[3];  // the goal starts within this of there
  int start_count;       // 0 for the corners
  float starts[kTeamSize][3];
  float start_spread[3];
  float speed;
  float max_turn;
  float start_inset;
  float heading_spread;
  float goal_radius;
  float energy;
  float distance_scale;
  float distance_bin;
  float goal_step;  // 0 for a goal that stays put
  float flee_distance;
  float goal_margin;
  float teammate_range;
  float claim_window;
  float pitch_spread;
  bool rough;  // whether it has wind or flaws
  float wind;  // the most that an episode has
  Flaws<float> flaws;
  bool guarded;
  Guard guard;
  bool measures_commands;  // otherwise kCommandEffort and kCommandChange are 0

  [[gnu::always_inline]] bool is_noisy() const { return flaws.noise + flaws.heading_noise > 0; }
};

// Measures in flight/simulator.py says what each is.
enum Measure {
  kProgress,
  kSuccess,
  kHalfSuccess,
  kSteps,
  kApproach,
  kNearness,
  kPrecision,
  kArrivals,
  kCommandEffort,
  kCommandChange,
  kMeasures
};

// Every genome of every group flies `episodes` episodes.
struct FlightBatch {
  const float* weights;       // [group][genome][weight]
  const std::uint64_t* keys;  // [group]
  const std::int64_t* order;  // in which genomes take off, as group * genomes + genome
  std::int64_t groups, genomes, episodes;
  std::int64_t first_episode;
  bool shared_episodes;  // a group's genomes all meet the same episodes
  double* results;       // [measure][episode][group][genome]
};

// Where an episode begins.
struct FlightStart {
  float goal[3];
  float poses[kTeamSize][4];  // x, y, z, heading
  float pitches[kTeamSize];
  float wind[2];
  Flaws<float> flaws;
  float seed;  // of the noise: a whole number
};

// One aircraft at one step, before it moves.
struct FlightSample {
  float step, aircraft;
  float position[3], forward[3], left[3], goal[3];
  float inputs[16], outputs[4];
};

enum Fate : std::uint8_t { kFlying, kSignalled, kOutside, kExhausted };

// Arrays by [episode][aircraft]. An aircraft's values stay as they are once it has left.
struct FlightExchange {
  const float* commands;  // each has as many as the network has outputs
  float* inputs;
  float* distances;
  std::uint8_t* fates;
  bool* successes;  // by episode
};

// Episodes that the caller commands. One that had ended ignores its commands, and begins afresh.
struct FlightRemote {
  virtual ~FlightRemote() = default;
  virtual void step(const FlightExchange& exchange) = 0;
};

struct FlightObserver {
  void* context;
  void (*record)(void* context, const FlightSample& sample);
};

}  // namespace mavevo
