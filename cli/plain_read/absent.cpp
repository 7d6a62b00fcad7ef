#include "gpu.hpp"

#include "vexact/error.hpp"

namespace vexact::cli {

void read_on_gpu(const detail::Array& /*array*/) { throw DeviceError("this build has no CUDA"); }

}  // namespace vexact::cli
