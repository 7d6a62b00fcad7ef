#pragma once

#include "c/call.hpp"
#include "vexact/accumulator.hpp"

namespace vexact::detail::c {

/// Writes one result, in the output's type. An extreme is cast to that, since what was added may have had any.
void write_result(const Call& call, const Accumulator& accumulator, Reduction reduction, const Graph& out);

}  // namespace vexact::detail::c
