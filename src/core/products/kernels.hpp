#pragma once

#include "core/finish.hpp"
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

  /// It gives the verdict of a result that fails, if one does; a GPU waits for that only if they are `checked`.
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
