#pragma once

// From terms to their digits.

#include "core/digits/portable_planes.hpp"
#include "core/exact/term.hpp"

namespace vexact::detail::digits {

/// All that an f32 can reach; what `take_digit` can take of an f64; and the three digits of a 64-bit integer.
inline constexpr Window f32_window{place_of(-149), place_of(127) + 1};
inline constexpr Window moderate_window{place_of(-1072), place_of(968) + 1};
inline constexpr Window whole_window{place_of(0), place_of(63) + 1};

/// Finds the window that some floats need, from the top 32 bits of their magnitudes.
template <class T>
struct Survey {
  /// Gives x, or 0 if it is not finite.
  VEXACT_PORTABLE T note(T x) {
    // In masks, since GCC does not vectorise a reduction of selected values.
    const Bits<T> size = magnitude_bits(x);
    const auto finite = static_cast<Bits<T>>(
        static_cast<SignedBits<T>>(size - static_cast<Bits<T>>(format_of<T>().infinity)) >> (8 * sizeof(T) - 1));
    const u32 sticky = dropped > 0 ? lesser<u32>(static_cast<u32>(size), 1) : 0;
    const u32 top = (static_cast<u32>(size >> dropped) | sticky) & static_cast<u32>(finite);
    largest = greater_of(largest, top);
    // Zero wraps round to the greatest.
    below_least = lesser(below_least, top - 1);
    specials |= ~static_cast<u32>(finite);
    return bit_cast<T>(bit_cast<Bits<T>>(x) & finite);
  }

  [[nodiscard]] VEXACT_PORTABLE Window window() const {
    if (largest == 0) return {0, 0, specials != 0};
    constexpr Format format = format_of<T>();
    return {place_of(term_of(u64{below_least + 1} << dropped, format).exponent),
            place_of(term_of(u64{largest} << dropped, format).exponent + format.fraction_bits) + 1, specials != 0};
  }

  static constexpr int dropped = 8 * sizeof(T) - 32;

  u32 largest = 0;
  u32 below_least = ~0U;
  u32 specials = 0;
};

/// What a term adds to the plane of specials.
template <class T>
VEXACT_PORTABLE u64 special_counts(T x) {
  return is_finite(x) ? 0 : (x < 0 ? 0 : positive_special) | (x > 0 ? 0 : negative_special);
}

/// For a place in `moderate_window`: 1.5 * 2^52 of its units.
VEXACT_PORTABLE f64 anchor_of(int place) { return 1.5 * power_of_two(exponent_of(place) + 52); }

/// Takes the nearest whole number of a place's units out of `rest`, which is at most 2^40 of them. The sum with the
/// anchor stays in the binade whose last place is one unit, so it is rounded to that, and its bits count the units.
/// Both subtractions are exact, and leave at most half a unit, which is 2^39 of the place below.
VEXACT_PORTABLE u64 take_digit(f64& rest, f64 anchor) {
  const f64 rounded = rest + anchor;
  rest -= rounded - anchor;
  return bit_cast<u64>(rounded) - bit_cast<u64>(anchor);
}

/// The digit of an i64 or u64 at one of the places of `whole_window`, counted from its first.
template <class T>
VEXACT_PORTABLE u64 whole_digit(T x, int which) {
  constexpr int spare = -exponent_of(whole_window.first);
  if (which == 2) return static_cast<u64>(x >> (2 * digit_bits - spare));
  return (which == 0 ? static_cast<u64>(x) << spare : static_cast<u64>(x) >> (digit_bits - spare)) & digit_mask;
}

/// For any term: calls `add(place, digit)` for each of its digits that is not zero.
template <class Add>
VEXACT_PORTABLE void cut(Term term, const Add& add) {
  const int first = place_of(term.exponent);
  const u128 shifted = u128{term.magnitude} << (term.exponent - exponent_of(first));
  for (int i = 0; i < 3; ++i) {
    const u64 digit = static_cast<u64>(shifted >> digit_bits * i) & digit_mask;
    if (digit != 0) add(first + i, term.negative ? -digit : digit);
  }
}

/// `undoing` is 0, or all ones to negate.
VEXACT_PORTABLE u64 signed_by(u64 value, u64 undoing) { return (value ^ undoing) - undoing; }

}  // namespace vexact::detail::digits
