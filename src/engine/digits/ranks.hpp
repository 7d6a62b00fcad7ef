#pragma once

#include "vexact/detail/share.hpp"

namespace vexact::detail {

/// Replaces each element of an array of floats, which are adjacent, by its `sum` or `mean` over the ranks. The array
/// stays on its device, whatever `ranks` says, and is summed a part at a time, so that the memory for its digits is
/// bounded. `ranks.combine` need only begin a sum: `wait` waits for the oldest. It is otherwise like the calls of
/// share.hpp.
void all_reduce_elements(Reduction reduction, const std::function<Graph()>& array, const Ranks& ranks,
                         const std::function<void()>& wait, const RunOptions& options, std::string_view name);

}  // namespace vexact::detail
