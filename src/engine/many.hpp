#pragma once

// The reductions inside expressions, each of which gives an array of results.

#include <span>

#include "core/request.hpp"
#include "engine/stages.hpp"

namespace vexact::detail {

/// Whether the back end has to wait and see if an integer result fails. Throws if it would, but may not wait.
bool needs_checking(const Request& request, std::span<const Wanted> wanted, const Stages& stages);

/// Whether two nodes of `Kind::reduce` fold the same elements, and so can share a pass.
bool fold_alike(const Node& a, const Node& b);

/// Writes the results of some reductions that fold alike, and are no more than `most_wanted`. Their outputs have their
/// shapes and types, and equal strides. Throws if one overlaps an input.
void reduce_to(std::span<const Node* const> reductions, std::span<const Layout> outputs, const Stages& stages);

}  // namespace vexact::detail
