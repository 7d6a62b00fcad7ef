#pragma once

#include "cuda/kernel.hpp"

namespace vexact::detail::cuda {

/// The kernel that nvcc built for arrays of this lane, or null if it built none.
const void* plain_kernel(Pass pass, Type lane);

}  // namespace vexact::detail::cuda
