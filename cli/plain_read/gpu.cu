#include "gpu.hpp"

#include <cstdint>

#include "cuda/runtime.hpp"

namespace vexact::cli {

namespace {

constexpr int block_threads = 512;

__device__ unsigned sink;

__global__ void read_words(const uint4* words, std::int64_t count) {
  const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
  unsigned mixed = 0;
#pragma unroll 4
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) {
    const uint4 word = words[i];
    mixed ^= word.x ^ word.y ^ word.z ^ word.w;
  }
  // Almost never true, but the compiler has to keep the loads.
  if (mixed == 0x9e3779b9) sink = mixed;
}

}  // namespace

void read_on_gpu(const detail::Array& array) {
  const detail::cuda::DeviceScope scope(array.device);
  const detail::cuda::Properties& gpu = detail::cuda::properties(array.device);
  const int blocks = gpu.multiprocessors * (gpu.threads_per_multiprocessor / block_threads);
  const std::int64_t count = array.size * detail::size_of(array.type) / std::int64_t{sizeof(uint4)};
  read_words<<<blocks, block_threads>>>(static_cast<const uint4*>(array.data), count);
  detail::cuda::check(cudaGetLastError(), "launching a kernel");
  array.device.synchronize();
}

}  // namespace vexact::cli
