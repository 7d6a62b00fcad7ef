#pragma once

#include "cuda/kernel.hpp"

namespace vexact::detail::cuda {

/// For the requests of core/scans/windows.hpp. `launch` has their outputs.
void enqueue_windows(const Request& request, const Launch& launch);

// Its kernels.

/// The lanes that run through a band together, and the packs that each takes in a turn.
struct Team {
  int lanes;
  int packs;
};

Algorithm band_totals(Team team);
Algorithm scan_bands();
Algorithm by_prefixes(Team team);
Algorithm by_windows(Work work, bool of_elements);
Algorithm exact_by_sliding(Work work);
Algorithm exact_by_resuming();

}  // namespace vexact::detail::cuda
