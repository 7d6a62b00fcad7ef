#pragma once

// The floating-point modes that a caller may be in.

#include <cfenv>
#include <functional>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace vexact::test {

/// Runs it while this thread flushes subnormals, and rounds in that direction.
inline void in_odd_mode(int rounding, const std::function<void()>& work) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(rounding);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);  // flush to zero, and read subnormals as zero
#endif
  work();
  std::fesetenv(&saved);
}

}  // namespace vexact::test
