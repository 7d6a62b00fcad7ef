#pragma once

// The collectives of <vexact/mpi.h>, as the engine takes them.

#include "vexact/detail/share.hpp"
#include "vexact/vexact.h"

namespace vexact::detail::c {

/// Throws unless they came from `vexact_mpi_ranks`.
Ranks ranks_of(const vexact_ranks* given);
/// Merges every rank's share, and throws the first error among them. The ranks have been checked.
Accumulator merged(Share share, const vexact_ranks& ranks);

}  // namespace vexact::detail::c
