// The lane types that every rule is a template over: `float`, and `Wide`, one register of floats.
// Each operation rounds once, as IEEE 754 says, so all widths give the same bits.
#pragma once

#include <cstdint>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// The kernels are compiled once per instruction set. A namespace for each stops the linker from
// sharing, say, an AVX-512 copy of an inline function with the baseline.
#ifndef MAVEVO_ISA
#define MAVEVO_ISA baseline
#endif

#define MAVEVO_INLINE [[gnu::always_inline]] inline
// A loop that is unrolled whole, so that its arrays stay in registers.
#define MAVEVO_EACH(index, count) \
  _Pragma("GCC unroll 16") for (int index = 0; index < (count); ++index)

namespace mavevo::MAVEVO_ISA {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

using Wide = float __attribute__((vector_size(4 * kLanes)));
using WideInt = std::int32_t __attribute__((vector_size(4 * kLanes)));

template <class To, class From>
MAVEVO_INLINE To splat(From value) {
  return value - To{};
}

template <class V, class Condition>
MAVEVO_INLINE V indicator(Condition condition) {
  return condition ? splat<V>(1.0f) : V{};
}

MAVEVO_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
MAVEVO_INLINE float sqrt(float x) { return __builtin_sqrtf(x); }
MAVEVO_INLINE float abs(float x) { return __builtin_fabsf(x); }
MAVEVO_INLINE float min(float a, float b) { return a < b ? a : b; }
MAVEVO_INLINE float max(float a, float b) { return a > b ? a : b; }
MAVEVO_INLINE float with_sign(float magnitude, float sign) {
  return __builtin_copysignf(magnitude, sign);
}
MAVEVO_INLINE unsigned lanes_above(float a, float b) { return a > b; }
MAVEVO_INLINE std::int32_t truncate(float x) { return static_cast<std::int32_t>(x); }

MAVEVO_INLINE Wide abs(Wide x) { return Wide(WideInt(x) & INT32_MAX); }
// `magnitude` must not be negative.
MAVEVO_INLINE Wide with_sign(Wide magnitude, Wide sign) {
  return Wide(WideInt(magnitude) | (WideInt(sign) & INT32_MIN));
}
MAVEVO_INLINE WideInt truncate(Wide x) { return __builtin_convertvector(x, WideInt); }

// `lanes_above` gives one bit a lane, set where a > b.
#if defined(__AVX512F__)
// The unmasked intrinsics trip GCC 12's uninitialised-value warning; these compile to the same.
constexpr __mmask16 kAll = 0xFFFF;
MAVEVO_INLINE Wide fma(Wide a, Wide b, Wide c) { return _mm512_fmadd_ps(a, b, c); }
MAVEVO_INLINE Wide sqrt(Wide x) { return _mm512_maskz_sqrt_ps(kAll, x); }
MAVEVO_INLINE Wide min(Wide a, Wide b) { return _mm512_maskz_min_ps(kAll, a, b); }
MAVEVO_INLINE Wide max(Wide a, Wide b) { return _mm512_maskz_max_ps(kAll, a, b); }
MAVEVO_INLINE unsigned lanes_above(Wide a, Wide b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ); }
#elif defined(__AVX2__)
MAVEVO_INLINE Wide fma(Wide a, Wide b, Wide c) { return _mm256_fmadd_ps(a, b, c); }
MAVEVO_INLINE Wide sqrt(Wide x) { return _mm256_sqrt_ps(x); }
MAVEVO_INLINE Wide min(Wide a, Wide b) { return _mm256_min_ps(a, b); }
MAVEVO_INLINE Wide max(Wide a, Wide b) { return _mm256_max_ps(a, b); }
MAVEVO_INLINE unsigned lanes_above(Wide a, Wide b) { return _mm256_movemask_ps(Wide(a > b)); }
#else
#if defined(__aarch64__)
MAVEVO_INLINE Wide fma(Wide a, Wide b, Wide c) { return vfmaq_f32(c, a, b); }
#elif defined(__x86_64__)
// For CPUs with no fused multiply-add, where the C library's is very slow. The product is exact in
// a double, and a sum that is rounded to odd then rounds to the right float (Boldo and Melquiond,
// "Emulation of FMA and correctly rounded sums: proved algorithms using rounding to odd").
MAVEVO_INLINE Wide fma_low_pair(Wide a, Wide b, Wide c) {
  const __m128d product = _mm_cvtps_pd(a) * _mm_cvtps_pd(b), addend = _mm_cvtps_pd(c);
  const __m128d sum = product + addend, added = sum - product;
  const __m128d error = ((product - (sum - added)) + (addend - added)) * sum;
  const __m128i too_large = __m128i(error < 0.0), inexact = too_large | __m128i(error > 0.0);
  return _mm_cvtpd_ps(__m128d((__m128i(sum) + too_large) | (inexact & 1)));
}
// Inlined in unrolled networks, it would double the time that these kernels take to compile.
[[gnu::noinline, gnu::const]] inline Wide fma(Wide a, Wide b, Wide c) {
  const Wide high = fma_low_pair(_mm_movehl_ps(a, a), _mm_movehl_ps(b, b), _mm_movehl_ps(c, c));
  return _mm_movelh_ps(fma_low_pair(a, b, c), high);
}
#else
MAVEVO_INLINE Wide fma(Wide a, Wide b, Wide c) {
  return Wide{fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1]), fma(a[2], b[2], c[2]),
              fma(a[3], b[3], c[3])};
}
#endif
MAVEVO_INLINE Wide sqrt(Wide x) { return Wide{sqrt(x[0]), sqrt(x[1]), sqrt(x[2]), sqrt(x[3])}; }
MAVEVO_INLINE Wide min(Wide a, Wide b) { return a < b ? a : b; }
MAVEVO_INLINE Wide max(Wide a, Wide b) { return a > b ? a : b; }
MAVEVO_INLINE unsigned lanes_above(Wide a, Wide b) {
  const WideInt bit = (a > b) & WideInt{1, 2, 4, 8};
  return bit[0] | bit[1] | bit[2] | bit[3];
}
#endif

// A struct made only of `Wide` members holds one copy of its `float` twin in each lane.
template <class Many>
MAVEVO_INLINE Wide* registers(Many& many) {
  return reinterpret_cast<Wide*>(&many);
}

template <class Many, class One>
MAVEVO_INLINE void put_lane(Many& many, int lane, const One& one) {
  static_assert(sizeof(Many) == kLanes * sizeof(One));
  const float* values = reinterpret_cast<const float*>(&one);
  for (unsigned i = 0; i < sizeof(One) / sizeof(float); ++i) registers(many)[i][lane] = values[i];
}

template <class One, class Many>
MAVEVO_INLINE One get_lane(Many& many, int lane) {
  static_assert(sizeof(Many) == kLanes * sizeof(One));
  One one;
  float* values = reinterpret_cast<float*>(&one);
  for (unsigned i = 0; i < sizeof(One) / sizeof(float); ++i) values[i] = registers(many)[i][lane];
  return one;
}

inline void swap_lanes(Wide* a, int lane_a, Wide* b, int lane_b, int count) {
  for (int i = 0; i < count; ++i) {
    const float kept = a[i][lane_a];
    a[i][lane_a] = b[i][lane_b];
    b[i][lane_b] = kept;
  }
}

}  // namespace mavevo::MAVEVO_ISA
