#include "cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <exception>

#include "core/float_environment.hpp"
#include "cpu/tuning.hpp"

namespace vexact::detail::cpu {
namespace {

bool forked = false;

// Registered when the library loads, since the parent may have started OpenMP's pool through another library.
[[maybe_unused]] const int fork_watch = pthread_atfork(nullptr, nullptr, [] { forked = true; });

}  // namespace

int worker_count(i64 size, int requested) {
  const i64 worthwhile = size / tuning::elements_per_worker;
  if (worthwhile < 2 || forked) return 1;
  const int allowed = requested > 0 ? std::min(requested, tuning::max_workers) : omp_get_max_threads();
  return static_cast<int>(std::min<i64>(allowed, worthwhile));
}

void run_workers(int workers, const std::function<void(int)>& work) {
  if (workers == 1) {
    const FloatEnvironment environment;
    work(0);
    return;
  }
  std::exception_ptr failure;
  // A loop, because OpenMP may grant fewer threads than were asked for.
#pragma omp parallel for num_threads(workers) schedule(static, 1)
  for (int worker = 0; worker < workers; ++worker) {
    const FloatEnvironment environment;
    try {
      work(worker);
    } catch (...) {
#pragma omp critical(vexact_failure)
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace vexact::detail::cpu
