#pragma once

#include "engine/task.hpp"

namespace vexact::detail {

/// `max_abs_diff`.
Scalar largest_difference(const Task& task);

}  // namespace vexact::detail
