#include "core/products/kernels.hpp"

#include "cuda/backend.hpp"

namespace vexact::detail::cuda {

const ProductKernels& product_kernels() {
  static constexpr ProductKernels instance;
  return instance;
}

}  // namespace vexact::detail::cuda
