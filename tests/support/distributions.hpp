#pragma once

#include <array>

#include "support/values.hpp"

namespace vexact::test {

enum class Distribution : std::uint8_t {
  uniform,
  gaussian,
  /// A window of exponents, of any width and anywhere in the type's range.
  scaled,
  whole_range,
  /// Whole-range values and their negatives, and at most one more.
  cancelling,
  centred,
  constant,
  /// A large mean and a small spread.
  offset,
  mostly_zeros,
  growing,
  /// Significands of all ones with one sign, which carry as far as anything can.
  saturated,
  /// The sum is a rounding midpoint, or a hair to either side.
  near_midpoint,
  /// A few NaNs, infinities and limits of the type.
  special,
};

inline constexpr int distribution_count = static_cast<int>(Distribution::special) + 1;

Values draw(Random& random, Distribution distribution, Type type, std::int64_t size);
/// From any distribution.
Values draw(Random& random, Type type, std::int64_t size);

/// Lengths up to `most`, evenly spread over their logarithm.
std::int64_t draw_length(Random& random, std::int64_t most);
Placement draw_placement(Random& random);
Type draw_type(Random& random);
Options draw_options(Random& random);

/// Data that makes the roundings of the CPU's first pass all go one way.
enum class Pileup : std::uint8_t {
  /// An f32 is too short both to raise a total and to be rounded by it, so half of the terms do each.
  float_sums,
  /// Times `pileup_factor`, each of these ends in a tie with its total, and the tie goes down.
  float_products,
  /// Every square is lost but the first.
  float_squares,
  /// Terms of 1 set the anchor. The others fall just short of moving it, so they are residues of the largest size, and
  /// each is rounded up as it joins their sum.
  double_residues,
  /// The square roots of those.
  double_roots,
};

inline constexpr Value pileup_factor = 1 + 0x1p-23L;
/// How many chains of additions a block is dealt into depends on the type and the instruction set, so each is tried.
inline constexpr std::array chain_counts{2, 4, 8, 16, 32};

/// One block, times 2^`scale`, and not yet rounded to a type.
Values pile_up(Pileup pileup, int chains, int scale = 0);

/// A few values, with so many zeros between that one thread of a GPU gets them all. Its roundings are then the only
/// ones, where the slack from merging many threads' bounds would hide them.
Values for_one_gpu_thread(const Values& values);

}  // namespace vexact::test
