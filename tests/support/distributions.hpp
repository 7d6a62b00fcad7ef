#pragma once

#include "support/values.hpp"

namespace vexact::test {

enum class Distribution : std::uint8_t {
  uniform,
  gaussian,
  /// A window of exponents, of any width and anywhere in the type's range.
  scaled,
  whole_range,
  /// Whole-range values and their negatives, and at most one more.
  cancelling,
  centred,
  constant,
  /// A large mean and a small spread.
  offset,
  mostly_zeros,
  growing,
  /// Significands of all ones with one sign, which carry as far as anything can.
  saturated,
  /// The sum is a rounding midpoint, or a hair to either side.
  near_midpoint,
  /// A few NaNs, infinities and limits of the type.
  special,
};

inline constexpr int distribution_count = static_cast<int>(Distribution::special) + 1;

Values draw(Random& random, Distribution distribution, Type type, std::int64_t size);
/// From any distribution.
Values draw(Random& random, Type type, std::int64_t size);

/// Lengths up to `most`, evenly spread over their logarithm.
std::int64_t draw_length(Random& random, std::int64_t most);
Placement draw_placement(Random& random);
Type draw_type(Random& random);

}  // namespace vexact::test
