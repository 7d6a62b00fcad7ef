#pragma once

// The exact pass over windows, on host and device. Long sums lose nothing, so an element can be taken out again.

#include "core/pairs.hpp"

namespace vexact::detail {

/// An operand's element, whatever its type.
struct Factor {
  template <class T>
  static VEXACT_PORTABLE Factor of(T x) {
    return {term_of(static_cast<Choose<is_real<T>, f64, T>>(x)), static_cast<f64>(x)};
  }

  /// It means nothing unless `near` is finite.
  Term term;
  f64 near;
};

/// The `BasicTotals` of some work, but for extremes, over a stretch whose ends move.
template <Work Kept, class Sum, class Products>
class SlidingTotals {
  using Totals = BasicTotals<Sum, Products>;
  static constexpr int sides = is_paired(Kept) ? 3 : 1;

 public:
  /// What `finish_of` takes.
  using Found = Choose<is_paired(Kept), BasicPairTotals<Sum, Products>, Totals>;

  /// It need not have been initialised.
  VEXACT_PORTABLE void clear() {
    skipped_ = 0;
    for (Part& part : parts_) {
      part.sum.clear();
      part.products.clear();
      for (i64& count : part.specials) count = 0;
    }
  }

  /// `step` is 1 for an element that enters, and -1 for one that leaves.
  VEXACT_PORTABLE void add(const Factor& x, const Factor& y, bool present, int step) {
    skipped_ += present ? 0 : step;
    if (!present) return;
    parts_[0].template add<work_of(Kept, Side::both)>(x, y, step);
    if constexpr (is_paired(Kept)) {
      parts_[1].template add<work_of(Kept, Side::x)>(x, x, step);
      parts_[2].template add<work_of(Kept, Side::y)>(y, y, step);
    }
  }

  VEXACT_PORTABLE_CALL void merge(const SlidingTotals& other) {
    skipped_ += other.skipped_;
    VEXACT_ROLLED
    for (int side = 0; side < sides; ++side) {
      parts_[side].sum.add(other.parts_[side].sum);
      parts_[side].products.add(other.parts_[side].products);
      for (int i = 0; i < kinds; ++i) parts_[side].specials[i] += other.parts_[side].specials[i];
    }
  }

  /// A copy, since a finish uses its totals up.
  VEXACT_PORTABLE void copy_to(Found& found) const {
    if constexpr (is_paired(Kept)) {
      copy(parts_[0], found.both);
      copy(parts_[1], found.x);
      copy(parts_[2], found.y);
    } else {
      copy(parts_[0], found);
    }
  }

 private:
  static constexpr int kinds = 3;

  struct Part {
    template <Work Own>
    VEXACT_PORTABLE void add(const Factor& x, const Factor& y, int step) {
      if (Own == Work::count) return;
      if (!is_finite(x.near) || !is_finite(y.near)) {
        specials[special::kind_of(Own == Work::products ? x.near * y.near : x.near) / 2] += step;
        return;
      }
      const Term term{x.term.magnitude, x.term.exponent, x.term.negative != (step < 0)};
      if constexpr (needs_sum(Own)) sum.add(term);
      if constexpr (needs_products(Own)) add_product(products, term, y.term);
    }

    Sum sum;
    Products products;
    /// How many terms are of the kind 2^i.
    i64 specials[kinds];
  };

  VEXACT_PORTABLE void copy(const Part& part, Totals& totals) const {
    totals.clear();
    totals.sum.add(part.sum);
    totals.products.add(part.products);
    totals.skipped = skipped_;
    for (int i = 0; i < kinds; ++i) totals.specials |= part.specials[i] != 0 ? 1U << i : 0;
  }

  Part parts_[sides];
  i64 skipped_;
};

}  // namespace vexact::detail
