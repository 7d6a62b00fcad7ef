#pragma once

// The exact pass keeps NaNs and infinities out of its sums, and notes them here.

#include "core/floats.hpp"

namespace vexact::detail {

/// Stands for "no such element". It is above every index, so the lower of two indices is their plain minimum.
inline constexpr i64 no_index = largest_i64;

namespace special {

inline constexpr u32 nan = 1;
inline constexpr u32 positive_infinity = 2;
inline constexpr u32 negative_infinity = 4;
inline constexpr u32 all = 7;

/// The result of a sum, mean or dot product in which these kinds of term occur, or of a norm.
VEXACT_PORTABLE u64 result(u32 kinds, bool is_norm, Format format) {
  if ((kinds & nan) != 0) return format.nan();
  if (is_norm || kinds == positive_infinity) return format.infinity;
  return kinds == negative_infinity ? format.infinity | format.sign : format.nan();
}

}  // namespace special

struct Specials {
  i64 skipped = 0;
  i64 first_nan = no_index;
  u32 kinds = 0;

  /// Notes the term x * y, of which a factor is not finite. An element by itself has y = 1.
  template <class T>
  VEXACT_PORTABLE void add(T x, T y, i64 index, bool skip_nan) {
    const T term = x * y;
    if (skip_nan && (is_nan(x) || is_nan(y))) {
      ++skipped;
    } else if (is_nan(term)) {
      kinds |= special::nan;
      first_nan = lesser(first_nan, index);
    } else {
      kinds |= term > 0 ? special::positive_infinity : special::negative_infinity;
    }
  }

  VEXACT_PORTABLE void merge(const Specials& other) {
    skipped += other.skipped;
    first_nan = lesser(first_nan, other.first_nan);
    kinds |= other.kinds;
  }
};

}  // namespace vexact::detail
