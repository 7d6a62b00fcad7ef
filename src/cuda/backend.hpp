#pragma once

// All that the engine knows of CUDA. A build without it links absent.cpp in place of the rest of this folder.

#include <string>
#include <vector>

#include "core/backend.hpp"

namespace vexact::detail::cuda {

struct Census {
  int gpus;
  /// Why there are none.
  std::string reason;
  /// For each GPU, why it cannot run the library; empty if it can.
  std::vector<std::string> problems;
};

/// The first call starts CUDA.
const Census& census();

/// Call it only once the census has found a GPU.
const GpuBackend& backend();

const ProductKernels& product_kernels();
const QuantileKernels& quantile_kernels();
const DigitKernels& digit_kernels();

}  // namespace vexact::detail::cuda
