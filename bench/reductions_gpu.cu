// The GPU's reductions, assignments and copies, beside CUB, Thrust and cuBLAS.

#include <cublas_v2.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <cmath>
#include <cub/device/device_reduce.cuh>

#include "workloads.hpp"

namespace vexact::bench {
namespace {

constexpr std::int64_t large = std::int64_t{1} << 28;

/// Hands Thrust its scratch from memory that was allocated ahead.
struct Scratch {
  using value_type = char;

  char* allocate(std::ptrdiff_t) { return memory.data(); }
  void deallocate(char*, std::size_t) {}

  Vector<char> memory{1 << 24, Device::cuda()};
};

template <class T>
class Peers {
 public:
  Peers() { require(cublasCreate(&blas_) == CUBLAS_STATUS_SUCCESS, "starting cuBLAS"); }
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;
  ~Peers() { cublasDestroy(blas_); }

  /// CUB writes straight to pinned memory, which is quicker than a copy afterwards.
  T sum(const T* x, int size) {
    std::size_t bytes = scratch_.memory.size();
    cub::DeviceReduce::Sum(scratch_.memory.data(), bytes, x, result_.data(), size);
    cudaStreamSynchronize(nullptr);
    return *result_.data();
  }

  T dot(const T* x, const T* y, int size) {
    T result{};
    if constexpr (sizeof(T) == 4) {
      cublasSdot(blas_, size, x, 1, y, 1, &result);
    } else {
      cublasDdot(blas_, size, x, 1, y, 1, &result);
    }
    return result;
  }

  T norm(const T* x, int size) {
    T result{};
    if constexpr (sizeof(T) == 4) {
      cublasSnrm2(blas_, size, x, 1, &result);
    } else {
      cublasDnrm2(blas_, size, x, 1, &result);
    }
    return result;
  }

  T stdev(const T* x, int size) {
    const auto policy = thrust::cuda::par(scratch_);
    const T mean = thrust::reduce(policy, x, x + size) / size;
    const auto deviation = [mean] __host__ __device__(T value) { return (value - mean) * (value - mean); };
    return std::sqrt(thrust::transform_reduce(policy, x, x + size, deviation, T{}, cuda::std::plus<T>()) / size);
  }

 private:
  cublasHandle_t blas_ = nullptr;
  Scratch scratch_;
  Vector<T> result_ = Vector<T>::pinned(1);
};

template <class T>
void reductions(bool with_worst_cases) {
  const Vector<T> x(uniform(large, 1), Device::cuda());
  const Vector<T> y(uniform(large, 2), Device::cuda());
  const Vector<T> host_x(x, Device::cpu());
  require(sum(x) == sum(host_x) && norm(x) == norm(host_x) && stats(x).stdev == stdev(host_x) &&
              dot(x, y) == dot(host_x, Vector<T>(y, Device::cpu())),
          "the GPU against the CPU");

  Peers<T> peers;
  const double bytes = large * sizeof(T);
  print_row(named<T>("`sum`"), bytes,
            {{"vexact", [&] { keep(sum(x)); }}, {"CUB", [&] { keep(peers.sum(x.data(), large)); }}}, 1);
  print_row(named<T>("`dot`"), 2 * bytes,
            {{"vexact", [&] { keep(dot(x, y)); }}, {"cuBLAS", [&] { keep(peers.dot(x.data(), y.data(), large)); }}}, 1);
  print_row(named<T>("`norm`"), bytes,
            {{"vexact", [&] { keep(norm(x)); }}, {"cuBLAS", [&] { keep(peers.norm(x.data(), large)); }}},
            sizeof(T) == 4 ? 1.4 : 1.1);
  print_row(named<T>("`stats`"), bytes,
            {{"vexact", [&] { keep(stats(x)); }}, {"Thrust, two passes", [&] { keep(peers.stdev(x.data(), large)); }}},
            1.9);

  constexpr int small = 1 << 16;
  const auto few = view(x).slice(0, small);
  print_row(named<T>("`sum`") + ", 2^16", small * sizeof(T),
            {{"vexact", [&] { keep(sum(few)); }}, {"CUB", [&] { keep(peers.sum(x.data(), small)); }}}, 1.2);
  print_row(named<T>("`Accumulator::add`"), bytes,
            {{"vexact", [&] { Accumulator().add(x); }}, {"`stats`", [&] { keep(stats(x)); }}}, 1.0 / 3);
  if (with_worst_cases) print_worst_cases(x, y);
}

void expressions() {
  const Device gpu = Device::cuda();
  const Vector<float> a(uniform(large, 1), gpu);
  const Vector<float> b(uniform(large, 2), gpu);
  Vector<float> c(large, gpu);
  const auto assigning = [&](const Expression<float>& value) {
    return [&, value] {
      assign(c, value);
      gpu.synchronize();
    };
  };
  const auto thrust_add = [&] {
    thrust::transform(thrust::device, a.data(), a.data() + large, b.data(), c.data(), cuda::std::plus<float>());
  };
  thrust_add();
  require(compare(a + b, c).mismatches == 0, "a + b");

  constexpr double bytes = large * sizeof(float);
  print_row("`assign(c, a + b)` f32", 3 * bytes, {{"vexact", assigning(a + b)}, {"Thrust", thrust_add}}, 1);
  const auto ten_steps = where(a > b, sqrt(abs(a * b)), (a - b) / (square(b) + 1)) * 3;
  const Contender plain_dot{"`dot`", [&] { keep(dot(a, b)); }};
  print_row("`assign` of ten steps f32", 3 * bytes,
            {{"vexact", assigning(ten_steps)}, {"`assign(c, a + b)`", assigning(a + b)}}, 0.95);
  print_row("`sum` of ten steps f32", 2 * bytes, {{"vexact", [&] { keep(sum(ten_steps)); }}, plain_dot}, 0.95);
  print_row("`norm(a - b)` f32", 2 * bytes, {{"vexact", [&] { keep(norm(a - b)); }}, plain_dot}, 0.95);
  print_row("`max_abs_diff` f32", 2 * bytes, {{"vexact", [&] { keep(max_abs_diff(a, b)); }}, plain_dot}, 0.95);
  assign(c, a + b * 1e-6);
  print_row("`compare` f32", 2 * bytes, {{"vexact", [&] { keep(compare(a, c, {.rtol = 1e-5})); }}, plain_dot}, 0.85);
  const Vector<BFloat16> halves(a, gpu);
  print_row("`sum` bf16", bytes / 2,
            {{"vexact", [&] { keep(sum(halves)); }},
             {"`sum` f32 of as many bytes", [&] { keep(sum(view(a).slice(0, large / 2))); }}},
            0.95);
}

void copies() {
  std::vector<float> pageable(large, 1);
  Vector<float> there(large, Device::cuda());
  constexpr std::size_t bytes = large * sizeof(float);
  copy(there, pageable);
  require(mean(there) == 1, "an upload");
  print_row("upload of 1 GiB, pageable", bytes,
            {{"vexact", [&] { copy(there, pageable); }},
             {"cudaMemcpy", [&] { cudaMemcpy(there.data(), pageable.data(), bytes, cudaMemcpyHostToDevice); }}},
            3, 3);
  print_row("download of 1 GiB, pageable", bytes,
            {{"vexact", [&] { copy(pageable, there); }},
             {"cudaMemcpy", [&] { cudaMemcpy(pageable.data(), there.data(), bytes, cudaMemcpyDeviceToHost); }}},
            1, 3);
}

/// The first expression of the process. With an empty $VEXACT_CACHE_DIR it compiles; a second run finds it on disk.
void first_call() {
  const Vector<float> a(std::vector<float>(1 << 16, 3), Device::cuda());
  keep(sum(a));
  const double seconds = seconds_per_call([&] { require(norm(a * 2 - 5) == 256, "a new expression"); }, 1);
  std::printf("The first call of an expression took %.1f ms.\n", seconds * 1e3);
}

}  // namespace
}  // namespace vexact::bench

int main(int argc, char** argv) {
  using namespace vexact::bench;
  return run_parts(argc, argv, [](const auto& wanted) {
    if (wanted("first-call")) first_call();
    print_header();
    if (wanted("reductions")) reductions<float>(wanted("worst-cases"));
    if (wanted("reductions")) reductions<double>(wanted("worst-cases"));
    if (wanted("expressions")) expressions();
    if (wanted("copies")) copies();
  });
}
