// A Thrust algorithm on device iterators is a kernel launch. An execution policy says which stream it joins.

#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
#include <thrust/universal_vector.h>

#include <cstdio>

#include "../../lab.hpp"

constexpr int size = 1024;
constexpr int offset = 42;

int main() try {
  lab::start_device();
  cudaStream_t queue = nullptr;
  CHECK_CUDA(cudaStreamCreate(&queue));

  // A copy under a device policy is the GPU's work, and the GPU can reach host memory only if it is pinned.
  thrust::universal_host_pinned_vector<int> host(size);
  thrust::device_vector<int> device(size);

  // Step: on `queue`, set element i of `device` to i + offset.
  thrust::sequence(thrust::cuda::par.on(queue), device.begin(), device.end(), offset);
  // End of step

  // Step: on `queue`, copy `device` to `host`.
  thrust::copy(thrust::cuda::par.on(queue), device.begin(), device.end(), host.begin());
  // End of step

  // Step: wait for `queue` before the host reads.
  CHECK_CUDA(cudaStreamSynchronize(queue));
  // End of step

  for (int i = 0; i < size; ++i) CHECK(host[i] == i + offset);
  CHECK_CUDA(cudaStreamDestroy(queue));
  std::puts("Correct, good work!");
  return 0;
} catch (const std::exception& error) {
  return lab::fail(error);
}
