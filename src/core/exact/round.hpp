#pragma once

// The end of the exact pass, on host and device: rounding with integers alone.

#include "core/elementwise.hpp"
#include "core/exact/dyadic.hpp"

namespace vexact::detail {

/// What is to be rounded: value / divisor, or the root of that.
struct Quotient {
  u128 divisor = 1;
  bool root = false;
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
template <class Number>
VEXACT_PORTABLE_CALL bool exceeds(const Number& value, Quotient quotient, u64 candidate, Format format) {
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

/// A number is about `value` * 2^scale, and the scale is even.
struct Leading {
  f64 value;
  int scale;
};

/// The number must not be zero.
template <class Number>
VEXACT_PORTABLE Leading leading(const Number& number) {
  const int scale = (number.top() - 62) & ~1;
  return {static_cast<f64>(static_cast<i64>(number.word_at(scale) >> 2)) * 4, scale};
}

/// A magnitude within a few steps of the rounded number, or of its root. Only the speed of rounding depends on it.
VEXACT_PORTABLE u64 estimate(Leading number, bool root, Format format) {
  const f64 near = root ? op::sqrt(number.value) : number.value;
  const int scale = root ? number.scale / 2 : number.scale;
  const Term term = term_of(near);
  const int last_place = greater_of(term.exponent + scale + 52 - format.fraction_bits, format.lowest_exponent);
  const int dropped = last_place - term.exponent - scale;
  const auto field = static_cast<u64>(last_place - format.lowest_exponent);
  if (dropped > 53) return 0;
  if (field >= format.infinity >> format.fraction_bits) return format.infinity;
  return lesser((field << format.fraction_bits) + ((2 * term.magnitude >> dropped) + 1) / 2, format.infinity);
}

/// The magnitude of a number that is not zero, rounded as it stands. A carry out of the fraction raises the exponent.
template <class Number>
VEXACT_PORTABLE_CALL u64 nearest_magnitude(const Number& value, Format format) {
  const int last_place = greater_of(value.top() - 1 - format.fraction_bits, format.lowest_exponent);
  const auto field = static_cast<u64>(last_place - format.lowest_exponent);
  if (field >= format.infinity >> format.fraction_bits) return format.infinity;
  const u64 halves = value.word_at(last_place - 1);
  const u64 breaks_tie = (halves >> 1 & 1) | (value.is_multiple_of(last_place - 1) ? 0 : 1);
  return lesser((field << format.fraction_bits) + (halves + breaks_tie) / 2, format.infinity);
}

/// Steps from an estimate to the rounded magnitude.
template <class Exceeds>
VEXACT_PORTABLE u64 search(u64 candidate, Format format, const Exceeds& exceeds) {
  while (candidate > 0 && !exceeds(candidate - 1)) --candidate;
  while (candidate < format.infinity && exceeds(candidate)) ++candidate;
  return candidate;
}

/// The rounded magnitude of a quotient that is not zero.
template <class Number>
VEXACT_PORTABLE_CALL u64 nearest_quotient(const Number& value, Quotient quotient, Format format) {
  Leading near = leading(value);
  if (quotient.divisor != 1) {
    near.value /= static_cast<f64>(static_cast<u64>(quotient.divisor >> 64)) * 0x1p64 +
                  static_cast<f64>(static_cast<u64>(quotient.divisor));
  }
  return search(estimate(near, quotient.root, format), format,
                [&](u64 candidate) { return exceeds(value, quotient, candidate, format); });
}

/// As `exceeds`, for abs(top / bottom) or its root. Neither is zero, and `scaled` is room to work in.
template <class Number>
VEXACT_PORTABLE_CALL bool ratio_exceeds(const Number& top, const Number& bottom, bool root, u64 candidate,
                                        Format format, Number& scaled) {
  const Term below = term_of(candidate, format);
  const int exponent = (below.exponent - 1) * (root ? 2 : 1);
  scaled.clear();
  scaled.add(bottom);
  scaled.multiply(2 * below.magnitude + 1);
  if (root) scaled.multiply(2 * below.magnitude + 1);
  if (top.top() != scaled.top() + exponent) return top.top() > scaled.top() + exponent;
  VEXACT_ROLLED
  for (int place = top.top() - 64;; place -= 64) {
    const u64 word = top.word_at(place);
    if (const u64 boundary = scaled.word_at(place - exponent); word != boundary) return word > boundary;
    if (top.is_multiple_of(place) && scaled.is_multiple_of(place - exponent)) return (candidate & 1) != 0;
  }
}

}  // namespace rounding

/// The bits of the quotient, rounded to nearest, ties to even. A kernel that only sums never compiles the search.
template <class Number>
VEXACT_PORTABLE u64 round(const Number& value, Quotient quotient, Format format) {
  if (value.is_zero()) return 0;
  const bool is_plain = quotient.divisor == 1 && !quotient.root;
  return (is_plain ? rounding::nearest_magnitude(value, format) : rounding::nearest_quotient(value, quotient, format)) |
         (value.is_negative() ? format.sign : 0);
}

/// The same for the magnitude of top / bottom, or its root. `bottom` is not zero, and `room` holds it times 2^128.
template <class Number>
VEXACT_PORTABLE_CALL u64 round_ratio(const Number& top, const Number& bottom, bool root, Format format, Number& room) {
  if (top.is_zero()) return 0;
  const rounding::Leading above = rounding::leading(top);
  const rounding::Leading under = rounding::leading(bottom);
  const auto exceeds = [&](u64 candidate) {
    return rounding::ratio_exceeds(top, bottom, root, candidate, format, room);
  };
  return rounding::search(rounding::estimate({above.value / under.value, above.scale - under.scale}, root, format),
                          format, exceeds);
}

}  // namespace vexact::detail
