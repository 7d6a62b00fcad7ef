#include "cuda/backend.hpp"

#include "cuda/driver.hpp"
#include "cuda/mailbox.hpp"
#include "cuda/runtime.hpp"
#include "cuda/schedules.hpp"
#include "cuda/staging.hpp"
#include "cuda/tuning.hpp"
#include "cuda/verdict.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {
namespace {

static_assert(sizeof(Counters) <= Mailbox::zeroed_bytes && sizeof(ExactReply) <= Mailbox::reply_bytes &&
              std::size_t{tuning::most_blocks_for_result} * partial_bytes <= Mailbox::scratch_bytes);

/// Runs one pass in one launch, and waits for its reply.
template <class Reply>
Reply ask(const Request& request, Pass pass, const Tolerance& tolerance = {}) {
  const DeviceScope scope(request.device);
  Mailbox mailbox(request.device, request.run.stream);
  Launch launch{};
  launch.counters = static_cast<Counters*>(mailbox.zeroed());
  launch.partials = mailbox.scratch();
  launch.reply = mailbox.reply();
  launch.flag = mailbox.flag();
  launch.tolerance = tolerance;
  if constexpr (std::is_same_v<Reply, ExactReply>) {
    enqueue_pass(request, pass, launch);
    mailbox.wait();
    return *static_cast<const Reply*>(mailbox.reply());
  } else {
    Reply reply;
    mailbox.expect(sizeof reply);
    enqueue_pass(request, pass, launch);
    mailbox.receive(&reply, sizeof reply);
    return reply;
  }
}

/// A `StreamBuffer` that can be let go of whichever device is current.
class Scratch {
 public:
  Scratch(std::size_t bytes, Device device, Stream stream) : device_(device) {
    const DeviceScope scope(device);
    buffer_ = std::make_unique<StreamBuffer>(bytes, device, stream);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  ~Scratch() {
    try {
      const DeviceScope scope(device_);
      buffer_.reset();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the memory has gone with the device
    }
  }

  [[nodiscard]] void* data() const { return buffer_->data(); }

 private:
  Device device_;
  std::unique_ptr<StreamBuffer> buffer_;
};

/// Pinned memory needs a context, and any will do: so rather one that exists.
Device gpu_in_use() {
  CUdevice current = -1;
  driver().context_device(&current);
  Device chosen = Device::best();
  for (const Device device : Device::all()) {
    if (!device.is_cuda()) continue;
    if (device.index() == current) return device;
    unsigned flags = 0;
    int active = 0;
    driver().primary_context_state(device.index(), &flags, &active);
    if (active != 0) chosen = device;
  }
  return chosen;
}

class CudaBackend final : public GpuBackend {
 public:
  [[nodiscard]] std::string describe(Device device) const override {
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, device.index()), "reading the GPU's properties");
    return std::string(gpu.name) + ", " + std::to_string(gpu.totalGlobalMem >> 20) + " MiB, compute capability " +
           std::to_string(gpu.major) + "." + std::to_string(gpu.minor);
  }

  [[nodiscard]] i64 free_memory(Device device) const override {
    const DeviceScope scope(device);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
    return static_cast<i64>(free);
  }

  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t bytes, Device device) const override {
    const DeviceScope scope(device);
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocating " + std::to_string(bytes) + " bytes on " + device.name());
    // cudaFree waits for the device, so work that is still enqueued finds its operands.
    return own(memory, cudaFree);
  }

  [[nodiscard]] std::shared_ptr<void> allocate_pinned(std::size_t bytes) const override {
    const DeviceScope scope(gpu_in_use());
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable),
          "allocating " + std::to_string(bytes) + " bytes of pinned memory");
    return own(memory, cudaFreeHost);
  }

  [[nodiscard]] Location locate(const void* pointer) const override {
    const auto type = pointer_attribute<unsigned>(pointer, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
    if (type == 0) return {Residence::pageable, -1};
    const bool managed = pointer_attribute<unsigned>(pointer, CU_POINTER_ATTRIBUTE_IS_MANAGED) != 0;
    if (type == CU_MEMORYTYPE_HOST && !managed) return {Residence::pinned, -1};
    return {managed ? Residence::managed : Residence::device,
            pointer_attribute<int>(pointer, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)};
  }

  void synchronize(Device device, Stream stream) const override {
    const DeviceScope scope(device);
    refuse_capture(stream);
    check(cudaStreamSynchronize(stream), "waiting for the GPU");
  }

  void copy(void* to, const void* from, std::size_t bytes, Device device, Stream stream) const override {
    const DeviceScope scope(device);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
  }

  void upload(void* to, std::size_t bytes, const HostSide& fill, Device device, Stream stream) const override {
    const DeviceScope scope(device);
    cuda::upload(to, bytes, fill, stream);
  }

  void download(const void* from, std::size_t bytes, const HostSide& drain, Device device,
                Stream stream) const override {
    const DeviceScope scope(device);
    cuda::download(from, bytes, drain, stream);
  }

  [[nodiscard]] std::shared_ptr<void> scratch(std::size_t bytes, Device device, Stream stream) const override {
    const auto owner = std::make_shared<Scratch>(bytes, device, stream);
    return {owner, owner->data()};
  }

  [[nodiscard]] Bounds enclose(const Request& request) const override {
    // Of nvcc's kernels, only the exact ones skip NaNs.
    if (request.skip_nan && is_plain(request)) return {.abandoned = true};
    return ask<Bounds>(request, {Pass::Fold::enclose, request.work});
  }

  void total(const Request& request, Work work, Totals& totals) const override {
    ask<ExactReply>(request, {Pass::Fold::exact, work}).set(totals);
  }

  [[nodiscard]] Distance distance(const Request& request) const override {
    return ask<Distance>(request, {Pass::Fold::distance});
  }

  [[nodiscard]] Differences compare(const Request& request, Type actual, const Tolerance& tolerance) const override {
    return ask<Differences>(request, {.fold = Pass::Fold::compare, .actual = actual}, tolerance);
  }

  [[nodiscard]] Verdict reduce(const Request& request, std::span<const Wanted> wanted, std::span<const Layout> layouts,
                               bool checked) const override {
    const DeviceScope scope(request.device);
    Outputs outputs{static_cast<int>(wanted.size()), {}, request.finish, nullptr};
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      outputs.each[i] = {layouts[i].data, wanted[i], static_cast<u8>(size_of(wanted[i].type))};
    }
    return with_verdict(checked, request.device, request.run.stream, [&](Verdict* failure) {
      outputs.failure = failure;
      enqueue_results(request, outputs);
    });
  }

  [[nodiscard]] const ProductKernels& products() const override { return product_kernels(); }
  [[nodiscard]] const QuantileKernels& quantiles() const override { return quantile_kernels(); }
  [[nodiscard]] const DigitKernels& digits() const override { return digit_kernels(); }

  [[nodiscard]] bool holds_rows(const Plan& plan, Device device) const override {
    const Properties& gpu = properties(device);
    return Source::holds_rows(
        plan, gpu.architecture >= 90 && gpu.multiprocessors >= tuning::least_multiprocessors_for_clusters);
  }

  void assign(const Plan& plan, Device device, const RunOptions& run) const override {
    const DeviceScope scope(device);
    if (!plan.program.folds.empty()) return enqueue_assignment(plan, device, run.stream);
    // Zeroing and copying need no kernel, and so a `Vector` needs no NVRTC.
    const Step& last = plan.program.steps.back();
    const Layout& output = plan.outputs[0];
    const std::size_t bytes = plan.length * size_of(last.type);
    if (plan.outputs.size() == 1 && output.is_contiguous() && last.kind == Kind::constant && last.constant == 0) {
      return clear(output.data, bytes, run.stream);
    }
    if (!plan.is_copy()) return enqueue_assignment(plan, device, run.stream);
    const void* const input = plan.program.inputs[0].data;
    if (output.data != input) copy(output.data, input, bytes, device, run.stream);
  }
};

}  // namespace

const GpuBackend& backend() {
  static constexpr CudaBackend instance;
  return instance;
}

}  // namespace vexact::detail::cuda
