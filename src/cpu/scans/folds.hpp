#pragma once

// The first pass over windows and prefixes: two small folds, and the loops that run many of them side by side.

#include "cpu/lanes.hpp"
#include "cpu/scans/tuning.hpp"

namespace vexact::detail::cpu {

/// One lane of `LaneSums`. It is never subtracted from, so its error is that of its own elements.
struct SumFold {
  ErrorBudget sum;
  f64 largest = 0;

  VEXACT_PORTABLE void merge(const SumFold& other) {
    sum.merge(other.sum);
    largest = larger(largest, other.largest);
  }
};

/// One lane of `LaneExtremes`. Unlike a `Greatest`, an empty one loses by its key, so that merges vectorise.
struct ExtremeFold {
  i64 key = lowest<i64>;
  i64 index = no_index;

  VEXACT_PORTABLE void merge(const ExtremeFold& other) {
    const i64 tied = lesser(index, other.index);
    index = other.key > key ? other.index : (other.key < key ? index : tied);
    key = greater_of(key, other.key);
  }
};

/// A batch's terms, with zeros for the elements that are left out.
struct Terms {
  /// A term is a, or a b, or a + b: the two parts of a 64-bit integer.
  enum class Form : u8 { plain, product, split };

  Form form;
  const f64* a;
  const f64* b;
};

/// A batch's keys. An element that is left out is an empty fold.
struct Keys {
  const i64* key;
  const i64* index;
};

/// A batch of windows has `window_lanes` to a row. Each lane has `chunks` chunks of `chunk` rows, one below another.
struct Chunks {
  int chunk;
  int chunks;
};

/// Each lane's fold of the first `part` rows, and of all the `rows`.
void fold_lanes(const Terms& terms, int part, int rows, SumFold* parts, SumFold* wholes);
void fold_lanes(const Keys& keys, int part, int rows, ExtremeFold* parts, ExtremeFold* wholes);

/// The window at a row of a chunk is the `leaving` terms from that row to the chunk's end, the lane's `middles`, and
/// the `entering` terms of the chunk's rows above it.
void slide_lanes(const Terms& leaving, const Terms& entering, Chunks chunks, const SumFold* middles, LaneSums& windows);
void slide_lanes(const Keys& leaving, const Keys& entering, Chunks chunks, const ExtremeFold* middles,
                 LaneExtremes& windows);

/// The folds of a batch's windows. Only paired work has sides, and `gaps` counts the elements that are left out.
struct WindowFolds {
  Findings both;
  LaneSums sums[2];
  LaneSums squares[2];
  LaneSums gaps;
};

/// `finish_lanes` for paired work.
bool finish_pairs(const Request& request, const WindowFolds& found, int count, Wanted wanted, void* results,
                  Verdict* verdicts);

inline void put_result(void* results, int bytes, int i, u64 bits) {
  if (bytes == 2) static_cast<u16*>(results)[i] = static_cast<u16>(bits);
  if (bytes == 4) static_cast<u32*>(results)[i] = static_cast<u32>(bits);
  if (bytes == 8) static_cast<u64*>(results)[i] = bits;
}

/// Running sums down the columns of `rows` rows of `across` terms. They start afresh every `period` rows. The first row
/// is row `phase` of a period, and goes on from the lanes that begin at `above`.
struct Descent {
  int across;
  int rows;
  i64 period;
  i64 phase;
  int above;
};

void run_down(const Terms& terms, const Descent& descent, LaneSums& sums);

/// 64-bit integers, and a condition or null.
struct Wholes {
  const u64* x;
  const u8* where;
  bool is_signed;
};

/// It goes on from the `latest` row, and updates that. False if a sum does not fit the integers' type.
bool run_down(const Wholes& terms, const Descent& descent, u64* latest, u64* results);

}  // namespace vexact::detail::cpu
