#include "core/quantiles/kernels.hpp"

#include "cuda/backend.hpp"

namespace vexact::detail::cuda {

const QuantileKernels& quantile_kernels() {
  static constexpr QuantileKernels instance;
  return instance;
}

}  // namespace vexact::detail::cuda
