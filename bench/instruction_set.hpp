#pragma once

// Some -march values leave these out, and vexact uses neither.
#define HWY_DISABLE_PCLMUL_AES
// Highway 1.0 refuses to compile for a recent -march=native without this.
#define HWY_WANT_AVX3_DL

#include <hwy/targets.h>

#include <string>

#include "measure.hpp"

namespace vexact::bench {

/// Keeps vexact from any instruction set better than the one that the peers were compiled for, so that a newer CPU can
/// stand in for an older one.
inline void hold_to_peers_instruction_set() {
  constexpr std::int64_t better = HWY_STATIC_TARGET - 1;  // better sets have lower bits
  if (HWY_STATIC_TARGET > HWY_AVX3 && (hwy::SupportedTargets() & HWY_AVX3) != 0)
    print_fact(std::string("a stand-in: it has AVX-512, but vexact is held to ") + hwy::TargetName(HWY_STATIC_TARGET) +
               " like its peers");
  // Not `DisableTargets`: in Highway 1.0 the next query of the supported sets dispatches to the best one again.
  hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~better);
}

}  // namespace vexact::bench
