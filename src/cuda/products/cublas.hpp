#pragma once

#include "core/products/blas.hpp"

namespace vexact::detail::cuda {

/// Null if it is not installed, or the environment tells it to emulate f64.
const Blas* cublas();

}  // namespace vexact::detail::cuda
