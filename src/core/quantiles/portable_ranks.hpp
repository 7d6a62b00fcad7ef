#pragma once

// Which two elements make a quantile, and its bits once they are found, on host and device.

#include "core/exact/certify.hpp"
#include "core/exact/round.hpp"
#include "core/extremes.hpp"

namespace vexact::detail {

/// A quantile lies `fraction` of the way from the element of rank `low` to that of rank `high`, which is the same one
/// if the fraction is 0, and else the next.
struct Ranks {
  i64 low;
  i64 high;
  f64 fraction;

  /// `count` is at least 1. The whole part of a float leaves an exact remainder. Only a count beyond 2^53 can be
  /// rounded up, and then there is no remainder.
  static VEXACT_PORTABLE Ranks of(f64 q, i64 count) {
    const f64 place = static_cast<f64>(count - 1) * q;
    const i64 whole = convert<i64>(place);
    const f64 fraction = place - static_cast<f64>(whole);
    const i64 low = lesser(whole, count - 1);
    return {low, low + (fraction > 0 ? 1 : 0), fraction};
  }
};

/// What stands for an element that is left out, or NaN. It sorts last, and so changes no rank of the others.
template <class Key>
inline constexpr Key absent_key = highest<Key>;

/// a - g a + g b, in integers.
VEXACT_PORTABLE_CALL u64 interpolate_exactly(Term a, Term b, f64 fraction, Type type) {
  Dyadic value(a);
  add_product(value, term_of(-fraction), a);
  add_product(value, term_of(fraction), b);
  return round(value, {}, format_of(type));
}

/// The bits of (1 - fraction) a + fraction b, rounded once, for a <= b of a wide type.
template <class T>
VEXACT_PORTABLE u64 interpolate(T a, T b, f64 fraction, Type type) {
  const f64 x = as_factor(a);
  const f64 y = as_factor(b);
  if (!is_finite(a) || !is_finite(b)) return is_nan(x + y) ? format_of(type).nan() : bits_in(type, x + y);
  Enclosure value{x};
  if (x != y) {
    // Half of all medians are ties in f64, which only an exact sum can settle. Halving is exact if it can be undone.
    const bool is_halfway = (fraction == 0.5) & (x / 2 * 2 == x) & (y / 2 * 2 == y);
    const Ball low{x, 0, 0};
    value = is_halfway ? Enclosure{x / 2, y / 2, y / 2}
                       : low.minus(Ball{fraction, 0, 0}.times(low.minus({y, 0, 0}))).enclosure();
  }
  if (const Certified found = certify(type, value); found.decided) return found.bits;
  using Exact = Choose<is_real<T>, f64, T>;
  return interpolate_exactly(term_of(static_cast<Exact>(a)), term_of(static_cast<Exact>(b)), fraction, type);
}

}  // namespace vexact::detail
