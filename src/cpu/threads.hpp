#pragma once

#include <functional>

#include "core/portable.hpp"

namespace vexact::detail::cpu {

/// How many threads are worth starting for `size` elements: at most `requested` (0 means all), and one for little
/// work or in a forked child, where libgomp would hang.
int worker_count(i64 size, int requested);

/// Calls `work(0)` to `work(workers - 1)` in parallel, each in the default floating-point mode, and passes on the
/// first exception.
void run_workers(int workers, const std::function<void(int)>& work);

struct Range {
  i64 begin;
  i64 end;
};

/// One worker's part of [0, size). Parts are in order, and begin at multiples of `granule`.
inline Range share_of(i64 size, int worker, int workers, i64 granule) {
  const i128 each = i128{divide_up(divide_up(size, granule), workers)} * granule;
  return {static_cast<i64>(lesser<i128>(each * worker, size)),
          static_cast<i64>(lesser<i128>(each * (worker + 1), size))};
}

}  // namespace vexact::detail::cpu
