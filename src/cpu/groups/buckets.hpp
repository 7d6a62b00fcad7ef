#pragma once

#include "cpu/groups/reader.hpp"

namespace vexact::detail::cpu {

/// Reduces one sheet of one column, whose keys are too many for their table to stay in a cache, and too few elements
/// for each to repay that. The elements are first copied into buckets of neighbouring keys.
void reduce_by_buckets(Call& call, const Sheets& sheets, i64 sheet, int workers);

}  // namespace vexact::detail::cpu
