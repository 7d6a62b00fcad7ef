#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace vexact::detail::cpu {

/// The threads of the OpenMP runtime that the program around the library may have, as PyTorch does.
///
/// They spin for some 10 ms after each of their loops, and meanwhile a crew gets no core: a sum between two of
/// PyTorch's operations would run at one thread's speed. So a crew that keeps losing time while they run hands them its
/// work. It takes the work back once they are late, since OpenMP waits for every thread.
class OpenMpTeam {
 public:
  using Duration = std::chrono::steady_clock::duration;

  /// Tells how long the caller spent on shares that no helper took.
  void note_loss(Duration lost);
  /// Each thread that calls OpenMP has a team of its own.
  [[nodiscard]] bool takes_the_work() const { return caller_ == std::this_thread::get_id(); }
  /// Calls `work(member, members)`, which must not throw, on up to `threads` threads. The caller is member 0.
  void run(int threads, const std::function<void(int, int)>& work);

 private:
  void back_off(Duration cost);

  std::thread::id caller_;
  int back_off_ = 0;
  /// The loss still to be borne before the next try.
  Duration tolerance_{};
  /// The time that the team has saved over one thread, less its delays.
  Duration credit_{};
  void (*parallel_)(void (*)(void*), void*, unsigned, unsigned) = nullptr;
  int (*member_)() = nullptr;
  int (*members_)() = nullptr;
};

}  // namespace vexact::detail::cpu
