// Host and device have separate memories. Thrust's vectors own one or the other, and copy between them.

#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/host_vector.h>
#include <thrust/sequence.h>

#include <cstdio>
#include <string_view>

#include "../../lab.hpp"

constexpr int size = 1024;

void print_times(thrust::host_vector<int>& host, thrust::device_vector<int>& device) {
  int* const raw = thrust::raw_pointer_cast(device.data());
  constexpr std::size_t bytes = size * sizeof(int);
  const auto print = [](const char* direction, auto with_thrust, auto with_cuda) {
    std::printf("%s: Thrust %.1f us, cudaMemcpy %.1f us\n", direction, lab::median_microseconds(with_thrust),
                lab::median_microseconds(with_cuda));
  };
  print(
      "host to device", [&] { thrust::copy(host.begin(), host.end(), device.begin()); },
      [&] { CHECK_CUDA(cudaMemcpy(raw, host.data(), bytes, cudaMemcpyHostToDevice)); });
  print(
      "device to host", [&] { thrust::copy(device.begin(), device.end(), host.begin()); },
      [&] { CHECK_CUDA(cudaMemcpy(host.data(), raw, bytes, cudaMemcpyDeviceToHost)); });
}

int main(int argc, char* argv[]) try {
  const bool timed = argc == 2 && std::string_view(argv[1]) == "--time";
  lab::check(argc == 1 || timed, "Usage: memory_model [--time]");
  lab::check(lab::on_gpu || !timed, "--time needs the GPU back end");
  lab::start_device();

  thrust::host_vector<int> host(size);
  // Step: fill `host` with 0, 1, 2, ...
  thrust::sequence(host.begin(), host.end());
  // End of step

  // Step: copy it to a device vector called `first`.
  const thrust::device_vector<int> first = host;
  // End of step

  // Step: copy that to a device vector called `second`, by a different method.
  thrust::device_vector<int> second(size);
  thrust::copy(first.begin(), first.end(), second.begin());
  // End of step

  // Step: zero `host`, so that the check below cannot pass on the old values.
  thrust::fill(host.begin(), host.end(), 0);
  // End of step

  // Step: copy `second` back to `host`.
  host = second;
  // End of step

  for (int i = 0; i < size; ++i) CHECK(host[i] == i);
  if (timed) print_times(host, second);
  std::puts("Test PASSED 🎉");
  return 0;
} catch (const std::exception& error) {
  return lab::fail(error);
}
