#include "cpu/tuning.hpp"

namespace vexact::detail::cpu::tuning {

bool prefetches_far() {
#ifdef __x86_64__
  // GCC 12 has no name for Zen 5, which is the earliest of AMD's cores with this instruction.
  return !__builtin_cpu_is("amd") || __builtin_cpu_supports("avx512vp2intersect");
#else
  return true;
#endif
}

}  // namespace vexact::detail::cpu::tuning
