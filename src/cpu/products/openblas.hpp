#pragma once

#include "core/products/blas.hpp"

namespace vexact::detail::cpu {

/// Null if it is not installed, or would take more than so many `threads`. Their number is
/// the whole program's setting, and so not ours to change.
const Blas* openblas(int threads);

}  // namespace vexact::detail::cpu
