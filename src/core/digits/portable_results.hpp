#pragma once

// From digits to results: by an enclosure if that settles it, and else by a long number.

#include "core/digits/portable_planes.hpp"
#include "core/finish.hpp"

namespace vexact::detail::digits {

/// A digit's value in f64, exactly; or NaN if it is too long, or its `weight` is.
VEXACT_PORTABLE f64 value_of(u64 digit, f64 weight) {
  // Not a conversion, which only AVX-512 has in vectors.
  constexpr f64 anchor = 0x1.8p52;
  const f64 units = bit_cast<f64>(digit + bit_cast<u64>(anchor)) - anchor;
  const f64 value = digit + (u64{1} << 51) < u64{1} << 52 ? units * weight : bit_cast<f64>(format_of<f64>().nan());
  return digit == 0 ? 0 : value;
}

/// NaN where a product with it could underflow or overflow.
VEXACT_PORTABLE f64 weight_of(int place) {
  const int exponent = exponent_of(place);
  return exponent >= -1022 && exponent <= 960 ? power_of_two(exponent) : bit_cast<f64>(format_of<f64>().nan());
}

/// The sum of some values is head + tail + errors whose magnitudes add up to `lost`. Two values lose nothing, so ties
/// are settled here.
struct Reading {
  f64 head = 0;
  f64 tail = 0;
  f64 lost = 0;

  VEXACT_PORTABLE void add(f64 value) {
    const TwoSum heads = two_sum(head, value);
    const TwoSum tails = two_sum(tail, heads.error);
    head = heads.rounded;
    tail = tails.rounded;
    lost += magnitude(tails.error);
  }

  /// Doubling `lost` covers its own roundings. Each end is then rounded by at most 2^-53 of the tail and the reach.
  [[nodiscard]] VEXACT_PORTABLE Enclosure enclosure() const {
    const f64 reach = lost == 0 ? 0 : 2 * lost + magnitude(tail) * 0x1p-51;
    return {head, tail - reach, tail + reach};
  }
};

/// For the first sum of the planes, which has no specials.
VEXACT_PORTABLE_CALL Finished finish_exactly(Planes planes, i64 length, i64 skipped, Wanted wanted) {
  // The sums stay below 2^1100, whatever their digits.
  BasicTotals<Fixed<-1152, 1216>, Fixed<0, 64>> totals;
  totals.clear();
  totals.skipped = skipped;
  VEXACT_ROLLED
  for (int place = planes.window.first; place < planes.window.end; ++place) {
    const Term digit = term_of(static_cast<i64>(*planes.digit(place)));
    totals.sum.add(Term{digit.magnitude, exponent_of(place), digit.negative});
  }
  return Finish{Type::f64, length, 0}.from<Work::sum>(totals, wanted);
}

/// The `sum`, `mean` or `count` of the first sum of the planes. Each has had `length` terms, skipped ones included.
VEXACT_PORTABLE Finished finish(const Planes& planes, i64 length, Wanted wanted) {
  Reading reading;
  for (int place = planes.window.end - 1; place >= planes.window.first; --place) {
    reading.add(value_of(*planes.digit(place), weight_of(place)));
  }
  Bounds bounds;
  bounds.sum = reading.enclosure();
  bounds.skipped = planes.window.skipped ? static_cast<i64>(*planes.skipped()) : 0;
  bounds.specials = planes.window.specials ? special_kinds(*planes.specials()) : 0;
  const Finished quick = Finish{Type::f64, length, 0}.from<Work::sum>(bounds, wanted);
  return quick.verdict != Verdict::in_doubt ? quick : finish_exactly(planes, length, bounds.skipped, wanted);
}

}  // namespace vexact::detail::digits
