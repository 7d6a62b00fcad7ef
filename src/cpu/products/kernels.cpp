#include "core/products/kernels.hpp"

#include "cpu/backend.hpp"

namespace vexact::detail::cpu {

const ProductKernels& product_kernels() {
  static constexpr ProductKernels instance;
  return instance;
}

}  // namespace vexact::detail::cpu
