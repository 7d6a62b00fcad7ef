#pragma once

#include <string>

#include "core/products/kernels.hpp"
#include "cuda/kernels/product_launch.hpp"

namespace vexact::detail::cuda {

/// What NVRTC compiles for a product. It depends only on the types, on which way each operand runs through memory and
/// whether it is aligned, on the shape of a tile, and on whether the sums are given.
struct ProductCode {
  ProductCode(const products::Product& product, TileShape shape);

  std::string lines;
  std::string quick;
  std::string careful;
};

}  // namespace vexact::detail::cuda
