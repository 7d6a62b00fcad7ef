#pragma once

// Picks the instruction sets that the CPU back end is compiled for. Include it before any header of Highway's.
//
// The kernels keep vectors in structs, which the sizeless vectors of SVE and RVV forbid. The x86 sets that are left
// out would only repeat the code of their neighbours. (Better sets have lower bits.)

#include <hwy/detect_compiler_arch.h>

// The fallback is then the scalar target with every compiler. In EMU128 the lanes' minimum is never infinite.
#define HWY_BROKEN_EMU128 1

#if HWY_ARCH_X86
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | (HWY_AVX3 - 1))
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
