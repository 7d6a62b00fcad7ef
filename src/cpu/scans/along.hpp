#pragma once

// Running sums along one tile. The terms are cut at fixed places into levels, whose own running sums are exact.

#include "cpu/lanes.hpp"

namespace vexact::detail::cpu {

/// Up to `most_lanes` terms of f32 or f64.
struct Reals {
  const void* data;
  Type type;
  int count;
};

/// At least half the exact sum of the magnitudes, or not finite.
f64 sum_of_magnitudes(const Reals& terms);

/// The multiples of 2^(top - bits) in the terms, and in the sum before them. The magnitudes of all come to less than
/// 2^top.
struct Cut {
  static constexpr int bits = 51;
  /// From one level's top to the next's.
  static constexpr int step = 41;
  /// Between these, the anchors neither overflow nor have units that an f64 lacks.
  static constexpr int lowest_top = -900;
  static constexpr int highest_top = 1020;
  static constexpr int most_levels = (highest_top - lowest_top) / step + 2;

  int top;
  f64 start;
};

struct Scanned {
  /// Of the level's parts of the terms.
  f64 sum;
  /// The sum of the magnitudes of what is left, to first order. It is 0 only if nothing is.
  f64 left;
};

/// The running sums of the levels so far. One level is the heads and a second the tails, with no errors.
struct alignas(64) Prefixes {
  PerLane<f64> head;
  PerLane<f64> tail;
  /// Only for results of f64, whose ties may have tails.
  PerLane<f64> error;
  /// What the levels have left of each term.
  PerLane<f64> rest;
  /// Of the results.
  Type type;
  int levels;
  int count;
};

/// Adds the next level. Only the first reads the terms.
Scanned scan_level(const Reals& terms, Cut cut, Prefixes& prefixes);

/// Rounds the sums, given that the levels leave out at most `left`, to first order. It says whether all
/// are decided.
bool certify_along(const Prefixes& prefixes, f64 left, void* results);

}  // namespace vexact::detail::cpu
