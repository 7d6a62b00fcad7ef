#pragma once

#include "core/portable.hpp"

namespace vexact::detail::cuda::tuning {

/// With this many threads busy, a second reading of the elements would cost more than cutting them into bands gains.
inline constexpr i64 enough_prefix_threads = i64{1} << 16;
/// Many short bands end evenly and keep the memory's pages close. But each begins by adding up the runs before it.
inline constexpr i64 most_bands = i64{1} << 15;
inline constexpr i64 most_bands_in_all = i64{1} << 18;
inline constexpr i64 least_band_turns = 4;
/// So few bands are not worth a launch to scan them.
inline constexpr i64 most_unscanned_bands = 32;
/// What a lane takes in a turn, in the wide type. The scan across lanes then costs less than the lane's own work.
inline constexpr int prefix_bytes = 64;

/// Windows go in slabs of this many elements, whose chunks' folds fit the memory that the pool keeps.
inline constexpr i64 slab_elements = i64{1} << 24;
/// A slab is at least this many windows wide, since what it shares with the next is folded twice.
inline constexpr i64 slab_widths = 4;
/// Fewer chunks than this in a middle are folded element by element.
inline constexpr i64 least_middle = 3;

/// The exact pass has this many threads, or as many as have their long numbers in so many bytes. Its scratch is taken
/// by every call, though few use it.
inline constexpr i64 exact_threads = i64{1} << 17;
inline constexpr i64 exact_bytes = i64{32} << 20;
/// Every call pays for a launch for each level of the tree, so a window must span this many of a level's totals.
inline constexpr i64 least_branches = 8;
/// A shorter stretch would not repay finding its first window.
inline constexpr i64 least_stretch = 32;

}  // namespace vexact::detail::cuda::tuning
