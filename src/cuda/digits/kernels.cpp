#include "core/digits/kernels.hpp"

#include "cuda/backend.hpp"

namespace vexact::detail::cuda {

const DigitKernels& digit_kernels() {
  static constexpr DigitKernels instance;
  return instance;
}

}  // namespace vexact::detail::cuda
