#pragma once

#include "core/portable.hpp"

namespace vexact::detail::cpu::tuning {

/// The terms that are cut together. With two or three planes of digits they stay in L1.
inline constexpr int cut_tile = 512;
/// A tile with more digits than this is cut term by term, since a term has three at most.
inline constexpr int most_vector_digits = 16;
/// From this length, adjacent terms of one sum are worth the kernels of one result.
inline constexpr i64 long_digit_row = 96;
/// The most rows of a tile that are summed before they go to the planes.
inline constexpr i64 digit_band = i64{1} << 16;
/// The sums that are rounded together, and the elements that rounding one is worth.
inline constexpr int rounded_tile = 256;
inline constexpr i64 rounding_weight = 4;

}  // namespace vexact::detail::cpu::tuning
