#pragma once

#include "cpu/tuning.hpp"

namespace vexact::detail::cpu::tuning {

/// The chunks of windows that go side by side: two of the widest vectors, and a cache line of f32 columns.
inline constexpr int window_lanes = 16;
/// The most elements in a chunk, which is what a batch has room for.
inline constexpr int window_chunk = most_lanes / window_lanes;
/// An element of a window costs about as much as this many of a sum.
inline constexpr i64 window_weight = 8;
/// A shorter row does not repay finding its anchors.
inline constexpr i64 least_anchored_row = 48;

}  // namespace vexact::detail::cpu::tuning
