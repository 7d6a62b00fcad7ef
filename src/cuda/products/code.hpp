#pragma once

#include <cstdlib>
#include <string>

#include "cuda/kernels/product_launch.hpp"

namespace vexact::detail::cuda {

/// What NVRTC compiles for a product. It depends only on the types, on which way each operand runs through memory and
/// whether it is aligned, and on the shape of a tile.
struct ProductCode {
  ProductCode(const products::Product& product, TileShape shape);

  std::string lines;
  std::string quick;
  std::string careful;
};

inline bool runs_along_depth(const products::Matrices& array) {
  return array.pitch == 0 || std::abs(array.step) <= std::abs(array.pitch);
}

}  // namespace vexact::detail::cuda
