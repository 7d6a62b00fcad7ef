#pragma once

#include "core/backend.hpp"

namespace vexact::detail::cpu {

const Backend& backend();

const ProductKernels& product_kernels();
const QuantileKernels& quantile_kernels();
const DigitKernels& digit_kernels();

}  // namespace vexact::detail::cpu
