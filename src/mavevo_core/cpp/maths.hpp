// Elementary functions that give the same bits on every CPU. Angles are in half turns (1 = pi).
// Coefficients are minimax fits.
#pragma once

#include "lanes.hpp"

namespace mavevo::MAVEVO_ISA {

// Coefficients run from the constant term up.
template <class V, class... Rest>
MAVEVO_INLINE V polynomial([[maybe_unused]] V x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat<V>(first);
  } else {
    return fma(polynomial(x, rest...), x, splat<V>(first));
  }
}

template <class V>
MAVEVO_INLINE V clamp(V x, V low, V high) {
  return min(max(x, low), high);
}

// 1 - 2 / (1 + exp(2|x|)), within 1e-6. Every coefficient is positive, so each rounded operation
// is monotonic, and so is the result. It is exactly odd, 0 at 0 and 1 from about 9.5 on.
// Its chain of operations is too long for a CPU to overlap many, so `Count` values advance in step.
template <int Count, class V>
MAVEVO_INLINE void tanh_each(V* x) {
  constexpr float kHighestFirst[] = {1.15513118e-05f, 0.000152490725f, 0.00261674558f,
                                     0.031243842f,    0.250000907f,    1.0f};
  V size[Count], root[Count];  // the eighth root of exp(2|x|), then the fourth, then the square one
  MAVEVO_EACH(i, Count) size[i] = abs(x[i]), root[i] = splat<V>(kHighestFirst[0]);
  MAVEVO_EACH(term, 5) {
    MAVEVO_EACH(i, Count) root[i] = fma(root[i], size[i], splat<V>(kHighestFirst[term + 1]));
  }
  MAVEVO_EACH(i, Count) root[i] *= root[i];
  MAVEVO_EACH(i, Count) root[i] *= root[i];
  MAVEVO_EACH(i, Count) root[i] = fma(root[i], root[i], splat<V>(1.0f));
  MAVEVO_EACH(i, Count) root[i] = 2.0f / root[i];
  MAVEVO_EACH(i, Count) x[i] = with_sign(1.0f - root[i], x[i]);
}

template <class V>
MAVEVO_INLINE V tanh(V x) {
  tanh_each<1>(&x);
  return x;
}

// The angle of (|x|, |y|), from 0 to 1/2.
template <class V>
MAVEVO_INLINE V first_quadrant_angle(V y, V x) {
  const V rise = abs(y), run = abs(x);
  const V slope = min(rise, run) / max(max(rise, run), splat<V>(1e-30f));
  const V angle = slope * polynomial(slope * slope, 0.318308575f, -0.106050054f, 0.0630279063f,
                                     -0.0420364854f, 0.0251842945f, -0.0105549832f, 0.00212074663f);
  return rise > run ? 0.5f - angle : angle;
}

template <class V>
MAVEVO_INLINE V atan2(V y, V x) {
  const V angle = first_quadrant_angle(y, x);
  return with_sign(x < 0.0f ? 1.0f - angle : angle, y);
}

template <class V>
MAVEVO_INLINE V elevation_angle(V height, V ground_distance) {
  return with_sign(first_quadrant_angle(height, ground_distance), height);
}

// Adding and removing 1.5 * 2^23 steps drops the bits below one step; ties go to even.
template <class V>
MAVEVO_INLINE V round_to(V x, float power_of_two) {
  const float shift = 12582912.0f * power_of_two;
  return (x + shift) - shift;
}

// The same direction, from -1 to 1.
template <class V>
MAVEVO_INLINE V wrap(V angle) {
  return angle - round_to(angle, 2.0f);
}

// The angle from -1/2 to 1/2 that has the same sine as one from -1 to 1.
template <class V>
MAVEVO_INLINE V fold(V angle) {
  return with_sign(min(abs(angle), 1.0f - abs(angle)), angle);
}

// For angles from -1/2 to 1/2.
template <class V>
MAVEVO_INLINE V acute_sin(V angle) {
  return angle * polynomial(angle * angle, 3.14159264f, -5.16770968f, 2.55006973f, -0.598242124f,
                            0.0775603833f);
}

// For angles from -1 to 1.
template <class V>
MAVEVO_INLINE V sin(V angle) {
  return acute_sin(fold(angle));
}

template <class V>
MAVEVO_INLINE V cos(V angle) {
  return acute_sin(0.5f - abs(angle));
}

template <class V>
struct Vec3 {
  V x, y, z;
};

template <class V>
MAVEVO_INLINE Vec3<V> operator-(const Vec3<V>& a, const Vec3<V>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <class V>
MAVEVO_INLINE Vec3<V> operator*(V factor, const Vec3<V>& a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

// factor * a + b
template <class V>
MAVEVO_INLINE Vec3<V> fma(V factor, const Vec3<V>& a, const Vec3<V>& b) {
  return {fma(factor, a.x, b.x), fma(factor, a.y, b.y), fma(factor, a.z, b.z)};
}

template <class V>
MAVEVO_INLINE V squared_ground_length(const Vec3<V>& a) {
  return fma(a.y, a.y, a.x * a.x);
}

template <class V>
MAVEVO_INLINE V dot(const Vec3<V>& a, const Vec3<V>& b) {
  return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
}

template <class V>
MAVEVO_INLINE V length(const Vec3<V>& a) {
  return sqrt(dot(a, a));
}

template <class V>
MAVEVO_INLINE Vec3<V> cross(const Vec3<V>& a, const Vec3<V>& b) {
  return {fma(a.y, b.z, -(a.z * b.y)), fma(a.z, b.x, -(a.x * b.z)), fma(a.x, b.y, -(a.y * b.x))};
}

}  // namespace mavevo::MAVEVO_ISA
