#pragma once

// From what a pass found to the bits of a result, for every schedule on host and device. Nothing here throws.

#include "core/exact/certify.hpp"
#include "core/exact/round.hpp"
#include "core/work.hpp"

namespace vexact::detail {

/// One result to make of each fold.
struct Wanted {
  Reduction reduction;
  Type type;
};

/// `stats` wants this many.
inline constexpr int most_wanted = 11;

/// `empty` is an extreme, or its index, with no
/// element to take it from; its bits are then NaN or -1, which will do among many results unless it is an integer.
enum class Verdict : u8 { settled, in_doubt, overflow, empty };

struct Finished {
  /// An integer's are those of an i64 or u64.
  u64 bits;
  Verdict verdict = Verdict::settled;
};

/// What the results of one call have in common.
struct Finish {
  /// The type that the elements were folded in, in which the extremes' keys are.
  Type wide;
  /// The elements of a result, skipped ones included.
  i64 length;
  i64 ddof;

  /// Equal extremes prove the data constant.
  VEXACT_PORTABLE void note_if_constant(Bounds& bounds) const {
    const Greatest<i64>& max = bounds.extremes.max;
    if (bounds.abandoned || !has_format(wide) || !max.found() || max.value != ~bounds.extremes.inverted_min.value)
      return;
    bounds.set_constant(wide == Type::f32 ? value_of_key<f32>(max.value) : value_of_key<f64>(max.value),
                        length - bounds.skipped);
  }

  /// What a reduction makes of the sums of `n` elements. A variance has so many degrees of `freedom`. `Covered` is the
  /// most that the fold kept, which spares the code for the rest.
  template <Work Covered>
  static VEXACT_PORTABLE Enclosure value_of(Reduction reduction, Enclosure sum, Enclosure products, f64 n,
                                            f64 freedom) {
    const Enclosure own = needs_sum(Covered) && work_for(reduction) == Work::sum ? sum : products;
    if (needs_sum(Covered) && reduction == Reduction::mean) return Ball::of(own).over(n).enclosure();
    if (!has(Covered, Work::squares) || reduction == Reduction::sum || reduction == Reduction::dot) return own;
    const Ball ball =
        needs_sum(Covered) && reduction != Reduction::norm ? variance_of(sum, own, n, freedom) : Ball::of(own);
    return (reduction == Reduction::variance ? ball : ball.root()).enclosure();
  }

  template <Work Covered = Work::stats>
  [[nodiscard]] VEXACT_PORTABLE Finished from(const Bounds& bounds, Wanted wanted) const {
    const i64 n = length - bounds.skipped;
    if (bounds.abandoned) return {0, Verdict::in_doubt};
    if (Finished known{}; without_sums<Covered>(bounds, wanted, known)) return known;
    constexpr bool has_moments = needs_sum(Covered) && has(Covered, Work::squares);
    if (has_moments && work_for(wanted.reduction) == Work::moments && bounds.constant) return {0};

    const Enclosure value = value_of<Covered>(wanted.reduction, bounds.sum, bounds.products, static_cast<f64>(n),
                                              static_cast<f64>(n - ddof));
    const Certified found = has_format(wanted.type) ? certify(wanted.type, value) : certify_whole(value);
    return {found.bits, (found.decided & (length <= i64{1} << 53)) ? Verdict::settled : Verdict::in_doubt};
  }

  /// A variance or stdev uses up the sum of squares, so a norm must be asked for before them.
  template <Work Covered = Work::stats, class Sum, class Products>
  [[nodiscard]] VEXACT_PORTABLE Finished from(BasicTotals<Sum, Products>& totals, Wanted wanted) const {
    if (Finished known{}; without_sums<Covered>(totals, wanted, known)) return known;
    const i64 n = length - totals.skipped;
    const Reduction reduction = wanted.reduction;
    if (!needs_products(Covered) || (needs_sum(Covered) && work_for(reduction) == Work::sum)) {
      return rounded(totals.sum, {static_cast<u128>(reduction == Reduction::mean ? n : 1)}, wanted.type);
    }
    Quotient quotient{1, reduction == Reduction::norm || reduction == Reduction::stdev};
    if constexpr (needs_sum(Covered)) {
      if (work_for(reduction) == Work::moments) {
        totals.spread(n);
        quotient.divisor = static_cast<u128>(n) * static_cast<u128>(n - ddof);
      }
    }
    return rounded(totals.products, quotient, wanted.type);
  }

  /// Sets `result` if it does not depend on the finite sums.
  template <Work Covered, class Found>
  VEXACT_PORTABLE bool without_sums(const Found& found, Wanted wanted, Finished& result) const {
    const Reduction reduction = wanted.reduction;
    const Work work = work_for(reduction);
    const i64 n = length - found.skipped;
    if (Covered == Work::count || work == Work::count) {
      result.bits = reduction == Reduction::count ? n : found.skipped;
    } else if (Covered == Work::extremes || (needs_extremes(Covered) && work == Work::extremes)) {
      result = extreme(found.extremes, wanted);
    } else if (work == Work::moments ? n <= ddof || found.specials != 0 : reduction == Reduction::mean && n == 0) {
      result.bits = format_of(wanted.type).nan();
    } else if (found.specials != 0) {
      result.bits = special::result(found.specials, reduction == Reduction::norm, format_of(wanted.type));
    } else {
      return false;
    }
    return true;
  }

  /// The element that has this key, in a type that holds it.
  [[nodiscard]] VEXACT_PORTABLE u64 bits_of_key(i64 key, Type type) const {
    if (!has_format(wide)) return wide == Type::u64 ? value_of_key<u64>(key) : static_cast<u64>(key);
    const f64 value = wide == Type::f32 ? value_of_key<f32>(key) : value_of_key<f64>(key);
    if (!has_format(type)) return static_cast<u64>(convert<i64>(value));
    return is_nan(value) ? format_of(type).nan() : bits_in(type, value);
  }

 private:
  [[nodiscard]] VEXACT_PORTABLE Finished extreme(const Extremes& extremes, Wanted wanted) const {
    const bool least = is_least(wanted.reduction);
    const Greatest<i64> best = least ? extremes.inverted_min : extremes.max;
    if (!best.found() && wanted.reduction == Reduction::farthest) return {0};
    if (!best.found())
      return {gives_index(wanted.reduction) ? largest_u64 : format_of(wanted.type).nan(), Verdict::empty};
    if (gives_index(wanted.reduction)) return {static_cast<u64>(best.index)};

    return {bits_of_key(least ? ~best.value : best.value, wanted.type)};
  }

  template <class Number>
  static VEXACT_PORTABLE Finished rounded(const Number& value, Quotient quotient, Type type) {
    if (has_format(type)) return {round(value, quotient, format_of(type))};
    const u64 size = value.word_at(0);
    const u64 limit =
        type == Type::u64 ? (value.is_negative() ? 0 : largest_u64) : u64{largest_i64} + (value.is_negative() ? 1 : 0);
    const bool fits = value.is_zero() || (value.top() <= 64 && size <= limit);
    return {value.is_negative() ? -size : size, fits ? Verdict::settled : Verdict::overflow};
  }
};

/// Whether a verdict is an error among many results.
VEXACT_PORTABLE bool fails_among_many(Verdict verdict, Wanted wanted) {
  return verdict == Verdict::overflow ||
         (verdict == Verdict::empty && !gives_index(wanted.reduction) && !has_format(wanted.type));
}

}  // namespace vexact::detail
