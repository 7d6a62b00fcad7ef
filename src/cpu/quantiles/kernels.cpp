#include "core/quantiles/kernels.hpp"

#include "cpu/backend.hpp"

namespace vexact::detail::cpu {

const QuantileKernels& quantile_kernels() {
  static constexpr QuantileKernels instance;
  return instance;
}

}  // namespace vexact::detail::cpu
