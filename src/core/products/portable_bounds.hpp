#pragma once

// The two passes over a tile of a matrix product, on host and device: what their sums prove, and so which results they
// settle. Here u = 2^-53. Both rest on Cauchy and Schwarz: the magnitudes of a result's terms, and so any sum of some
// of them, come to no more than the product of its two lines' norms.

#include "core/exact/certify.hpp"

namespace vexact::detail::products {

/// The proofs take lines no longer than this.
inline constexpr i64 greatest_depth = i64{1} << 30;

/// The magnitude is below 2^top_of(x).
VEXACT_PORTABLE i32 top_of(f64 x) { return static_cast<i32>(magnitude_bits(x) >> 52) - 1022; }

/// The weight of the lowest bit that is set in a finite x, or 0. Of a power of two it is from half to all of that,
/// which errs safely.
template <class T>
VEXACT_PORTABLE T lowest_bit_of(T x) {
  return magnitude(x) - magnitude(bit_cast<T>(bit_cast<Bits<T>>(x) & (bit_cast<Bits<T>>(x) - 1)));
}

/// What is found of a line's finite elements. It starts as zeros, and parts merge in any order.
struct Measure {
  static constexpr i32 coarsest = 1025;

  f64 squares;
  /// The elements are multiples of 2^(`coarsest` - fineness - 1), unless it is so great that this is subnormal. It is 0
  /// if all are zero.
  i32 fineness;

  /// From the least `lowest_bit_of` the elements that are not zero, or 0.
  static VEXACT_PORTABLE Measure of(f64 squares, f64 lowest_bit) {
    return {squares, lowest_bit != 0 ? coarsest - top_of(lowest_bit) : 0};
  }

  VEXACT_PORTABLE void add(f64 element) {
    const f64 finite = is_finite(element) ? element : 0;
    merge(of(finite * finite, lowest_bit_of(finite)));
  }

  VEXACT_PORTABLE void merge(const Measure& other) {
    squares += other.squares;
    fineness = greater_of(fineness, other.fineness);
  }
};

/// What the bounds need of a row or a column.
struct Line {
  /// The span of a line that is so large that products could overflow, or that an f64 may not hold its integers. A sum
  /// of two spans is above half of this just when one is.
  static constexpr i32 wild = 1 << 14;

  /// No less than the norm, nor than 2^-450. So a product of two is far above anything that underflow can lose.
  f64 norm;
  /// The elements are multiples of 2^lowest, and the norm is below 2^(lowest + span).
  i32 lowest;
  i32 span;

  /// The sum of the squares errs by less than 2^-22 of itself, and 2^-1044 for underflow.
  static VEXACT_PORTABLE Line of(const Measure& measure, bool among_integers) {
    const f64 norm = op::sqrt(measure.squares) * (1 + 0x1p-20) + 0x1p-450;
    const i32 found = Measure::coarsest - measure.fineness - 1;
    const i32 lowest = measure.fineness == 0 ? wild / 4 : (found < -1022 ? -1074 : found);
    return {norm, lowest, norm < (among_integers ? 0x1p53 : 0x1p450) ? top_of(norm) - lowest : wild};
  }
};

/// Unless a line is wild, no sum of finite terms overflows. So one that is not finite is what IEEE 754 makes of the
/// terms that are not, in any order.
VEXACT_PORTABLE bool are_tame(const Line& row, const Line& column) { return row.span + column.span < Line::wild / 2; }

/// A bound on the error of so many additions, over a bound on the magnitudes of their results. Each errs by at most u
/// of its own. Three more allow for a product that is not fused, for rounding the bounds, and for second orders.
VEXACT_PORTABLE f64 error_of(i64 additions) { return static_cast<f64>(additions + 3) * 0x1p-53; }

/// A BLAS is given so many places at a time. More would widen the bound, and fewer would cost more in adding its sums.
inline constexpr i64 blas_chunk = 1024;

/// A bound on the error of a BLAS's sums, over the product of the norms. It assumes only that every term is formed, and
/// added in f64 in some order: no Strassen, and no emulation.
///
/// The operands are f32s or narrower, so a term is exact, and every sum is a multiple of 2^-298 below 2^287. Nothing
/// then overflows or is subnormal, whatever a BLAS's threads flush. They may also round in any direction, so each of
/// the additions that a term goes through in its chunk counts twice. There is one more for each later chunk.
VEXACT_PORTABLE f64 error_of_blas(i64 depth) { return error_of(2 * lesser(depth, blas_chunk) + depth / blas_chunk); }

/// The quick pass is a plain f64 sum, within a `bound` of the result. If the two spans come to at most 53 bits, every
/// partial sum is an f64, so it is exact: that settles the ties and zeros of integers, one-hot rows and narrow floats.
VEXACT_PORTABLE Certified certify_quick(Type type, f64 sum, const Line& row, const Line& column, f64 bound) {
  const bool exact = row.span + column.span <= 53;
  if (!has_format(type))
    return {static_cast<bool>(exact & (magnitude(sum) < 0x1p62)), static_cast<u64>(convert<i64>(sum))};
  const f64 error = (exact | !is_finite(sum)) ? 0 : bound;
  const u64 bits = bits_in(type, sum - error);
  const bool agree = bits == bits_in(type, sum + error);
  return {static_cast<bool>(are_tame(row, column) & (agree | is_nan(sum))), is_nan(sum) ? format_of(type).nan() : bits};
}

/// Settles most of the same results of f32 or a narrower type with no f64 arithmetic, which on a GPU waits behind the
/// tensor cores. The lines must be tame.
///
/// The sum's last 29 bits say how many of its last places it is from the next midpoint of f32s. Each of those is at
/// least 2^-53 of it, as is each of the half places that lie below a power of two. A subnormal f32 is never far enough.
/// A narrower type's midpoints are f32s, so rounding twice is sound unless the first rounding gives one.
VEXACT_PORTABLE Certified certify_in_f32(Type type, f64 sum, f32 bound) {
  const auto nearest = static_cast<f32>(sum);
  const auto bits = bit_cast<u32>(nearest);
  // It counts in 64s, less one for the bits that are dropped, and scales by a little under 2^-47 for the roundings.
  const f32 last_bits = bit_cast<f32>(0x4b000000 | static_cast<u32>(bit_cast<u64>(sum)) << 3 >> 9);
  const f32 distance = op::fma(magnitude(last_bits - 0x1.8p23F), 0x1.ffp-48F, -0x1.ffp-48F);
  const bool is_far = is_finite(nearest) & (distance * magnitude(nearest) > bound + 0x1p-126F);
  if (type == Type::f32) return {is_far, bits};
  const auto narrowed = [type](u32 wide) {
    return type == Type::f16 ? static_cast<u16>(narrow<f16>(bit_cast<f32>(wide)))
                             : static_cast<u16>(narrow<bf16>(bit_cast<f32>(wide)));
  };
  return {static_cast<bool>(is_far & (narrowed(bits - 1) == narrowed(bits + 1))), narrowed(bits - 1)};
}

/// The careful pass adds each term to a `head` that starts at this, and so stays within one binade. Then
///
///     next = fma(x, y, head);  tail += fma(x, y, head - next);  head = next;  peak = max(peak, abs(tail));
///
/// where the difference is exact. So the tail collects what the head rounds away, for about twice an f64's bits.
VEXACT_PORTABLE f64 anchor_of(const Line& row, const Line& column) {
  return 6 * power_of_two(lesser(top_of(row.norm * column.norm), 1000));
}

/// What goes to the tail is the difference of two tails, so at most twice the peak. Rounding it, and then the tail,
/// errs by at most 3u of the peak for each term, and underflow by 2^-1075. A fourth u allows for the bounds' own
/// rounding, and for a `peak` that has lost the lower half of its bits.
///
/// Every value here is a multiple of 2^(the sum of the two `lowest`). While the tail stays below 2^52 of those, nothing
/// is rounded. The bound comes from the peak, not from the norms, so it stays narrow where outliers meet zeros.
VEXACT_PORTABLE Certified certify_careful(Type type, f64 head, f64 tail, f64 peak, const Line& row, const Line& column,
                                          i64 depth) {
  if (!are_tame(row, column)) return {false, 0};
  if (!is_finite(head)) return {true, is_nan(head) ? format_of(type).nan() : bits_in(type, head)};
  const i32 lowest = row.lowest + column.lowest;
  const bool exact = lowest >= -1000 && top_of(peak) <= 52 + lowest;
  const f64 error = exact ? 0 : static_cast<f64>(4 * (depth + 1)) * 0x1p-53 * peak + 0x1p-1000;
  const Enclosure value{head - anchor_of(row, column), tail - error, tail + error};
  return has_format(type) ? certify(type, value) : certify_whole(value);
}

}  // namespace vexact::detail::products
