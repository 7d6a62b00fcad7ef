#pragma once

#include "core/node.hpp"
#include "vexact/detail/engine.hpp"

namespace vexact::detail {

/// Throws if an output holds one element twice. Among several `outputs`, the message gives its `index`.
void refuse_self_overlap(const Layout& output, std::size_t index = 0, std::size_t outputs = 1);

/// `assign`, as a part of some other operation.
void assign_unnamed(std::span<const Graph> outputs, std::span<const Graph> values, const RunOptions& options);

}  // namespace vexact::detail
