#pragma once

// Running sums, and reductions over a sliding window. Each result is the exact value of its own elements rounded once,
// so nothing drifts, and an element that has left a window leaves no trace.

#include <concepts>
#include <cstdint>

#include "vexact/detail/running.hpp"
#include "vexact/reductions.hpp"

namespace vexact {

/// Options of `cumsum`.
struct CumsumOptions {
  /// A NaN adds nothing.
  bool skip_nan = false;
};

/// Each element is the `sum` up to and including it along one axis, in the type that `sum` gives. With `all_axes()` it
/// goes through all the elements in C order, and the result has one axis. Elements that the axes' `where` leaves out
/// add nothing. It is lazy, and may be assigned to x itself. An integer that does not fit is an `OverflowError`.
template <detail::Requestable R = void, Operand E>
Expression<detail::Total<R, E>> cumsum(E&& x, const Axes& along = all_axes(), const CumsumOptions& options = {}) {
  using T = detail::Total<R, E>;
  return detail::Access::make<Expression<T>>(
      detail::cumsum(detail::held<E>(x), detail::Access::selection(along), detail::requested<T>, options.skip_nan));
}

/// For any reduction: result k is over the places from k to k + `width` - 1. An axis of n places has n - `width` + 1
/// results, or none. The reduction throws a `ValueError` if the width is below 1.
Groups window(std::integral auto width) {
  return detail::Access::make<Groups>(detail::windows_of(static_cast<std::int64_t>(width)));
}

}  // namespace vexact
