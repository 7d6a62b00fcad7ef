#pragma once

// Most sums need no bound on their error, because they have none. IEEE 754's flags say so for nothing.

#include <algorithm>

#include "cpu/tuning.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace vexact::detail::cpu {

/// One thread's tries at arithmetic that counts only if none of it rounds. It must be inside a `FloatEnvironment`.
class Attempts {
 public:
  /// Whether the next one will be made.
  [[nodiscard]] bool is_hopeful() const { return rest_ <= 0 && flags_are_kept(); }

  /// True if it has run `work`, which reads from memory and writes `result`, and no operation was inexact or invalid.
  /// After failures in a row it tries ever more seldom.
  template <class Work>
  bool succeed(const void* result, const Work& work) {
    if (!is_hopeful()) {
      --rest_;
      return false;
    }
    const bool succeeded = raises_nothing(result, work);
    rest_ = succeeded ? 0 : pause_;
    pause_ = succeeded ? 0 : std::min(4 * pause_ + 1, tuning::longest_pause);
    return succeeded;
  }

 private:
  /// The compiler knows nothing of the flags. But it cannot read before the first barrier, or write after the second,
  /// and any arithmetic that it moves in between can only fail the attempt.
  template <class Work>
  static bool raises_nothing(const void* result, const Work& work) {
    lower_flags();
    asm volatile("" : : "r"(result) : "memory");
    work();
    asm volatile("" : : "r"(result) : "memory");
    return raised_flags() == 0;
  }

  /// Under Valgrind they are not.
  static bool flags_are_kept() {
    static const bool kept = [] {
      volatile f64 one = 1;
      f64 sum = 0;
      return !raises_nothing(&sum, [&] { sum = one + 0x1p-60; });
    }();
    return kept;
  }

#ifdef __x86_64__
  // <cfenv> goes to the x87 unit too, which takes as long as a block's sum.
  static constexpr unsigned watched = _MM_EXCEPT_INEXACT | _MM_EXCEPT_INVALID;
  static unsigned raised_flags() { return _mm_getcsr() & watched; }
  static void lower_flags() {
    if (const unsigned state = _mm_getcsr(); (state & watched) != 0) _mm_setcsr(state & ~watched);
  }
#else
  static int raised_flags() { return std::fetestexcept(FE_INEXACT | FE_INVALID); }
  static void lower_flags() { std::feclearexcept(FE_INEXACT | FE_INVALID); }
#endif

  /// The tries that are still to be passed over, and how many will be after the next failure.
  i64 rest_ = 0;
  int pause_ = 0;
};

}  // namespace vexact::detail::cpu
