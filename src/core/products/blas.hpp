#pragma once

#include <string>

#include "core/portable.hpp"
#include "vexact/options.hpp"

namespace vexact::detail {

/// An f64 matrix product from another library, which is loaded on first use. It must keep to what
/// `products::error_of_blas` assumes.
class Blas {
 public:
  /// As a BLAS takes it: by columns.
  struct Operand {
    const f64* data;
    int pitch;
    bool transposed;
  };

  /// `product` is `rows` by `columns`, and has no gaps.
  struct Call {
    Operand left;
    Operand right;
    f64* product;
    int rows;
    int columns;
    int depth;
  };

  /// With its version.
  [[nodiscard]] virtual std::string name() const = 0;
  /// On a GPU it only enqueues.
  virtual void multiply(const Call& call, Device device, Stream stream) const = 0;

 protected:
  ~Blas() = default;
};

}  // namespace vexact::detail
