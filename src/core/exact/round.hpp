#pragma once

// The one rounding routine, for both passes on host and device.

#include "core/elementwise.hpp"
#include "core/exact/dyadic.hpp"
#include "core/exact/enclosure.hpp"

namespace vexact::detail {

/// A value lies in [low, high]. The exact pass gives one of width zero.
struct Interval {
  Dyadic low;
  Dyadic high;

  VEXACT_PORTABLE void add(const Dyadic& exact) {
    low.add(exact);
    high.add(exact);
  }

  /// The enclosure must hold.
  VEXACT_PORTABLE void add(const Enclosure& enclosure) {
    low.add(term_of(enclosure.head));
    low.add(term_of(enclosure.below));
    high.add(term_of(enclosure.head));
    high.add(term_of(enclosure.above));
  }
};

/// What is to be rounded: value / divisor, or the root of that.
struct Quotient {
  u128 divisor = 1;
  bool root = false;
};

struct Rounding {
  /// False if the interval holds values that round differently.
  bool decided;
  u64 bits;
};

namespace rounding {

VEXACT_PORTABLE void multiply(u128 a, u128 b, u64 (&product)[4]) {
  for (int i = 0; i < 2; ++i) {
    u128 carry = 0;
    for (int j = 0; j < 2; ++j) {
      carry += u128{static_cast<u64>(a >> 64 * i)} * static_cast<u64>(b >> 64 * j) + (i == 0 ? 0 : product[i + j]);
      product[i + j] = static_cast<u64>(carry);
      carry >>= 64;
    }
    product[i + 2] = static_cast<u64>(carry);
  }
}

/// Whether the quotient of abs(value) rounds to a magnitude above `candidate`: that is, whether it is past the midpoint
/// between the candidate and the next, or on it with the candidate odd. The midpoint has 54 bits, so squared and
/// multiplied by the divisor it fits 256, and the comparison is exact.
VEXACT_PORTABLE_CALL bool exceeds(const Dyadic& value, Quotient quotient, u64 candidate, Format format) {
  if (value.is_zero()) return false;
  const Term below = term_of(candidate, format);
  const u64 midpoint = 2 * below.magnitude + 1;
  const u128 power = quotient.root ? u128{midpoint} * midpoint : midpoint;
  const int exponent = (below.exponent - 1) * (quotient.root ? 2 : 1);

  u64 boundary[4] = {static_cast<u64>(power), static_cast<u64>(power >> 64), 0, 0};
  if (quotient.divisor != 1) multiply(power, quotient.divisor, boundary);

  const int length = value.top() - exponent;
  if (length > 256) return true;
  for (int i = 3; i >= 0; --i) {
    const u64 word = 64 * i < length ? value.word_at(exponent + 64 * i) : 0;
    if (word != boundary[i]) return word > boundary[i];
  }
  return !value.is_multiple_of(exponent) || (candidate & 1) != 0;
}

/// A magnitude within a few steps of the rounded quotient. Only the speed of `round` depends on it.
VEXACT_PORTABLE u64 estimate(const Dyadic& value, Quotient quotient, Format format) {
  if (value.is_zero()) return 0;
  int scale = (value.top() - 62) & ~1;
  f64 near = static_cast<f64>(static_cast<i64>(value.word_at(scale) >> 2)) * 4;
  if (quotient.divisor != 1) {
    near /= static_cast<f64>(static_cast<u64>(quotient.divisor >> 64)) * 0x1p64 +
            static_cast<f64>(static_cast<u64>(quotient.divisor));
  }
  if (quotient.root) {
    near = op::sqrt(near);
    scale /= 2;
  }
  const Term term = term_of(near);
  const int last_place = greater_of(term.exponent + scale + 52 - format.fraction_bits, format.lowest_exponent);
  const int dropped = last_place - term.exponent - scale;
  const auto field = static_cast<u64>(last_place - format.lowest_exponent);
  if (dropped > 53) return 0;
  if (field >= format.infinity >> format.fraction_bits) return format.infinity;
  return lesser((field << format.fraction_bits) + ((2 * term.magnitude >> dropped) + 1) / 2, format.infinity);
}

}  // namespace rounding

/// Rounds to nearest, ties to even, if everything in the interval rounds to the same bits. Rounding is monotonic, so
/// that holds just when both ends do.
VEXACT_PORTABLE_CALL Rounding round(const Interval& value, Quotient quotient, Format format) {
  const bool negative = value.high.is_negative();
  if (value.low.is_negative() != negative) return {false, 0};
  const Dyadic& near = negative ? value.high : value.low;
  const Dyadic& far = negative ? value.low : value.high;

  u64 candidate = rounding::estimate(near, quotient, format);
  while (candidate > 0 && !rounding::exceeds(near, quotient, candidate - 1, format)) --candidate;
  for (; candidate < format.infinity && rounding::exceeds(far, quotient, candidate, format); ++candidate) {
    if (!rounding::exceeds(near, quotient, candidate, format)) return {false, 0};
  }
  return {true, candidate | (negative ? format.sign : 0)};
}

/// A shortcut for a sum, or for an f32 root, that takes a third off a short call. What it leaves undecided `round` may
/// still decide. The hardware rounds each end once to f64. For f32 that would be rounding twice, so the ends are first
/// moved outwards by more than the f64 steps can have erred.
template <class T>
VEXACT_PORTABLE Rounding round_in_hardware(const Enclosure& value, bool root) {
  f64 low = value.head + value.below;
  f64 high = value.head + value.above;
  if constexpr (same_type<T, f32>) {
    low = root ? op::sqrt(low) : low;
    high = root ? op::sqrt(high) : high;
    low -= magnitude(low) * 0x1p-50;
    high += magnitude(high) * 0x1p-50;
  } else if (root) {
    return {false, 0};
  }
  const auto result = static_cast<T>(low);
  return {result == static_cast<T>(high) && result != 0, bit_cast<Bits<T>>(result)};
}

}  // namespace vexact::detail
