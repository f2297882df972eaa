// How an aircraft rotates and moves. Positive yaw turns left, positive pitch raises the nose and
// positive roll lifts the left wing.
#pragma once

#include "flight/model.hpp"
#include "maths.hpp"

namespace mavevo::MAVEVO_ISA {

// Without roll, two angles hold the whole attitude: yaw is about the world's z.
template <class V, int Axes>
struct Attitude {
  V yaw, pitch;

  static Attitude wings_level(V heading, V pitch) { return {heading, pitch}; }

  // Past the vertical, the nose points back over the ground.
  MAVEVO_INLINE V heading() const {
    if constexpr (Axes == 1) return yaw;
    return abs(pitch) > 0.5f ? yaw + 1.0f : yaw;
  }
  MAVEVO_INLINE V elevation() const { return fold(pitch); }

  MAVEVO_INLINE Vec3<V> nose() const {
    if constexpr (Axes == 1) return {cos(yaw), sin(yaw), V{}};
    const V over_ground = cos(pitch);
    return {over_ground * cos(yaw), over_ground * sin(yaw), sin(pitch)};
  }
  Vec3<V> left_wing() const { return {-sin(yaw), cos(yaw), V{}}; }

  MAVEVO_INLINE void rotate(const V (&angles)[Axes]) {
    yaw = wrap(yaw + angles[0]);
    if constexpr (Axes == 2) pitch = wrap(pitch + angles[1]);
  }
};

// Turns `from` towards `to`, and `to` along with it.
template <class V>
MAVEVO_INLINE void turn_pair(Vec3<V>& from, Vec3<V>& to, V angle) {
  const V sine = acute_sin(angle), cosine = cos(angle);
  const Vec3<V> turned = fma(sine, to, cosine * from);
  to = fma(-sine, from, cosine * to);
  from = turned;
}

// One Newton step: enough for a vector that is only a rounding error away from unit length.
template <class V>
MAVEVO_INLINE Vec3<V> renormalise(const Vec3<V>& a) {
  return fma(dot(a, a), splat<V>(-0.5f), splat<V>(1.5f)) * a;
}

// With roll, rotations are about the body's own axes.
template <class V>
struct Attitude<V, 3> {
  Vec3<V> forward, left;

  static Attitude wings_level(V heading, V pitch) {
    const Attitude<V, 1> flat{heading, V{}};
    return {pitch == 0 ? flat.nose() : Attitude<V, 2>{heading, pitch}.nose(), flat.left_wing()};
  }

  MAVEVO_INLINE V heading() const { return atan2(forward.y, forward.x); }
  MAVEVO_INLINE V elevation() const {
    return elevation_angle(forward.z, sqrt(squared_ground_length(forward)));
  }
  MAVEVO_INLINE V bank() const { return atan2(left.z, cross(forward, left).z); }
  MAVEVO_INLINE Vec3<V> nose() const { return forward; }
  Vec3<V> left_wing() const { return left; }

  MAVEVO_INLINE void rotate(const V (&angles)[3]) {
    Vec3<V> up = cross(forward, left);
    turn_pair(forward, left, angles[0]);
    turn_pair(forward, up, angles[1]);
    turn_pair(left, up, angles[2] - angles[0]);  // a yaw banks the aircraft into the turn
    forward = renormalise(forward);
    left = renormalise(fma(-dot(left, forward), forward, left));
  }
};

template <class V, int Axes>
struct Aircraft {
  Vec3<V> position;
  Attitude<V, Axes> attitude;
  V rates[Axes];               // the commands as far as it has followed them, where it lags
  V pending[Axes][kMaxDelay];  // its last commands, the newest first
  V turning;  // the way that the guard is turning it from the fence, while it faces that
};

template <int Axes>
MAVEVO_INLINE Aircraft<float, Axes> take_off(const FlightStart& start, int member) {
  const float* pose = start.poses[member];
  return {{pose[0], pose[1], pose[2]},
          Attitude<float, Axes>::wings_level(pose[3], start.pitches[member]),
          {},
          {},
          {}};
}

// Through the air.
template <class V, int Axes>
MAVEVO_INLINE Vec3<V> velocity(const FlightModel& model, const Aircraft<V, Axes>& aircraft) {
  return splat<V>(model.speed) * aircraft.attitude.nose();
}

// `commands` holds yaw, pitch and roll from -1 to 1, as far as the aircraft has them.
template <class V, int Axes>
MAVEVO_INLINE void steer(const FlightModel& model, Aircraft<V, Axes>& aircraft, const V* commands) {
  V angles[Axes];
#pragma GCC unroll 3
  for (int axis = 0; axis < Axes; ++axis) angles[axis] = commands[axis] * model.max_turn;
  aircraft.attitude.rotate(angles);
}

template <class V, int Axes>
MAVEVO_INLINE void advance(const FlightModel& model, Aircraft<V, Axes>& aircraft) {
  aircraft.position = fma(splat<V>(model.speed), aircraft.attitude.nose(), aircraft.position);
}

}  // namespace mavevo::MAVEVO_ISA
