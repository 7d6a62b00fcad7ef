#pragma once

// As measured on an H100. The numbers that the kernels are compiled with are in kernels/quantiles_launch.hpp.

#include "core/portable.hpp"

namespace vexact::detail::cuda::tuning {

/// The most bytes of keys that a lane sorts in its registers. Results too long for a warp go by digits.
inline constexpr int sorted_bytes = 128;
/// Along a row a lane takes only this many keys if there are lanes to spare, so that a warp reads few cache lines at a
/// time. Along columns it is the neighbouring results that do that.
inline constexpr int keys_along_row = 8;
/// A block that shares a result has at least this many turns, to pay for passing on its bins and for a launch a pass.
inline constexpr i64 turns_for_digits = 4;
inline constexpr i64 fewest_sharing_blocks = 3;

}  // namespace vexact::detail::cuda::tuning
