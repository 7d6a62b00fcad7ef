#pragma once

// The host's tuning numbers, as measured on an H100. Those that kernels are compiled with are in kernels/launch.hpp.

#include <cstddef>

#include "core/portable.hpp"

namespace vexact::detail::cuda::tuning {

/// A longer program is bound by arithmetic, and unrolling it would only slow the compiler.
inline constexpr std::size_t longest_unrolled = 64;
/// What a correctly rounded function counts for, in that length and the next.
inline constexpr std::size_t steps_in_function = 16;
/// A function hides behind memory with this many packs in flight. Several are bound by arithmetic, and get one.
inline constexpr int function_unroll = 2;
/// A program no longer than this fits 32 registers.
inline constexpr std::size_t longest_light = 6;
/// Smaller blocks let a multiprocessor hold as many threads as their registers allow.
inline constexpr int heavy_assign_threads = 256;
/// Columns have few threads, each of which keeps this much in flight.
inline constexpr int column_bytes_in_flight = 128;
/// From this length, finding a run's start once pays for going run by run, and each can have packs of its own phase.
inline constexpr i64 long_run = 128;
/// A reduction finds a run's start once for this many turns, if that leaves enough segments to share out evenly.
inline constexpr i64 turns_for_segment = 8;
inline constexpr i64 enough_segments = i64{1} << 16;
/// Where operands cross, a run goes to this few lanes, and this many runs to neighbouring threads. Both then read whole
/// sectors, from few pages.
inline constexpr int crossed_lanes = 8;
inline constexpr int crossed_band_bits = 7;

/// One block takes this many turns in the time that merging several blocks' results would cost.
inline constexpr i64 turns_for_one_block = 4;
/// No result has more blocks, which bounds its partial results.
inline constexpr int most_blocks_for_result = 2048;
/// When results do not fill one wave of blocks evenly, this many waves hide the last one's gaps.
inline constexpr i64 waves = 3;

/// A row of this length is too much for one warp...
inline constexpr i64 long_row = i64{1} << 17;
/// ...and so is one of this, if there are no more rows than would leave half the warps idle.
inline constexpr i64 middling_row = 4096;
inline constexpr i64 few_rows = 1792;
/// A band is at least this many turns of its threads.
inline constexpr i64 turns_for_band = 4;
/// More bands than this are joined by a block.
inline constexpr i64 most_bands_for_team = 64;

/// What a thread keeps of a fused row, in the type that it is folded in, and the most threads of a block that share
/// one.
inline constexpr i64 row_bytes = 128;
inline constexpr int most_row_lanes = 1024;
/// A longer row goes to a cluster, which can have this many blocks on any GPU that has clusters and is not tiny.
inline constexpr int most_row_blocks = 8;
inline constexpr int least_multiprocessors_for_clusters = 64;

/// Groups of this mean length are read in packs. Shorter ones are mostly ragged ends, and have this many elements in
/// flight.
inline constexpr i64 packed_group = 192;
inline constexpr int ragged_unroll = 8;
/// Up to this mean length, a lane takes several groups at once.
inline constexpr i64 tiny_group = 5;
/// Groups are cut into this many waves of tiles. Columns have fewer, since each of their tiles has many partial
/// results.
inline constexpr i64 tile_waves = 4;
inline constexpr i64 column_tile_waves = 3;
/// A tile has at least this many elements for each lane.
inline constexpr i64 least_tile_turns = 16;
/// The exact pass cuts all elements into this many pieces, of at least this length.
inline constexpr i64 exact_pieces = 1024;
inline constexpr i64 least_piece = 8192;
/// Sums by key go through cells if those take no more than a sort would, or than this.
inline constexpr i64 spare_cell_bytes = i64{16} << 20;

}  // namespace vexact::detail::cuda::tuning
