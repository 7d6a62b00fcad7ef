#include "cpu/openmp_team.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

#include "cpu/cores.hpp"

namespace vexact::detail::cpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A call that loses less is not worth a wait for OpenMP.
constexpr auto least_loss = 15us;
/// A team that is later than this is waiting for a core...
constexpr auto longest_delay = 1ms;
/// ...unless it has lately saved as much, up to this. On a virtual machine any thread is late now and then.
constexpr Clock::duration most_credit = 4ms;
/// A try that came to nothing is repeated at once, and after several once this many times its cost has been lost.
constexpr int most_back_off = 10;

/// Whether a thread of the program is taking a core.
bool is_busy(const std::filesystem::path& thread) {
  std::string status;
  std::getline(std::ifstream(thread / "stat"), status);
  return status.find(") R ") != std::string::npos && status.find("(vexact)") == std::string::npos;
}

/// In a forked child, OpenMP would wait for ever for its parent's threads, and the fork may have come before this
/// library was loaded. But glibc counts forks, and while a `pthread_once` runs, it keeps that count in its word, above
/// a 1. Some sandboxes' kernels keep no mark of their own.
bool may_be_forked() {
#ifdef __GLIBC__
  static thread_local pthread_once_t once;
  static thread_local pthread_once_t while_running;
  once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { while_running = once; });
  return while_running != 1;
#else
  return true;
#endif
}

bool is_worth_a_try() {
  if (may_be_forked()) return false;
  std::error_code ignored;
  for (const std::filesystem::path& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    if (thread.filename() != std::to_string(gettid()) && is_busy(thread)) return true;
  }
  return false;
}

}  // namespace

void OpenMpTeam::note_loss(Duration lost) {
  if (lost < least_loss) return;
  tolerance_ -= lost;
  if (tolerance_ > 0s) return;
  const Clock::time_point start = Clock::now();
  parallel_ = from_openmp<void(void (*)(void*), void*, unsigned, unsigned)>("GOMP_parallel");
  member_ = from_openmp<int()>("omp_get_thread_num");
  members_ = from_openmp<int()>("omp_get_num_threads");
  if (parallel_ != nullptr && member_ != nullptr && members_ != nullptr && is_worth_a_try()) {
    caller_ = std::this_thread::get_id();
  } else {
    back_off(Clock::now() - start);
  }
}

void OpenMpTeam::back_off(Duration cost) {
  tolerance_ = back_off_ * cost;
  back_off_ = std::min(3 * back_off_ + 1, most_back_off);
}

void OpenMpTeam::run(int threads, const std::function<void(int, int)>& work) {
  const Clock::time_point start = Clock::now();
  Duration alone{};
  auto region = [&] {
    const int member = member_();
    const Clock::time_point begun = Clock::now();
    work(member, members_());
    if (member == 0) alone = members_() * (Clock::now() - begun);
  };
  parallel_([](void* each) { (*static_cast<decltype(region)*>(each))(); }, &region, threads, 0);
  credit_ = std::min(credit_ + alone - (Clock::now() - start), most_credit);
  if (credit_ == most_credit) back_off_ = 0;
  if (credit_ >= -longest_delay) return;
  caller_ = {};
  back_off(-std::exchange(credit_, {}));
}

}  // namespace vexact::detail::cpu
