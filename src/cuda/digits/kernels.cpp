#include "core/digits/kernels.hpp"

#include "core/digits/portable_cuts.hpp"
#include "cuda/backend.hpp"
#include "cuda/digits/schedule.hpp"
#include "cuda/jit.hpp"
#include "cuda/runtime.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {
namespace {

/// Has `enqueue` leave a value in zeroed device memory, and waits for it.
template <class Value, class Enqueue>
Value answer_of(Device device, Stream stream, const Enqueue& enqueue) {
  refuse_capture(stream);
  Value value{};
  const StreamBuffer buffer(sizeof value, device, stream);
  clear(buffer.data(), sizeof value, stream);
  enqueue(static_cast<Value*>(buffer.data()));
  backend().copy(&value, buffer.data(), sizeof value, device, stream);
  backend().synchronize(device, stream);
  return value;
}

class CudaDigits final : public DigitKernels {
 public:
  [[nodiscard]] digits::Window add(const digits::Terms& terms, const digits::Planes& planes,
                                   bool undoing) const override {
    const DeviceScope scope(terms.device);
    DigitSchedule schedule(terms.request(planes), planes, properties(terms.device).multiprocessors);
    const Kernel kernel(schedule.source, schedule.algorithm, terms.device);
    const auto seen = answer_of<SeenWindow>(terms.device, terms.run.stream, [&](SeenWindow* window) {
      schedule.launch.undoing = undoing ? largest_u64 : 0;
      schedule.launch.seen = window;
      kernel.enqueue(schedule.blocks, 1, schedule.launch, terms.run.stream);
    });
    return is_float(terms.x.type()) ? seen.window() : digits::whole_window;
  }

  [[nodiscard]] Verdict finish(const digits::Planes& planes, i64 length, Reduction reduction, const Array& output,
                               const RunOptions& run) const override {
    const i64 blocks = divide_up(output.size, finish_digits_threads);
    if (blocks > highest<i32>) throw ValueError("there are more results than a GPU kernel can take");
    const DeviceScope scope(output.device);
    const void* const kernel = compiled(code_to_finish({reduction, output.type}), output.device);
    return answer_of<Verdict>(output.device, run.stream, [&](Verdict* failure) {
      FinishDigits launch{planes, length, output.size, output.data, failure};
      void* parameter = &launch;
      check(cudaLaunchKernel(kernel, static_cast<unsigned>(blocks), finish_digits_threads, &parameter, 0, run.stream),
            "launching a kernel");
    });
  }
};

}  // namespace

const DigitKernels& digit_kernels() {
  static constexpr CudaDigits instance;
  return instance;
}

}  // namespace vexact::detail::cuda
