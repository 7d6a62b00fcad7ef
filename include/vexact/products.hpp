#pragma once

// Matrix products. Each is an `Expression`, in which every element has the bits of `dot` of its row and its column, on
// any device and in any batch.

#include <cstdint>
#include <utility>

#include "vexact/detail/products.hpp"
#include "vexact/reductions.hpp"

namespace vexact {

/// What `csr` gives. It holds its arrays as an expression does.
template <detail::Element T>
class Csr {
 private:
  friend struct detail::Access;

  explicit Csr(detail::SparseRows rows) : state_(std::move(rows)) {}

  detail::SparseRows state_;
};

/// A matrix of `width` columns in compressed sparse rows. Row i has the `values` from offsets[i] to before
/// offsets[i + 1], in the `columns` at the same places. Those may come in any order, and more than once.
template <detail::Holdable V, detail::IntegerArray C, detail::IntegerArray O>
Csr<detail::element_t<V>> csr(V&& values, C&& columns, O&& offsets, std::int64_t width) {
  return detail::Access::make<Csr<detail::element_t<V>>>(
      detail::SparseRows{detail::graph_of(values), detail::graph_of(columns), detail::graph_of(offsets), width});
}

/// Shapes are NumPy's: the last two axes are the matrices, those before them broadcast, and an operand with one axis is
/// a row on the left or a column on the right, whose axis the result lacks. The result's type is as for `dot`.
template <detail::Requestable R = void, detail::Holdable A, detail::Holdable B>
Expression<detail::Total<R, A, B>> matmul(A&& a, B&& b) {
  return detail::Access::make<Expression<detail::Total<R, A, B>>>(detail::matmul(
      detail::graph_with_axes(a), detail::graph_with_axes(b), detail::requested<detail::Total<R, A, B>>));
}

/// Only the stored values are multiplied, so an infinity in `b` does not meet the zeros between them.
template <detail::Requestable R = void, detail::Element T, detail::Holdable B>
Expression<detail::Total<R, T, B>> matmul(const Csr<T>& a, B&& b) {
  return detail::Access::make<Expression<detail::Total<R, T, B>>>(
      detail::matmul(detail::Access::state(a), detail::graph_with_axes(b), detail::requested<detail::Total<R, T, B>>));
}

}  // namespace vexact
