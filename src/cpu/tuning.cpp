#include "cpu/tuning.hpp"

namespace vexact::detail::cpu::tuning {

bool prefetches_far() {
#ifdef __x86_64__
  return !__builtin_cpu_is("amd");
#else
  return true;
#endif
}

}  // namespace vexact::detail::cpu::tuning
