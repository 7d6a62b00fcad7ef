#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace vexact::detail::cpu::tuning {

/// Keys that fill no more than this many vectors are ranked by counting, which costs less than splitting them further.
inline constexpr int counted_vectors = 3;
/// So few are not worth filling vectors for.
inline constexpr int most_inserted = 8;
/// Up to this length a result's keys and as many spare ones stay in L2, and a sample would cost more than it saved.
inline constexpr i64 longest_copied = i64{1} << 16;
/// Columns are read this many together: a cache line's worth of f32.
inline constexpr int columns_together = 16;
/// With fewer batches than this for each thread, the last ones would leave many idle.
inline constexpr int batches_for_worker = 4;
/// The keys that are made and sifted at a time. They stay in L1 with their elements.
inline constexpr int key_tile = 2048;

/// A sampled element costs about as much as 50 that are kept, and the number kept falls as the root of the sample. The
/// sum of the two costs is least near this.
inline i64 sample_size(i64 length, i64 quantiles) {
  const f64 root = std::cbrt(static_cast<f64>(length) * static_cast<f64>(quantiles));
  return lesser(static_cast<i64>(root * root / 8), length / 64);
}

/// A bracket reaches this many standard deviations to either side, so one in 16,000 misses. After a miss they reach
/// this many times as far.
inline constexpr f64 bracket_deviations = 4;

}  // namespace vexact::detail::cpu::tuning
