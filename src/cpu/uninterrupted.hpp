#pragma once

namespace vexact::detail::cpu {

/// While one lives, `check_interrupt` does not stop this thread's work. It is for changes that must not be left half
/// made.
class Uninterrupted {
 public:
  Uninterrupted() { ++depth; }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { --depth; }

  static bool holds() { return depth > 0; }

 private:
  static inline thread_local int depth = 0;
};

}  // namespace vexact::detail::cpu
