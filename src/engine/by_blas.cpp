#include "engine/by_blas.hpp"

#include <array>
#include <cstdlib>
#include <string_view>

#include "core/steps.hpp"
#include "engine/assign.hpp"
#include "engine/backends.hpp"
#include "vexact/detail/promotion.hpp"
#include "vexact/error.hpp"

namespace vexact::detail {
namespace {

using products::Matrices;
using products::Product;

/// A block has up to so many rows and columns, for under 64 MiB of scratch.
constexpr i64 block_side = 1536;
/// With fewer lines on one side, or fewer terms in a matrix, widening and launching cost more than a BLAS saves.
constexpr i64 least_lines = 64;
constexpr i64 least_terms = i64{1} << 24;

BlasUse use_by_environment() {
  const char* const setting = std::getenv("VEXACT_BLAS");
  const std::string_view word = setting != nullptr ? setting : "";
  if (word.empty()) return BlasUse::where_quicker;
  if (word == "always") return BlasUse::always;
  if (word == "never") return BlasUse::never;
  throw ValueError("VEXACT_BLAS is '" + std::string(word) + "'; it must be always, never or empty");
}

/// Cuts so many lines evenly.
i64 lines_in_block(i64 lines) { return divide_up(lines, divide_up(lines, block_side)); }

f64* data_of(const Graph& array) { return static_cast<f64*>(array.node()->layout.data); }

class Blocks {
 public:
  Blocks(const Blas& blas, const Product& product, const Stages& stages)
      : rows(lines_in_block(product.rows)),
        columns(lines_in_block(product.columns)),
        blas_(blas),
        stages_(stages),
        a_(room_for(rows * lesser(product.depth, products::blas_chunk))),
        b_(room_for(columns * lesser(product.depth, products::blas_chunk))),
        sums_(room_for(rows * columns)),
        later_sums_(product.depth > products::blas_chunk ? room_for(rows * columns) : sums_) {}

  void write(Product block) const {
    const i64 count = block.rows * block.columns;
    const Graph sums(Array{data_of(sums_), count, 1, Type::f64, stages_.device});
    const Graph later(Array{data_of(later_sums_), count, 1, Type::f64, stages_.device});
    for (i64 first = 0; first < block.depth; first += products::blas_chunk) {
      const i64 depth = lesser(block.depth - first, products::blas_chunk);
      // A BLAS writes by columns, and so is given the transposes the other way round.
      Blas::Call call{widened(moved(block.b, first * block.b.step), block.columns, depth, b_),
                      widened(moved(block.a, first * block.a.step), block.rows, depth, a_),
                      data_of(first == 0 ? sums_ : later_sums_),
                      static_cast<int>(block.columns),
                      static_cast<int>(block.rows),
                      static_cast<int>(depth)};
      call.right.transposed = !call.right.transposed;
      blas_.multiply(call, stages_.device, stages_.run.stream);
      if (first > 0) assign_unnamed({&sums, 1}, std::array{step(Op::add, sums, later)}, stages_.run);
    }
    block.sums = {data_of(sums_), Type::f64, block.columns, 1, {}};
    static_cast<void>(backend_of(stages_.device).products().multiply(block, stages_.device, stages_.run, false));
  }

  const i64 rows;
  const i64 columns;

 private:
  [[nodiscard]] Graph room_for(i64 count) const { return temporary(Shape{count}, Type::f64, stages_); }

  /// The lines as the rows of a matrix, which runs through memory as they do.
  [[nodiscard]] Blas::Operand widened(const Matrices& lines, i64 count, i64 depth, const Graph& room) const {
    const bool along_depth = runs_along_depth(lines);
    std::array axes{Axis{count, lines.pitch}, Axis{depth, lines.step}};
    if (!along_depth) std::swap(axes[0], axes[1]);
    assign_unnamed(
        std::array{Graph::dense(data_of(room), Type::f64, stages_.device, Shape{axes[0].size, axes[1].size})},
        std::array{Graph::shaped(lines.data, lines.type, stages_.device, axes).cast(Type::f64)}, stages_.run);
    return {data_of(room), static_cast<int>(axes[1].size), along_depth};
  }

  const Blas& blas_;
  const Stages& stages_;
  Graph a_;
  Graph b_;
  Graph sums_;
  Graph later_sums_;
};

}  // namespace

BlasUse& blas_use() {
  static BlasUse use = use_by_environment();
  return use;
}

const Blas* blas_in_use(Device device, const RunOptions& run) {
  const ProductKernels& kernels = backend_of(device).products();
  const bool is_wanted =
      blas_use() == BlasUse::always || (blas_use() == BlasUse::where_quicker && kernels.gains_by_blas(device));
  return is_wanted ? kernels.blas(run) : nullptr;
}

const Blas* blas_for(const Product& product, const Stages& stages) {
  // A plain f64 sum settles hardly any f64 result.
  if (rounded_type(product.a.type, product.b.type) != Type::f32 || product.out.type == Type::f64) return nullptr;
  const bool is_large = lesser(product.rows, product.columns) >= least_lines &&
                        product.rows * product.columns >= least_terms / product.depth;
  return blas_use() == BlasUse::always || is_large ? blas_in_use(stages.device, stages.run) : nullptr;
}

void multiply_by(const Blas& blas, const Product& product, const Stages& stages) {
  const Blocks blocks(blas, product, stages);
  for (i64 batch = 0; batch < product.batches(); ++batch) {
    for (i64 row = 0; row < product.rows; row += blocks.rows) {
      for (i64 column = 0; column < product.columns; column += blocks.columns)
        blocks.write(products::block_of(product, batch, row, column, blocks.rows, blocks.columns));
    }
  }
}

}  // namespace vexact::detail
