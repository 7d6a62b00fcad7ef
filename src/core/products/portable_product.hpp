#pragma once

// A batch of matrix products, as the back ends get it. A *line* is a row of the left operand or a column of the right.

#include "core/floats.hpp"

namespace vexact::detail::products {

/// The axes of a batch that a back end takes. The engine loops over any more.
inline constexpr int batch_axes = 3;

/// Strides count elements.
struct Matrices {
  void* data;
  Type type;
  /// From one line to the next, or in the output from one row to the next.
  i64 pitch;
  /// Along one of those.
  i64 step;
  i64 batch_strides[batch_axes];
};

struct Product {
  Matrices a;
  Matrices b;
  Matrices out;
  i64 rows;
  i64 columns;
  /// The length of a line.
  i64 depth;
  /// Innermost first.
  i64 batch_sizes[batch_axes];
  /// The quick pass's f64 sums, with the output's axes, if a BLAS has made them. There is then no batch.
  Matrices sums{};

  [[nodiscard]] VEXACT_PORTABLE i64 batches() const { return batch_sizes[0] * batch_sizes[1] * batch_sizes[2]; }

  /// Where one of the batch's matrices begins. A GPU divides far more quickly with a narrow `Index`.
  template <class Index>
  [[nodiscard]] VEXACT_PORTABLE i64 start(const Matrices& of, Index batch) const {
    i64 offset = 0;
    for (int axis = 0; axis < batch_axes && batch != 0; ++axis) {
      offset += batch % static_cast<Index>(batch_sizes[axis]) * of.batch_strides[axis];
      batch /= static_cast<Index>(batch_sizes[axis]);
    }
    return offset;
  }

  /// The same elements, as the product of the transposes the other way round.
  [[nodiscard]] VEXACT_PORTABLE Product transposed() const {
    Product other = *this;
    other.a = b;
    other.b = a;
    other.rows = columns;
    other.columns = rows;
    other.out.pitch = out.step;
    other.out.step = out.pitch;
    other.sums.pitch = sums.step;
    other.sums.step = sums.pitch;
    return other;
  }
};

}  // namespace vexact::detail::products
