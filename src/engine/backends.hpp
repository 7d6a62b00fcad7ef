#pragma once

#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace vexact::detail {

inline const Backend& backend_of(Device device) { return device.is_cuda() ? cuda::backend() : cpu::backend(); }

}  // namespace vexact::detail
