#pragma once

// What the schedules for many results share: their outputs, and the two passes over a result that is taken alone.

#include <array>
#include <atomic>
#include <functional>

#include "cpu/blocks.hpp"

namespace vexact::detail::cpu {

/// One of each wanted kind.
using Results = std::array<Finished, most_wanted>;

/// The exact pass over one side of a result, which adds to the totals.
using TotalOf = std::function<void(Side, Work, Totals&)>;

/// What the threads of one call share.
struct Call {
  void note(Verdict verdict, Wanted kind) {
    if (fails_among_many(verdict, kind)) failure = verdict;
  }

  /// Where in each output a group's result is. `result` is one of the plan's.
  [[nodiscard]] i64 offset_of(i64 result, i64 group = 0) const {
    return (request.groups ? group * request.groups->stride : 0) +
           (request.plan ? offset_at(request.plan->kept_axes(outputs[0]), result) : 0);
  }

  void write(i64 offset, std::size_t which, Finished finished) {
    store_bits(outputs[which].address_at(offset), finished.bits, size_of(wanted[which].type));
    note(finished.verdict, wanted[which]);
  }

  void write(i64 offset, const Results& results) {
    for (std::size_t i = 0; i < wanted.size(); ++i) write(offset, i, results[i]);
  }

  /// Folds a range of a result's elements, and writes that. It uses the thread's `own` blocks, or without them as many
  /// threads as it is worth.
  void settle(i64 result, i64 group, Range range, Blocks* own);

  /// Replaces the results that are in doubt.
  void settle_exactly(const Finish& finish, Results& results, const TotalOf& total) const;

  const Request& request;
  std::span<const Wanted> wanted;
  std::span<const Layout> outputs;
  Source source{request};
  std::atomic<Verdict> failure = Verdict::settled;
  /// The threads are to stop, since the call is better done again in a wider type.
  std::atomic<bool> is_too_narrow = false;
};

}  // namespace vexact::detail::cpu
