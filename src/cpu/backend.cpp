#include "cpu/backend.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <fstream>

#include "cpu/passes.hpp"
#include "cpu/targets.hpp"
#include "cpu/threads.hpp"
#include "vexact/error.hpp"

#include <hwy/targets.h>

namespace vexact::detail::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string describe(Device) const override {
    const int threads = worker_count(largest_i64, 0);
    return std::to_string(threads) + (threads == 1 ? " thread, " : " threads, ") +
           hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  }

  /// Not sysconf's figure, which counts the page cache as taken.
  [[nodiscard]] i64 free_memory(Device) const override {
    std::ifstream figures("/proc/meminfo");
    for (std::string word; figures >> word;) {
      if (i64 kibibytes = 0; word == "MemAvailable:" && figures >> kibibytes) return kibibytes * 1024;
    }
    throw DeviceError("/proc/meminfo does not say how much memory is free on cpu");
  }

  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t bytes, Device) const override {
    void* memory = nullptr;
    if (posix_memalign(&memory, 64, bytes) != 0) {
      throw DeviceError("out of memory while allocating " + std::to_string(bytes) + " bytes on cpu");
    }
    // Huge pages spare a long sweep most of its TLB misses. Asking for memory that is aligned to them would keep glibc
    // from ever reusing it.
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    void* paged = memory;
    if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, paged, bytes)) madvise(paged, bytes, MADV_HUGEPAGE);
    return {memory, [](void* allocated) { std::free(allocated); }};
  }

  [[nodiscard]] std::shared_ptr<void> scratch(std::size_t bytes, Device device, Stream) const override {
    return allocate(bytes, device);
  }

  [[nodiscard]] Bounds enclose(const Request& request) const override {
    return cpu::enclose(Source(request), {0, {0, request.finish.length}});
  }

  void total(const Request& request, Work work, Totals& totals) const override {
    cpu::total(Source(request), {0, {0, request.finish.length}}, work, totals);
  }

  [[nodiscard]] Distance distance(const Request& request) const override { return cpu::distance(request); }

  [[nodiscard]] Differences compare(const Request& request, Type actual, const Tolerance& tolerance) const override {
    return cpu::compare(request, actual, tolerance);
  }

  [[nodiscard]] Verdict reduce(const Request& request, std::span<const Wanted> wanted, std::span<const Layout> outputs,
                               bool) const override {
    return cpu::reduce(request, wanted, outputs);
  }

  void assign(const Plan& plan, Device, const RunOptions& run) const override {
    plan.program.folds.empty() ? cpu::assign(plan, run.threads) : assign_rows(plan, run.threads);
  }

  [[nodiscard]] const ProductKernels& products() const override { return product_kernels(); }
  [[nodiscard]] const QuantileKernels& quantiles() const override { return quantile_kernels(); }
  [[nodiscard]] const DigitKernels& digits() const override { return digit_kernels(); }

  [[nodiscard]] bool holds_rows(const Plan& plan, Device) const override {
    return plan.length <= tuning::longest_fused_row;
  }
};

}  // namespace

const Backend& backend() {
  static constexpr CpuBackend instance;
  return instance;
}

}  // namespace vexact::detail::cpu
