#pragma once

#include <limits>

#include "core/work.hpp"

namespace vexact::detail::cpu {

/// The most that rounding to nearest changes a normal f64, relatively.
inline constexpr f64 unit_roundoff = 0x1p-53;

/// Adds up approximations, and the bounds on their errors, into an enclosure.
struct ErrorBudget {
  /// The true value is within `error` of head + tail. The bound need only hold to first order in the unit roundoff, but
  /// it is 0 only if they are equal. Merges keep that so, as long as they round nothing away.
  f64 head = 0;
  f64 tail = 0;
  f64 error = 0;

  VEXACT_PORTABLE void merge(const ErrorBudget& other) {
    const TwoSum heads = two_sum(head, other.head);
    const TwoSum addend = two_sum(heads.error, other.tail);
    const TwoSum tails = two_sum(tail, addend.rounded);
    head = heads.rounded;
    tail = tails.rounded;
    error += other.error + (magnitude(addend.error) + magnitude(tails.error));
  }

  /// Once false it stays so through every merge, and the enclosure will not hold: the pass may stop.
  [[nodiscard]] bool is_finite() const { return Enclosure{head, tail, error}.holds(); }

  /// Doubling the error covers the higher orders and the rounding of the error's own sum: with fewer than 2^50 blocks
  /// they are a factor below (1 + 2^-53)^(2^52) < 1.7. A bound that underflowed lost under 2^-1074, far less than the
  /// slack, since every inexact block of f64 reports at least 2^-1005, or a sum of exact residues, which loses nothing.
  /// f32 data never comes near. The share of the tail covers the rounding of the two ends.
  [[nodiscard]] VEXACT_PORTABLE Enclosure enclosure() const {
    const f64 radius = error == 0 ? 0 : 2 * error + 4 * unit_roundoff * magnitude(tail);
    return {head, tail - radius, tail + radius};
  }
};

/// One thread's share of the first pass.
struct Estimate {
  ErrorBudget sum;
  ErrorBudget products;
  Extremes extremes;
  i64 skipped = 0;
  /// As in `Bounds`. If there are any, the sums count for nothing, and are finite unless some share gave up.
  u32 specials = 0;

  [[nodiscard]] bool is_finite() const { return sum.is_finite() && products.is_finite(); }

  [[nodiscard]] Bounds bounds() const {
    constexpr Enclosure unknown{std::numeric_limits<f64>::quiet_NaN(), 0, 0};
    return {.sum = specials == 0 ? sum.enclosure() : unknown,
            .products = specials == 0 ? products.enclosure() : unknown,
            .extremes = extremes,
            .skipped = skipped,
            .specials = specials,
            .abandoned = !is_finite()};
  }

  void merge(const Estimate& other) {
    sum.merge(other.sum);
    products.merge(other.products);
    extremes.merge(other.extremes);
    skipped += other.skipped;
    specials |= other.specials;
  }
};

}  // namespace vexact::detail::cpu
