#pragma once

#include "cuda/kernel.hpp"

namespace vexact::detail::cuda {

/// Each lane holds this many keys.
Algorithm quantiles_by_sorting(int held);
/// With `shared`, several blocks have each result.
Algorithm quantiles_by_digits(int targets, bool shared);

}  // namespace vexact::detail::cuda
