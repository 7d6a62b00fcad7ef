#include "cpu/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "core/float_environment.hpp"
#include "cpu/cores.hpp"
#include "cpu/crew.hpp"
#include "cpu/tuning.hpp"
#include "cpu/uninterrupted.hpp"

namespace vexact::detail::cpu {
namespace {

/// The process's crews. Calls that overlap get one each, for as long as there are cores for them.
class Crews {
 public:
  static Crews& get() {
    Crews* known = current;
    if (known != nullptr) return *known;
    auto made = std::make_unique<Crews>();
    return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  /// A forked child has none of its parent's threads, so it starts afresh.
  static void forget() { current = nullptr; }

  [[nodiscard]] const Cores& cores() const { return cores_; }

  /// Does the work, unless other calls are using the cores that it would take.
  bool try_run(int begin, int end, const std::function<void(int)>& work) {
    const int threads = std::min(end - begin, cores_.count());
    const auto give_back = [&](Crew* crew) {
      const std::scoped_lock lock(mutex_);
      busy_ -= threads;
      idle_.push_back(crew);
    };
    const std::unique_ptr<Crew, decltype(give_back)> crew(threads > 1 ? take(threads) : nullptr, give_back);
    if (crew) crew->run(begin, end, threads, work);
    return crew != nullptr;
  }

 private:
  Crew* take(int threads) {
    const std::scoped_lock lock(mutex_);
    if (busy_ + threads > cores_.count()) return nullptr;
    if (idle_.empty()) {
      idle_.reserve(cores_.count());  // so that giving one back cannot fail
      idle_.push_back(new Crew(cores_));
    }
    Crew* const crew = idle_.back();
    idle_.pop_back();
    busy_ += threads;
    return crew;
  }

  static inline std::atomic<Crews*> current = nullptr;

  Cores cores_;
  std::mutex mutex_;
  std::vector<Crew*> idle_;
  int busy_ = 0;
};

[[maybe_unused]] const int fork_watch = pthread_atfork(nullptr, nullptr, Crews::forget);

/// Quick enough for a person, and rare enough for a hook that must wait for Python's lock.
constexpr std::chrono::milliseconds hook_interval{100};

std::atomic<InterruptHook> interrupt_hook = nullptr;

/// Unwinds a helper. The caller gets the exception that came before it.
struct Abandoned : std::exception {};

}  // namespace

int worker_count(i64 size, int requested) {
  const i64 worthwhile = size / tuning::elements_per_worker;
  if (worthwhile < 2) return 1;
  const int allowed = requested > 0 ? requested : Crews::get().cores().default_threads();
  return static_cast<int>(std::min<i64>(std::min(allowed, tuning::max_workers), worthwhile));
}

void run_workers(int workers, const std::function<void(int)>& work) {
  for (int worker = 0; worker < workers; ++worker) {
    if (worker + 1 < workers && Crews::get().try_run(worker, workers, work)) return;
    const FloatEnvironment environment;
    work(worker);
  }
}

void set_interrupt_hook(InterruptHook hook) { interrupt_hook = hook; }

void check_interrupt() {
  if (const Crew* crew = Crew::of_this_thread()) {
    if (crew->has_failed()) throw Abandoned();
    return;
  }
  const InterruptHook hook = interrupt_hook;
  if (hook == nullptr || Uninterrupted::holds()) return;
  thread_local std::chrono::steady_clock::time_point next_turn;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_turn) return;
  next_turn = now + hook_interval;
  hook();
}

}  // namespace vexact::detail::cpu
