#pragma once

// The CPU's side of `Backend`. The calling thread must be in the default floating-point mode.

#include "core/backend.hpp"
#include "cpu/blocks.hpp"
#include "cpu/error_budget.hpp"

namespace vexact::detail::cpu {

// The folds of the two passes, over what is left of one thread's blocks. They add to what they are given.
void enclose(Blocks& blocks, Estimate& estimate);
void total(Blocks& blocks, Work work, Totals& totals);

/// The two passes over a stretch, on as many threads as it is worth.
inline Bounds enclose(const Source& source, const Stretch& stretch) {
  Estimate all;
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
