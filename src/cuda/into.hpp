#pragma once

#include "core/backend.hpp"

namespace vexact::detail::cuda {

/// `GpuBackend::reduce_into`. The device must be current.
void reduce_into(const Array& output, const Job& job, Work work, bool enclose_first);

}  // namespace vexact::detail::cuda
