// Running sums beside CUB's, which are not exact.

#include <cub/device/device_scan.cuh>
#include <numbers>

#include "contests.hpp"

namespace vexact::bench {
namespace {

/// Each call is timed until the stream is idle.
template <class T>
void race_scans(const std::string& work, const Expression<T>& values, int size) {
  const Device gpu = Device::cuda();
  const Vector<T> x(values, gpu);
  Vector<T> sums(size, gpu);
  std::size_t scratch_bytes = 1 << 24;
  Vector<char> scratch(scratch_bytes, gpu);
  const auto ours = [&] {
    assign(sums, cumsum(x));
    gpu.synchronize();
  };
  const auto theirs = [&] {
    require(cub::DeviceScan::InclusiveSum(scratch.data(), scratch_bytes, x.data(), sums.data(), size) == cudaSuccess,
            "CUB failed");
    gpu.synchronize();
  };
  ours();
  for (const int end : {size / 3, size}) {
    require(sum(view(sums).slice(end - 1, 1)) == sum(view(x).slice(0, end)), "a running sum");
  }
  race(case_of<T>(work, size, 2), {{"vexact", ours}, {"CUB", theirs}});
}

template <class T>
void race_kinds(int size) {
  race_scans<T>("cumsum", cast<T>(uniform(size, 1)), size);
  // By Box and Muller's transform.
  const auto normal =
      sqrt(-2 * log(maximum(abs(uniform(size, 1)) / 4, 1e-30))) * cos(std::numbers::pi * uniform(size, 2));
  race_scans<T>("cumsum of normal data", cast<T>(normal), size);
}

void run() {
  race_kinds<float>(1 << 28);
  race_kinds<double>(1 << 27);
}

}  // namespace
}  // namespace vexact::bench

int main(int argc, char** argv) { return vexact::bench::run_parts(argc, argv, {{"running", vexact::bench::run}}); }
