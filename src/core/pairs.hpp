#pragma once

// The finish of paired work: weighted means, covariances and correlations, from the sums of three folds.

#include "core/finish.hpp"

namespace vexact::detail {

/// The exact pass's answers, and room for a quotient of their products.
template <class Sum, class Products>
struct BasicPairTotals : Sides<BasicTotals<Sum, Products>> {
  typename Products::Square top;
  typename Products::Square bottom;
  typename Products::Square room;
};

using PairTotals = BasicPairTotals<Dyadic, Dyadic>;

namespace pairs {

/// Whether the result is NaN whatever the finite sums are. A product is not finite if either factor is not.
VEXACT_PORTABLE bool is_undefined(const Finish& finish, i64 n, u32 specials, Reduction reduction) {
  if (reduction == Reduction::weighted_mean) return n == 0 || (specials & special::nan) != 0;
  return n <= (reduction == Reduction::covariance ? finish.ddof : 1) || specials != 0;
}

VEXACT_PORTABLE Ball root_of_spread(const Bounds& side, f64 count) {
  return spread_of(side.sum, side.products, count).root().settled();
}

/// Of a result that is defined. `freedom` is n - ddof.
template <Work Covered>
VEXACT_PORTABLE Ball value_of(const Sides<Bounds>& bounds, Reduction reduction, f64 count, f64 freedom) {
  Ball value = Ball::of(bounds.both.products);
  if (Covered == Work::weighted || reduction == Reduction::weighted_mean) return value.over(Ball::of(bounds.y.sum));
  value = value.minus(Ball::of(bounds.x.sum).times(Ball::of(bounds.y.sum)).over(count));
  if (Covered == Work::covariance || reduction == Reduction::covariance) return value.over(freedom);
  return value.over(root_of_spread(bounds.x, count).times(root_of_spread(bounds.y, count)).settled());
}

template <class Wide, class Number>
VEXACT_PORTABLE void widen(Wide& wide, const Number& number) {
  wide.clear();
  VEXACT_ROLLED
  for (int i = 0; i < number.term_count(); ++i) wide.add(number.term(i));
}

template <class Sum, class Products>
VEXACT_PORTABLE u64 weighted_mean(BasicPairTotals<Sum, Products>& totals, Format format) {
  const Sum& weight = totals.y.sum;
  if (totals.y.specials != 0 || weight.is_zero()) return format.nan();
  const u64 turn = weight.is_negative() ? format.sign : 0;
  if (totals.both.specials != 0) {
    const u64 top = special::result(totals.both.specials, false, format);
    return top == format.nan() ? top : top ^ turn;
  }
  if (totals.both.products.is_zero()) return 0;
  widen(totals.top, totals.both.products);
  widen(totals.bottom, weight);
  return (round_ratio(totals.top, totals.bottom, false, format, totals.room) ^ turn) ^
         (totals.top.is_negative() ? format.sign : 0);
}

template <class Sum, class Products>
VEXACT_PORTABLE u64 correlation(BasicPairTotals<Sum, Products>& totals, i64 n, Format format) {
  const Products& joint = totals.both.spread(n, totals.x.sum, totals.y.sum);
  totals.bottom.clear();
  totals.bottom.add_product(totals.x.spread(n), totals.y.spread(n));
  if (totals.bottom.is_zero()) return format.nan();
  totals.top.clear();
  totals.top.add_product(joint, joint);
  return round_ratio(totals.top, totals.bottom, true, format, totals.room) | (joint.is_negative() ? format.sign : 0);
}

}  // namespace pairs

/// `Finish::from`, for whatever a pass found of any work. `Covered` is the most that the fold kept.
template <Work Covered, class Found>
VEXACT_PORTABLE Finished finish_of(const Finish& finish, Found& found, Wanted wanted) {
  return finish.from<Covered>(found, wanted);
}

template <Work Covered>
VEXACT_PORTABLE Finished finish_of(const Finish& finish, Sides<Bounds>& bounds, Wanted wanted) {
  const Reduction reduction = wanted.reduction;
  if (reduction == Reduction::dot) return finish.from<Work::products>(bounds.both, wanted);
  if (bounds.both.abandoned || bounds.x.abandoned || bounds.y.abandoned) return {0, Verdict::in_doubt};
  const i64 n = finish.length - bounds.both.skipped;
  if (pairs::is_undefined(finish, n, bounds.both.specials, reduction) ||
      (reduction == Reduction::correlation && (bounds.x.constant || bounds.y.constant))) {
    return {format_of(wanted.type).nan()};
  }

  const Ball value =
      pairs::value_of<Covered>(bounds, reduction, static_cast<f64>(n), static_cast<f64>(n - finish.ddof));
  const Certified found = certify(wanted.type, value.enclosure());
  return {found.bits, (found.decided & (finish.length <= i64{1} << 53)) ? Verdict::settled : Verdict::in_doubt};
}

/// A covariance or correlation uses up the sum of the products.
template <Work Covered, class Sum, class Products>
VEXACT_PORTABLE Finished finish_of(const Finish& finish, BasicPairTotals<Sum, Products>& totals, Wanted wanted) {
  const Reduction reduction = wanted.reduction;
  if (reduction == Reduction::dot) return finish.from<Work::products>(totals.both, wanted);
  const Format format = format_of(wanted.type);
  const i64 n = finish.length - totals.both.skipped;
  if (pairs::is_undefined(finish, n, totals.both.specials, reduction)) return {format.nan()};
  if (Covered == Work::weighted || reduction == Reduction::weighted_mean) return {pairs::weighted_mean(totals, format)};
  if (Covered == Work::correlation && reduction == Reduction::correlation)
    return {pairs::correlation(totals, n, format)};
  const Quotient quotient{static_cast<u128>(n) * static_cast<u128>(n - finish.ddof)};
  return {round(totals.both.spread(n, totals.x.sum, totals.y.sum), quotient, format)};
}

}  // namespace vexact::detail
