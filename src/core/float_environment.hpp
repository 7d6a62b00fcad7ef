#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace vexact::detail {

/// Gives this thread IEEE 754's default mode (round to nearest, subnormals kept, no traps), then puts back the
/// caller's mode and flags.
class FloatEnvironment {
 public:
  FloatEnvironment(const FloatEnvironment&) = delete;
  FloatEnvironment& operator=(const FloatEnvironment&) = delete;

#ifdef __x86_64__
  // fegetenv also saves the x87 unit, which costs more than a whole small reduction.
  FloatEnvironment() : saved_(_mm_getcsr()) {
    if ((saved_ & ~flags) != default_mode) _mm_setcsr(default_mode);
    asm volatile("" ::: "memory");
  }

  ~FloatEnvironment() {
    asm volatile("" ::: "memory");
    _mm_setcsr(saved_);
  }

 private:
  static constexpr unsigned flags = 0x3f;
  static constexpr unsigned default_mode = 0x1f80;

  unsigned saved_;
#else
  FloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }

  ~FloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace vexact::detail
