#pragma once

#include "core/portable.hpp"

namespace vexact::detail::cpu::tuning {

/// Waking a thread costs about as much as reducing this many elements.
inline constexpr i64 elements_per_worker = i64{1} << 15;
/// So many are looked at before that, if they could settle the call.
inline constexpr int first_look = 64;
/// If so many rows all end that soon, each row is taken to cost as much as so many elements.
inline constexpr int rows_looked_at = 8;
inline constexpr i64 early_row_weight = 32;
/// A mistyped thread count must not exhaust the process.
inline constexpr int max_workers = 1024;

/// The elements that an expression is evaluated on at a time: a few f64 tiles fit L1 together.
inline constexpr int tile = 1024;
/// Memory idles while a tile is reduced, so a reduction's tiles are no longer than this.
inline constexpr int reduced_tile_bytes = 4096;
/// A run of at least this many elements is worth a tile or block of its own, which can be read in place.
inline constexpr i64 long_run = 256;
/// The rows of a square tile: a cache line's worth, or more, of an operand that runs across them.
inline constexpr int square_rows = 32;
/// The first pass's block. A longer one spreads the cost of its horizontal sums, but widens the error bound.
inline constexpr int enclose_block = 2048;
/// A block that is tried with no bound is longer, to spread the cost of reading the flags.
inline constexpr int unrounded_block = 8192;
/// Lowering the flags and raising them again costs Intel's cores up to 200 ns, which a shorter result or panel would
/// not repay.
inline constexpr i64 least_unrounded_result = 4096;
inline constexpr int least_unrounded_panel = 1024;
/// Where sums keep being rounded, all but one in this many are bounded at once.
inline constexpr int longest_pause = 256;
/// Extremes of integers are so little work that only a block this long hides the joining of a vector's lanes.
inline constexpr int integer_block_bytes = 8192;
/// Likewise, shorter rows of narrow integers are better widened.
inline constexpr i64 shortest_narrow_row = 64;
/// One record in `compare` sends its whole block down the slow path, so those are short.
inline constexpr int compare_block = 512;
/// Whether to prefetch far ahead. Intel's cores and Zen 5 gain a fifth by it. AMD's earlier ones lose as much, for it
/// upsets their own prefetcher, so there it only runs a few lines ahead...
bool prefetches_far();
inline int prefetch_bytes() { return prefetches_far() ? 4096 : 256; }
/// ...and fetches only this fraction of an expression's next tile, which is enough to keep its streams alive.
inline constexpr int near_tile_fraction = 8;
/// Beyond this many levels for a block, adding its terms one by one to a long accumulator is quicker.
inline constexpr int max_levels = 16;

/// The most results in a batch. Columns take that many, so as to read whole pages of each row, and so do
/// extremes, which keep little of each...
inline constexpr int most_lanes = 1024;
/// ...while other batches take only this many, which keeps all that is known of them in L1.
inline constexpr int few_lanes = 256;
/// Narrow columns with this many elements are spread over the most lanes too, which then pay for being merged.
inline constexpr i64 long_narrow_band = i64{1} << 17;
/// So many columns of a wider matrix are better read where they lie than copied together to fill more lanes.
inline constexpr int least_uncopied_columns = 32;
/// The most elements in a panel. Longer rows have nothing to gain from lanes.
inline constexpr int panel = 8192;
/// For products of 64 bits the kernels of one result are twice as quick, which pays for starting them much sooner.
inline constexpr i64 longest_row_of_products = 512;
/// Rows that have to be worked out come in smaller panels, which stay in L1.
inline constexpr int evaluated_panel = 2048;
/// Each row of a panel of columns is a stream for the prefetcher, and may fall on the same cache sets as the rest.
inline constexpr int wide_panel_rows = 16;
/// But a narrow panel takes more, to pay for its fixed costs.
inline constexpr int most_panel_rows = 64;
inline constexpr int column_prefetch_bytes = 256;
/// Shorter rows are turned into columns, which costs less than joining a vector's lanes for each.
inline constexpr i64 shortest_row = 16;
/// The fixed costs of a batch are worth about this many elements.
inline constexpr i64 least_batch = 2048;
/// The terms of a column between one bound and the next. More would seldom be known to be summed exactly.
inline constexpr int column_block = 512;
/// A thread's band has at least this many rows, or merging the bands would cost more than folding them.
inline constexpr i64 least_band = 128;
/// With more than one in this many of a batch in doubt, a wider first pass is quicker than the exact one.
inline constexpr int doubts_to_widen = 3;
/// The results in doubt that go through the exact pass together: a cache line's worth of columns.
inline constexpr int exact_together = 16;

/// The elements that a fused assignment takes at a time: enough to pay for a call of each fold, and few enough for L2.
inline constexpr i64 fused_tile = 16384;
inline constexpr i64 longest_fused_row = i64{1} << 17;
/// Shorter rows are quicker in one loop over the tile than in one each.
inline constexpr i64 shortest_unspread_row = 64;

/// Finishing a group costs about as much as folding this many elements.
inline constexpr i64 group_weight = 8;
/// A thread gets a table of its own only if there are this many elements for each of its slots.
inline constexpr i64 elements_for_slot = 4;
/// In a larger table than this, slots are fetched so many elements ahead.
inline constexpr u64 cached_table_bytes = u64{1} << 19;
inline constexpr int slots_ahead = 96;
/// So many keys, if they have only a few elements each, are taken in buckets whose table stays in L2.
inline constexpr i64 least_bucketed_keys = i64{1} << 19;
inline constexpr i64 bucket_keys = i64{1} << 13;
/// Rows by key are sorted first if they have this many columns, since a table of them all would not stay in the cache.
inline constexpr i64 sorted_columns = 16;
/// The slots of a batch of segments, and so the most columns that are taken together.
inline constexpr i64 segment_slots = 512;
/// From this length a segment is worth the kernels of one result.
inline constexpr i64 long_segment = 96;

}  // namespace vexact::detail::cpu::tuning
