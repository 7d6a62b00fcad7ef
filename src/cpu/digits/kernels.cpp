#include "core/digits/kernels.hpp"

#include "cpu/backend.hpp"

namespace vexact::detail::cpu {

const DigitKernels& digit_kernels() {
  static constexpr DigitKernels instance;
  return instance;
}

}  // namespace vexact::detail::cpu
