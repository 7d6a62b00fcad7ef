#include "core/scans/kernels.hpp"

#include "cuda/backend.hpp"

namespace vexact::detail::cuda {

const ScanKernels& scan_kernels() {
  static constexpr ScanKernels instance;
  return instance;
}

}  // namespace vexact::detail::cuda
