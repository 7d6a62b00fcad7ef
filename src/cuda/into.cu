// Reductions whose result stays on the GPU. One thread rounds after each pass, with the code that the host uses.

#include "cuda/into.hpp"

#include <cstddef>
#include <new>

#include "core/exact/round.hpp"
#include "cuda/kernel.hpp"
#include "cuda/runtime.hpp"

namespace vexact::detail::cuda {
namespace {

struct Scratch {
  // Zeroed before the first pass.
  Counters counters;
  u32 settled;

  Bounds bounds;
  ExactReply exact;
  alignas(u64) std::byte partials[Kernel::most_reduction_blocks * partial_bytes];
};

struct Goal {
  void* output;
  Format format;
  Work work;

  [[nodiscard]] __device__ Quotient quotient() const { return {1, work == Work::squares}; }

  __device__ void store(u64 bits) const {
    if (format.sign == format_of<f32>().sign) {
      *static_cast<u32*>(output) = static_cast<u32>(bits);
    } else {
      *static_cast<u64*>(output) = bits;
    }
  }
};

/// In shared memory: a stack this deep would make CUDA reserve as much for every thread that the GPU can hold.
__device__ Interval& empty_interval() {
  __shared__ u64 storage[sizeof(Interval) / sizeof(u64)];
  return *new (storage) Interval;
}

__global__ void round_bounds(Scratch* scratch, Goal goal) {
  if (!scratch->bounds.hold()) return;
  Interval& value = empty_interval();
  value.add(goal.work == Work::sum ? scratch->bounds.sum : scratch->bounds.products);
  const Rounding rounding = round(value, goal.quotient(), goal.format);
  if (!rounding.decided) return;
  goal.store(rounding.bits);
  scratch->settled = 1;
}

__global__ void round_exact(Scratch* scratch, Goal goal) {
  if (scratch->settled != 0) return;
  if (const u32 kinds = scratch->exact.specials.kinds; kinds != 0) {
    goal.store(special::result(kinds, goal.quotient().root, goal.format));
    return;
  }
  Interval& value = empty_interval();
  value.low.add_digits(scratch->exact.digits[goal.work == Work::sum ? 0 : 1]);
  value.high.add(value.low);
  goal.store(round(value, goal.quotient(), goal.format).bits);
}

/// Not <<<>>> and cudaGetLastError, which would also report a failure that the caller had left behind.
void enqueue_rounding(void (*kernel)(Scratch*, Goal), Scratch* scratch, Goal goal, Stream stream) {
  void* parameters[] = {static_cast<void*>(&scratch), &goal};
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 1, parameters, 0, stream), "launching a kernel");
}

}  // namespace

void reduce_into(const Array& output, const Job& job, Work work, bool enclose_first) {
  const Stream stream = job.run.stream;
  const Goal goal{output.data, output.type == Type::f32 ? format_of<f32>() : format_of<f64>(), work};
  const StreamBuffer buffer(sizeof(Scratch), job.device, stream);
  auto* const scratch = static_cast<Scratch*>(buffer.data());
  check(cudaMemsetAsync(scratch, 0, offsetof(Scratch, bounds), stream), "clearing scratch memory");

  Launch launch{};
  launch.counters = &scratch->counters;
  launch.partials = scratch->partials;
  launch.skip_nan = job.skip_nan;
  if (enclose_first) {
    launch.reply = &scratch->bounds;
    Kernel(job, {Family::enclose, work}).enqueue(launch, stream);
    enqueue_rounding(round_bounds, scratch, goal, stream);
  }
  launch.reply = &scratch->exact;
  launch.settled = &scratch->settled;
  Kernel(job, {Family::exact, work}).enqueue(launch, stream);
  enqueue_rounding(round_exact, scratch, goal, stream);
}

}  // namespace vexact::detail::cuda
