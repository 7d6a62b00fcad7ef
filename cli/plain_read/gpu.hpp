#pragma once

#include "vexact/detail/graph.hpp"

namespace vexact::cli {

/// Loads every byte of a contiguous array on a GPU, does as little as it can with them, and waits. The array's size
/// and address are multiples of 16 bytes.
void read_on_gpu(const detail::Array& array);

}  // namespace vexact::cli
