#pragma once

// Matrix products of operands whose types are known only at run time. `as` is a float type, or absent for `dot`'s.

#include <cstdint>
#include <optional>

#include "vexact/detail/graph.hpp"

namespace vexact::detail {

/// A matrix in compressed sparse rows. Row i has the `values` from offsets[i] to before offsets[i + 1].
struct SparseRows {
  Graph values;
  Graph columns;
  Graph offsets;
  std::int64_t width;
};

/// With NumPy's shapes.
VEXACT_API Graph matmul(const Graph& a, const Graph& b, std::optional<Type> as);
VEXACT_API Graph matmul(const SparseRows& a, const Graph& b, std::optional<Type> as);

}  // namespace vexact::detail
