#pragma once

#include <span>

#include "core/node.hpp"

namespace vexact::detail {

/// The first of some reductions that fold alike. If all are spreads over windows, each series of its operands may have
/// had a constant taken from it, exactly. That changes no result, but the first pass then settles those of data that
/// lies far from zero, such as times.
Node centred(std::span<const Node* const> reductions);

}  // namespace vexact::detail
