#pragma once

// The second kernel of a matrix product whose sums a BLAS has made. It takes the place of the quick pass, with the same
// tiles, and needs no tensor cores.

#include "cuda/kernels/product_tile.cuh"

namespace vexact::detail::cuda {

template <Type Result, int Down>
struct GivenSums {
  static VEXACT_DEVICE void run(const ProductLaunch& launch) {
    using Tile = TileOf<Down>;
    __shared__ typename Tile::Lines lines;
    const products::Product& product = launch.product;
    const Corner corner = Tile::corner(launch);
    const Places places = lines.load(launch, corner);
    const u32 column = Tile::warp_column() + own_lane();
    const Corner top{corner.batch, corner.row + Tile::warp_row(), corner.column + column};
    const f64 error = places.begin < places.end ? products::error_of_blas(product.depth) : 0;
    const f64* const sums = top.line_of<f64>(product, product.sums, top.row) + top.column * product.sums.step;
    const products::Line& b = lines.column(column);
    u32 doubts = 0;
#pragma unroll 4
    for (int row = 0; row < square_side; ++row) {
      if (top.row + row >= product.rows || top.column >= product.columns) break;
      const products::Line& a = lines.row(Tile::warp_row() + row);
      const Certified result =
          certify_quick(Result, sums[row * product.sums.pitch] + 0.0, a, b, a.norm * error * b.norm);
      top.output<WordOf<Result>>(product)[row * product.out.pitch] = static_cast<WordOf<Result>>(result.bits);
      if (!result.decided) doubts |= 1U << row;
    }
    Tile::list(launch, top, doubts);
  }
};

}  // namespace vexact::detail::cuda
