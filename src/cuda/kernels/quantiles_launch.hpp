#pragma once

// What the host tells the kernels of quantiles.

#include "cuda/kernels/launch.hpp"

namespace vexact::detail::cuda {

/// More take more launches. Each has two targets, whose histograms share `digit_bins`.
inline constexpr int most_quantiles = 64;

/// The blocks that count digits. Four fit a multiprocessor, and hide each other's barriers.
inline constexpr int digit_threads = 256;
/// The first digit has this many bits: for an f32, the sign, the exponent and three more.
inline constexpr int digit_bits = 12;
inline constexpr int digit_bins = 1 << digit_bits;
/// The keys still in question that a block keeps, so as not to read its elements again.
inline constexpr int kept_keys = 1024;

/// The bits that one pass settles, when each of `targets` has a histogram of its own. They are a power of two.
VEXACT_PORTABLE constexpr int bits_for_pass(int targets) {
  return targets == 1 ? digit_bits : bits_for_pass(targets / 2) - 1;
}

/// One rank that is being looked for: the leading bits of its key, and its rank among the keys that begin so.
struct Target {
  u64 prefix;
  i64 rank;
};

/// Device memory for each result that blocks share, which starts as zeros.
struct Narrowed {
  u64 bins[digit_bins];
  Target targets[2 * most_quantiles];
  /// The elements that are present, or 0 if the result is NaN.
  i64 count;
  u32 has_nan;
  u32 arrivals;
};

/// What one of those blocks keeps from pass to pass.
struct Kept {
  /// If that is no more than `kept_keys`, they are all of the block's keys that are still in question.
  u64 size;
  u64 keys[kept_keys];
};

struct QuantileLaunch {
  /// Its one output has the results' type.
  Launch common;
  int count;
  /// Past `count`, the last is repeated.
  f64 q[most_quantiles];
  i64 offsets[most_quantiles];

  /// The lowest bits of the wide type that widening has left as zeros.
  int unused_bits;
  /// For blocks that share a result: how many of the lowest bits are still to be found.
  int open_bits;
  Narrowed* narrowed;
  Kept* kept;
};

}  // namespace vexact::detail::cuda
