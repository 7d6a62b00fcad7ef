#pragma once

#include "core/portable.hpp"

namespace vexact::detail::cuda {

/// One array of a `Chain`. Every field counts elements.
struct Link {
  /// From the chain's address to the array's.
  i64 offset;
  i64 size;
  /// Of its first element, among all that are added.
  i64 index;
  /// Where it begins on the line that the blocks share out.
  i64 start;
};

}  // namespace vexact::detail::cuda
