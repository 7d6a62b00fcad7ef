#pragma once

// The tuning numbers of matrix products, as measured on an H100. Costs are in the time that a tile takes for one place.

#include "cuda/kernels/product_launch.hpp"

namespace vexact::detail::cuda::tuning {

/// The blocks of each kernel on a multiprocessor. Four would spill registers, and two leave the tensor cores idle...
inline constexpr int product_blocks = 3;
/// ...so fewer than this take as long.
inline constexpr f64 least_busy_blocks = 2.25;

inline constexpr TileShape square_tiles{2};
/// For no more rows than it has. Only as f32s do its panels fit in shared memory.
inline constexpr TileShape thin_tiles{1};

/// With fewer lines on one side, reading the other once for each costs less than measuring it first. With fewer
/// results, a tile is nearly all padding.
inline constexpr i64 least_tiled_lines = 3;
inline constexpr i64 least_tiled_results = 256;
/// The careful pass does not share a patch's depth. So fewer f64 results than this, all of which need it, leave too
/// many multiprocessors idle.
inline constexpr i64 least_careful_results = 16384;

/// What starting and finishing a tile costs; writing a part of it; and reading one back.
inline constexpr f64 tile_cost = 48;
inline constexpr f64 part_cost = 32;
inline constexpr f64 gathering_cost = 12;
inline constexpr i64 least_part_depth = 64;

/// These bound the scratch: a larger product is done in pieces. A grid has no more blocks along y or z.
inline constexpr i64 most_tiles = 65535;
inline constexpr i64 most_lines = i64{1} << 18;
inline constexpr i64 most_partial_bytes = i64{64} << 20;
inline constexpr i64 most_listed = i64{1} << 18;

/// The packs that a thread measures, if there are threads to spare; and how many make it worth clearing the lines first
/// so that blocks can share them.
inline constexpr i64 measured_packs = 8;
inline constexpr i64 most_measured_packs = 48;

/// How many results of a square may be in doubt before the careful pass is quicker than their dot products. These are
/// the cycles that each takes of a multiprocessor.
constexpr i64 most_dots_in_square(i64 depth) { return (2000 + 100 * depth) / (900 + 2 * depth); }

}  // namespace vexact::detail::cuda::tuning
