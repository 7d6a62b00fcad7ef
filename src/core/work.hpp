#pragma once

// What a pass over the data can be asked for, and what the first pass answers.

#include "core/exact/enclosure.hpp"
#include "core/extremes.hpp"

namespace vexact::detail {

enum class Work : u8 { sum, squares, products, extremes, stats };

VEXACT_PORTABLE constexpr bool needs_sum(Work work) { return work == Work::sum || work == Work::stats; }
/// A square is the product of an element with itself.
VEXACT_PORTABLE constexpr bool needs_products(Work work) { return work != Work::sum && work != Work::extremes; }
VEXACT_PORTABLE constexpr bool needs_extremes(Work work) { return work >= Work::extremes; }

/// The parts that the work does not need stay zero. The extremes count only if both enclosures hold: for
/// `Work::extremes`, a NaN in the data is reported by a `sum` that does not.
struct Bounds {
  Enclosure sum;
  Enclosure products;
  Extremes extremes;

  [[nodiscard]] VEXACT_PORTABLE bool hold() const { return sum.holds() && products.holds(); }
};

}  // namespace vexact::detail
