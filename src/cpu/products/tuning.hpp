#pragma once

#include "core/portable.hpp"

namespace vexact::detail::cpu::tuning {

/// The places that are summed from zero, and then added to the total. More would widen the bound, and overflow L1.
inline constexpr int product_chunk = 128;
/// A thread's tile of results. A chunk of its columns stays in L2, and its rows are enough to pay for packing those.
inline constexpr int product_rows = 480;
inline constexpr int product_columns = 480;
/// The rows that are packed at a time: a few cache lines of an operand that runs across them. Every instruction set's
/// panels divide it, and it divides the two above.
inline constexpr int product_strip = 48;
/// Multiplying this many terms costs about as much as reducing one element.
inline constexpr i64 terms_for_element = 8;
/// A dot product of a row and a column takes about as long as this many results of the careful pass.
inline constexpr i64 careful_results_for_dot = 32;
/// With fewer lines on one side, or fewer results, packing and padding cost more than tiles save.
inline constexpr i64 least_tiled_lines = 3;
inline constexpr i64 least_tiled_results = 64;

}  // namespace vexact::detail::cpu::tuning
