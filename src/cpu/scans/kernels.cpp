#include "core/scans/kernels.hpp"

#include "cpu/backend.hpp"

namespace vexact::detail::cpu {

const ScanKernels& scan_kernels() {
  static constexpr ScanKernels instance;
  return instance;
}

}  // namespace vexact::detail::cpu
