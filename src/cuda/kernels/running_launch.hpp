#pragma once

// What the host tells the kernels of windows and running sums. A *series* is one of the plan's results: all the places
// along the axis.

#include "core/scans/portable_totals.hpp"
#include "cuda/kernels/launch.hpp"

namespace vexact::detail::cuda {

/// The parts of some series, numbered so that neighbours lie side by side in memory.
struct Parts {
  struct One {
    i64 series;
    i64 part;
  };

  static VEXACT_PORTABLE Parts of(i64 series, i64 each, bool by_columns) {
    return {series * each, each, Divisor::of(by_columns ? series : each), by_columns};
  }

  [[nodiscard]] VEXACT_PORTABLE One at(i64 number) const {
    const auto outer = static_cast<i64>(inner.quotient(number));
    const i64 rest = number - outer * static_cast<i64>(inner.size);
    return by_columns ? One{rest, outer} : One{outer, rest};
  }

  [[nodiscard]] VEXACT_PORTABLE i64 number(i64 series, i64 part) const {
    return by_columns ? part * static_cast<i64>(inner.size) + series : series * each + part;
  }

  i64 count;
  i64 each;
  Divisor inner;
  bool by_columns;
};

/// A partial result for each part.
struct PartTable {
  void* data;
  Parts parts;
};

/// Which results the first pass leaves in doubt. A series has `words` with a bit for every 2^`grain_bits` of its
/// results. They and `any` start out as zeros.
struct Doubts {
  u32* any;
  PartTable words;
  int grain_bits;
};

/// A lane's running sums share their fate, and so a bit, which leaves fewer to clear.
inline constexpr int prefix_grain_bits = 4;

/// `sweep.length` is the length of a series, and `outputs.finish.length` the width of a window.
struct RunningLaunch : Launch {
  /// The results of a series, and how far apart they are written.
  i64 count;
  i64 output_stride;
  Doubts doubts;
};

/// A thread's part of the windows is this many, or as many as they are wide.
inline constexpr int window_chunk = 16;

/// One level of the first pass over windows. Those of the first are of elements, and those of each other level are of
/// the chunks of the one before.
struct WindowsLaunch : RunningLaunch {
  /// Whether to fold each chunk, and not each window.
  bool folds_chunks;
  i64 width;
  i64 windows;
  Parts chunks;
  /// Where in the request the first level begins.
  i64 first_series;
  i64 first_place;
  PartTable input;
  PartTable output;
  /// The next level's windows, if there is one.
  PartTable middles;
};

/// A `Carry` takes this much.
inline constexpr int carry_bytes = 32;

/// A team runs through a band of one series. The bands of a series are in runs of 2^`run_bits`.
struct PrefixesLaunch : RunningLaunch {
  Parts bands;
  i64 band_length;
  int run_bits;
  /// The total of each band; or once they are scanned, of those before it in its run. And the total of each run.
  PartTable of_bands;
  PartTable of_runs;
};

/// A thread of the exact pass takes a stretch of 2^`stretch_bits` results. If its windows are wide it has a tree of
/// totals: of each such stretch of elements, and at each further level of 2^`branch_bits` of the last.
inline constexpr int branch_bits = 5;
inline constexpr int most_tree_levels = 3;

struct ExactLaunch : RunningLaunch {
  int stretch_bits;
  /// The levels that earlier launches have made. This one makes the next, or else the results, in these parts.
  int made;
  bool makes_results;
  Parts parts;
  PartTable levels[most_tree_levels];
  /// An `ExactRoom` for each thread, unless that is on its stack.
  void* rooms;
};

/// A thread's long numbers. `Narrow` ones will do for f32 and integers.
template <Work Kept, bool Narrow>
struct ExactRoom {
  static constexpr int low = Narrow ? -256 : -1088;
  static constexpr int high = Narrow ? 256 : 1152;
  using Totals =
      SlidingTotals<Kept, Fixed<low, high>, Choose<needs_products(Kept), Fixed<2 * low, 2 * high>, Fixed<0, 0>>>;

  Totals totals;
  typename Totals::Found found;
};

/// With its other needs, that is within the stack that CUDA reserves for every thread anyway.
inline constexpr int most_stacked_bytes = 768;

}  // namespace vexact::detail::cuda
