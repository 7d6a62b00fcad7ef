#pragma once

#include "cpu/call.hpp"

namespace vexact::detail::cpu {

/// For the requests of core/scans/windows.hpp.
void reduce_windows(Call& call);
void sum_prefixes(Call& call);

}  // namespace vexact::detail::cpu
