#include "cpu/openmp_team.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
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
/// A try that came to nothing is repeated once this many times its cost has been lost.
constexpr int back_off = 10;

/// From a thread's line in /proc.
struct ThreadStatus {
  explicit ThreadStatus(const std::filesystem::path& folder) {
    std::string line;
    std::getline(std::ifstream(folder / "stat"), line);
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    fields >> state;
    long flags = 0;
    for (int field = 4; field <= 9; ++field) fields >> flags;
    is_running = state == 'R';
    is_helper = line.find("(vexact)") != std::string::npos;
    is_forked = (flags & 0x40) != 0;
  }

  bool is_running;
  bool is_helper;
  /// Linux's PF_FORKNOEXEC: it has run no new program since it began.
  bool is_forked;
};

/// Whether the program's own threads are taking cores, in a process that is no forked child, where OpenMP would wait
/// for ever for its parent's threads. Every thread but the first is marked as forked, which shows that the kernel keeps
/// the mark: a sandbox may not.
bool is_worth_a_try() {
  if (ThreadStatus("/proc/self").is_forked) return false;
  std::error_code ignored;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    const ThreadStatus thread(folder);
    if (thread.is_running && thread.is_forked && !thread.is_helper && folder.filename() != std::to_string(gettid()))
      return true;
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
  }
  tolerance_ = back_off * (Clock::now() - start);
}

void OpenMpTeam::run(int threads, const std::function<void(int, int)>& work) {
  const Clock::time_point start = Clock::now();
  Duration own{};
  auto region = [&] {
    const int member = member_();
    const Clock::time_point begun = Clock::now();
    work(member, members_());
    if (member == 0) own = Clock::now() - begun;
  };
  parallel_([](void* each) { (*static_cast<decltype(region)*>(each))(); }, &region, threads, 0);
  credit_ = std::min(credit_ + 2 * own - (Clock::now() - start), most_credit);
  if (credit_ >= -longest_delay) return;
  caller_ = {};
  tolerance_ = back_off * -std::exchange(credit_, {});
}

}  // namespace vexact::detail::cpu
