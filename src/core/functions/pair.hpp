#pragma once

// The arithmetic of the estimates: f64, and pairs of f64. None of it branches, so loops over it vectorise.

#include "core/elementwise.hpp"

// The threads of a warp read the same coefficient, but different entries of a table.
#ifdef __CUDA_ARCH__
#define VEXACT_COEFFICIENTS static __constant__
#define VEXACT_TABLE alignas(16) static __device__ const
#define VEXACT_UNROLLED _Pragma("unroll")
#else
#define VEXACT_COEFFICIENTS inline constexpr
#define VEXACT_TABLE inline constexpr
#define VEXACT_UNROLLED _Pragma("GCC unroll 32")
#endif

namespace vexact::detail::functions {

VEXACT_PORTABLE f64 fused(f64 a, f64 b, f64 c) { return op::fma(a, b, c); }

template <int Terms>
VEXACT_PORTABLE f64 polynomial(const f64 (&coefficients)[Terms], f64 t) {
  f64 sum = coefficients[Terms - 1];
  VEXACT_UNROLLED
  for (int i = Terms - 2; i >= 0; --i) sum = fused(sum, t, coefficients[i]);
  return sum;
}

/// 1 / x within 2^-52, for 2^-1000 < x < 2^1000.
VEXACT_PORTABLE f64 reciprocal(f64 x) {
#ifdef __CUDA_ARCH__
  // The seed has 19 bits, and the step triples them. A division would cost twice as much.
  f64 seed;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(seed) : "d"(x));
  const f64 miss = fused(-x, seed, 1);
  return fused(seed, fused(miss, miss, miss), seed);
#else
  return 1 / x;
#endif
}

/// 1 / sqrt(x) within 2^-22, for a positive x.
VEXACT_PORTABLE f32 rough_inverse_root(f32 x) {
#ifdef __CUDA_ARCH__
  return rsqrtf(x);
#else
  return 1 / op::sqrt(x);
#endif
}

/// The same within 2^-52, for an x in the range of f32. The step triples the seed's bits.
VEXACT_PORTABLE f64 inverse_root(f64 x) {
  const f64 seed = rough_inverse_root(static_cast<f32>(x));
  const f64 miss = fused(-x, seed * seed, 1);
  return fused(seed * miss, fused(miss, 0.375, 0.5), seed);
}

/// x 2^exponent, for exponents up to 2044 in magnitude.
VEXACT_PORTABLE f64 scaled(f64 x, int exponent) {
  const int half = exponent >> 1;
  return x * power_of_two(half) * power_of_two(exponent - half);
}

/// condition ? a : b. Given that form, GCC moves the work for each side under a branch, and cannot then vectorise its
/// loads from a table.
template <class T>
VEXACT_PORTABLE T either(bool condition, T a, T b) {
#ifdef __CUDA_ARCH__
  return condition ? a : b;
#else
  const Bits<T> mask = -static_cast<Bits<T>>(condition);
  return bit_cast<T>((bit_cast<Bits<T>>(a) & mask) | (bit_cast<Bits<T>>(b) & ~mask));
#endif
}

/// A NaN stays one.
template <class T>
VEXACT_PORTABLE T clamped(T x, T limit) {
  return lesser(greater_of(x, -limit), limit);
}

VEXACT_PORTABLE f64 negated_if(bool condition, f64 x) { return condition ? -x : x; }

/// Adding this rounds a number to an integer, and leaves that in the lowest bits.
inline constexpr f64 shifter = 0x1.8p52;

/// An integer in both forms.
struct Whole {
  f64 value;
  /// Its low 32 bits.
  int bits;
};

/// The integer nearest to a b, which must be below 2^51 in magnitude.
VEXACT_PORTABLE Whole nearest_whole(f64 a, f64 b) {
  const f64 shifted = fused(a, b, shifter);
  return {shifted - shifter, static_cast<int>(bit_cast<u64>(shifted))};
}

/// mantissa 2^exponent, with 1 <= mantissa < 2.
struct Split {
  f64 mantissa;
  int exponent;
};

/// For a positive, finite x.
VEXACT_PORTABLE Split split(f64 x) {
  const bool subnormal = x < 0x1p-1022;
  const u64 bits = bit_cast<u64>(x * (subnormal ? 0x1p64 : 1));
  return {bit_cast<f64>((bits << 12 >> 12) | bit_cast<u64>(1.0)),
          static_cast<int>(bits >> 52) - (subnormal ? 1023 + 64 : 1023)};
}

/// The number high + low, where `low` is at most a few ulps of `high`.
struct Pair {
  f64 high;
  f64 low;
};

/// A table holds the parts of its pairs in turn, since GCC cannot gather from an array of structs.
VEXACT_PORTABLE Pair entry(const f64* table, int index) {
  const int first = 2 * index;
  return {table[first], table[first + 1]};
}

/// Exact if abs(a) >= abs(b) or a = 0, and otherwise within an ulp of b.
VEXACT_PORTABLE Pair ordered_sum(f64 a, f64 b) {
  const f64 high = a + b;
  return {high, b - (high - a)};
}

VEXACT_PORTABLE Pair exact_product(f64 a, f64 b) {
  const f64 high = a * b;
  return {high, fused(a, b, -high)};
}

VEXACT_PORTABLE Pair negated_if(bool condition, Pair a) {
  return {negated_if(condition, a.high), negated_if(condition, a.low)};
}

/// Within 2^-102 (abs(a) + abs(b)).
VEXACT_PORTABLE Pair operator+(Pair a, Pair b) {
  const TwoSum sum = two_sum(a.high, b.high);
  return ordered_sum(sum.rounded, sum.error + (a.low + b.low));
}

/// Within 2^-104 of the result if b cancels against `a.high` exactly, and otherwise as for two pairs.
VEXACT_PORTABLE Pair operator+(Pair a, f64 b) {
  const TwoSum sum = two_sum(a.high, b);
  return ordered_sum(sum.rounded, sum.error + a.low);
}

/// Within 2^-101, relatively.
VEXACT_PORTABLE Pair operator*(Pair a, Pair b) {
  const Pair product = exact_product(a.high, b.high);
  return {product.high, fused(a.high, b.low, fused(a.low, b.high, product.low))};
}

/// Within 2^-99, relatively. The divisor is as `reciprocal` needs it.
VEXACT_PORTABLE Pair operator/(Pair a, Pair b) {
  const f64 inverse = reciprocal(b.high);
  const f64 quotient = a.high * inverse;
  return {quotient, fused(-quotient, b.low, fused(-quotient, b.high, a.high) + a.low) * inverse};
}

/// r + half r^2 + r^3 tail(r), for half = ±1/2 and abs(r) < 2^-8: the start of expm1 and of log1p. The first two terms
/// are kept exactly. The third suffers six roundings, and lacks the share of `r.low`, which is worth three more.
template <int Terms>
VEXACT_PORTABLE Pair near_identity(Pair r, f64 half, const f64 (&tail)[Terms]) {
  const Pair square = exact_product(r.high, r.high);
  const f64 high = fused(half, square.high, r.high);
  const f64 lost = fused(half, square.high, r.high - high);
  const f64 low = fused(half, square.low, lost) + fused(2 * half * r.high, r.low, r.low);
  return ordered_sum(high, fused(square.high * r.high, polynomial(tail, r.high), low));
}

}  // namespace vexact::detail::functions
