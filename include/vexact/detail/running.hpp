#pragma once

#include <cstdint>
#include <optional>

#include "vexact/detail/graph.hpp"

namespace vexact::detail {

/// Each element is the `sum` up to and including it, along the selection's one axis. With no axes it goes through all
/// the elements in C order, and the result has one axis. The selection may have a condition, but no groups.
VEXACT_API Graph cumsum(const Graph& x, const Selection& along, std::optional<Type> as, bool skip_nan);

/// The reduction that takes these throws if the width is below 1.
inline Grouping windows_of(std::int64_t width) { return {Grouping::Form::window, Graph(Array()), width}; }

}  // namespace vexact::detail
