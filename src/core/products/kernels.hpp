#pragma once

#include <cstdlib>

#include "core/finish.hpp"
#include "core/products/blas.hpp"
#include "core/products/portable_bounds.hpp"
#include "core/products/portable_product.hpp"
#include "vexact/detail/type.hpp"
#include "vexact/options.hpp"

namespace vexact::detail {

/// Matrix products by tiles. No operand is bool, and the depth is from 1 to `products::greatest_depth`.
class ProductKernels {
 public:
  /// Whether it can take this product, and tiles are quicker than dot products along an axis.
  [[nodiscard]] virtual bool suit(const products::Product& product, Device device) const = 0;

  /// Whether a BLAS is quicker there than the back end's own quick pass.
  [[nodiscard]] virtual bool gains_by_blas(Device device) const = 0;
  /// Null unless one is installed that may be used.
  [[nodiscard]] virtual const Blas* blas(const RunOptions& run) const = 0;

  /// It takes any product that `suit`s or has its `sums`. It gives the verdict of a result that fails, if one does; a
  /// GPU waits for that only if they are `checked`.
  [[nodiscard]] virtual Verdict multiply(const products::Product& product, Device device, const RunOptions& run,
                                         bool checked) const = 0;

 protected:
  ~ProductKernels() = default;
};

namespace products {

/// The same array, from so many elements further on.
inline Matrices moved(Matrices array, i64 offset) {
  array.data = static_cast<std::byte*>(array.data) + offset * size_of(array.type);
  return array;
}

/// Whether neighbours in memory belong to one line.
inline bool runs_along_depth(const Matrices& array) {
  return array.pitch == 0 || std::abs(array.step) <= std::abs(array.pitch);
}

/// The results of one of the batch's matrices from that corner on, with up to so many rows and columns.
inline Product block_of(const Product& whole, i64 batch, i64 row, i64 column, i64 rows, i64 columns) {
  const auto results = [&](const Matrices& of) {
    return moved(of, whole.start(of, batch) + row * of.pitch + column * of.step);
  };
  return {moved(whole.a, whole.start(whole.a, batch) + row * whole.a.pitch),
          moved(whole.b, whole.start(whole.b, batch) + column * whole.b.pitch),
          results(whole.out),
          lesser(rows, whole.rows - row),
          lesser(columns, whole.columns - column),
          whole.depth,
          {1, 1, 1},
          results(whole.sums)};
}

/// How many results the CPU's quick pass has left in doubt in this thread's calls, and how many of them took a dot
/// product. So tests can show which passes were reached.
struct Counts {
  i64 in_doubt = 0;
  i64 dots = 0;
};

inline Counts& counts() {
  thread_local Counts counts;
  return counts;
}

}  // namespace products

}  // namespace vexact::detail
