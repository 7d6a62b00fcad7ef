#include "cpu/products/openblas.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <mutex>

namespace vexact::detail::cpu {
namespace {

/// It is held during a product. OpenBLAS's builds without threads are not safe to enter twice, and the others hang if
/// the process forks meanwhile.
std::mutex busy;

class OpenBlas final : public Blas {
 public:
  OpenBlas() {
    // With this name it has 32-bit sizes.
    void* const library = dlopen("libopenblas.so.0", RTLD_LAZY);
    if (library == nullptr) return;
    // Before a fork, the handlers that came last run first.
    pthread_atfork([] { busy.lock(); }, [] { busy.unlock(); }, [] { busy.unlock(); });
    dgemm_ = reinterpret_cast<decltype(dgemm_)>(dlsym(library, "cblas_dgemm"));
    configuration_ = reinterpret_cast<decltype(configuration_)>(dlsym(library, "openblas_get_config"));
    threads_ = reinterpret_cast<decltype(threads_)>(dlsym(library, "openblas_get_num_threads"));
  }

  [[nodiscard]] bool can_run_on(int threads) const {
    return dgemm_ != nullptr && configuration_ != nullptr && threads_ != nullptr && threads_() <= threads;
  }

  [[nodiscard]] std::string name() const override {
    const std::string words = configuration_();
    return words.substr(0, words.find(' ', words.find(' ') + 1));
  }

  void multiply(const Call& call, Device, Stream) const override {
    constexpr int by_columns = 102;
    const auto form = [](const Operand& operand) { return operand.transposed ? 112 : 111; };
    const std::scoped_lock lock(busy);
    dgemm_(by_columns, form(call.left), form(call.right), call.rows, call.columns, call.depth, 1, call.left.data,
           call.left.pitch, call.right.data, call.right.pitch, 0, call.product, call.rows);
  }

 private:
  void (*dgemm_)(int, int, int, int, int, int, f64, const f64*, int, const f64*, int, f64, f64*, int) = nullptr;
  const char* (*configuration_)() = nullptr;
  int (*threads_)() = nullptr;
};

}  // namespace

const Blas* openblas(int threads) {
  static const OpenBlas instance;
  return instance.can_run_on(threads) ? &instance : nullptr;
}

}  // namespace vexact::detail::cpu
