#pragma once

// The CPU's side of `Backend`. The calling thread must be in the default floating-point mode.

#include "core/backend.hpp"
#include "cpu/blocks.hpp"
#include "cpu/error_budget.hpp"

namespace vexact::detail::cpu {

// The folds of the two passes, over what is left of one thread's blocks. They add to what they are given.
void enclose(Blocks& blocks, Estimate& estimate);
void total(Blocks& blocks, Work work, Totals& totals);

/// Whether the extremes of a stretch are among its first few elements, for a NaN or for both bools. Finding that out
/// takes far less than waking a thread. If so, it sets `all`.
inline bool ends_early(const Source& source, Stretch stretch, Estimate& all) {
  const Request& request = source.request;
  if (request.work != Work::extremes || stretch.range.end - stretch.range.begin < tuning::elements_per_worker ||
      request.masked || request.skip_nan || source.index || (source.plan != nullptr && source.plan->crossed)) {
    return false;
  }
  Blocks blocks(source);
  blocks.start(stretch.result, {stretch.range.begin, stretch.range.begin + tuning::first_look}, stretch.side);
  Estimate first;
  enclose(blocks, first);
  const bool has_both =
      request.x_type == Type::boolean && first.extremes.max.value != ~first.extremes.inverted_min.value;
  if (!has_both && (first.specials & special::nan) == 0) return false;
  all = first;
  return true;
}

/// The two passes over a stretch, on as many threads as it is worth.
inline Bounds enclose(const Source& source, const Stretch& stretch) {
  Estimate all;
  if (!ends_early(source, stretch, all))
    fold_on_threads(source, stretch, all, [](Blocks& blocks, Estimate& part) { enclose(blocks, part); });
  return all.bounds();
}

inline void total(const Source& source, const Stretch& stretch, Work work, Totals& totals) {
  fold_on_threads(source, stretch, totals, [&](Blocks& blocks, Totals& part) { total(blocks, work, part); });
}

Distance distance(const Request& request);
Differences compare(const Request& request, Type actual, const Tolerance& tolerance);
Verdict reduce(const Request& request, std::span<const Wanted> wanted, std::span<const Layout> outputs);
void assign(const Plan& plan, int threads);
void assign_rows(const Plan& plan, int threads);

}  // namespace vexact::detail::cpu
