#pragma once

// Short groups that follow each other in one sheet, folded a batch at a time into lanes.

#include <memory>
#include <span>

#include "cpu/groups/reader.hpp"
#include "cpu/lanes.hpp"

namespace vexact::detail::cpu {

/// One thread's.
class ShortGroups {
 public:
  /// Whether one sum, mean, norm or dot product is wanted of all the elements of each group, and those are adjacent.
  static bool suit(const Sheets& sheets);

  ShortGroups(Call& call, const Sheets& sheets, std::span<const i64> offsets);

  /// Reduces the first few of these groups, and says how many. That is 0 if the first is long, or at the sheet's end.
  i64 reduce(i64 sheet, Range groups);

 private:
  Call& call_;
  const Sheets& sheets_;
  std::span<const i64> offsets_;
  Needs needs_;
  Reader reader_;
  std::unique_ptr<Findings> found_;
  Blocks blocks_;
};

}  // namespace vexact::detail::cpu
