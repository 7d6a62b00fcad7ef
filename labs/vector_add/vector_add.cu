// The steps of every CUDA program, on raw memory: allocate, copy in, launch, copy out, print, free.

#include <climits>
#include <cstddef>
#include <cstdio>
#include <string>
#include <vector>

#include "../lab.hpp"

// A launch seldom has exactly one thread for each element. With these loops a spare thread does nothing, and when
// there are too few, each takes several elements.
__device__ std::size_t first_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t thread_count() { return std::size_t{gridDim.x} * blockDim.x; }

__global__ void AddIntsCUDA(int* a, const int* b, std::size_t size) {
  for (std::size_t i = first_index(); i < size; i += thread_count()) a[i] += b[i];
}

__global__ void SubIntsCUDA(const int* a, int* b, std::size_t size) {
  for (std::size_t i = first_index(); i < size; i += thread_count()) b[i] = a[i] - b[i];
}

struct Arguments {
  int size = 5;
  int blocks = 2;
  int threads = 3;
  bool unequal = false;
};

Arguments parse(std::vector<std::string> words) {
  const char* const usage = "Usage: vector_add [--unequal] [SIZE [BLOCKS THREADS]]";
  Arguments arguments;
  arguments.unequal = std::erase(words, "--unequal") > 0;
  lab::check(words.size() <= 1 || words.size() == 3, usage);
  if (!words.empty()) {
    arguments.size = lab::parse_size(words[0], INT_MAX / 2, usage);  // so that the largest sum is an int
    arguments.threads = 256;
    arguments.blocks = (arguments.size - 1) / arguments.threads + 1;
  }
  if (words.size() == 3) {
    arguments.blocks = lab::parse_size(words[1], INT_MAX, usage);
    arguments.threads = lab::parse_size(words[2], 1024, usage);
  }
  return arguments;
}

int main(int argc, char* argv[]) try {
  const auto [size, blocks, threads, unequal] = parse({argv + 1, argv + argc});
  lab::start_device();
  lab::require_memory(size, 2 * sizeof(int));

  std::vector<int> a(size);
  std::vector<int> b(size);
  for (int i = 0; i < size; ++i) {
    a[i] = i + 1;
    b[i] = unequal ? 10 * (i % 7) : a[i];
  }

  // Allocate.
  const std::size_t bytes = size * sizeof(int);
  int* device_a = nullptr;
  int* device_b = nullptr;
  CHECK_CUDA(cudaMalloc(&device_a, bytes));
  CHECK_CUDA(cudaMalloc(&device_b, bytes));

  // Copy in.
  CHECK_CUDA(cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice));
  CHECK_CUDA(cudaMemcpy(device_b, b.data(), bytes, cudaMemcpyHostToDevice));

  // Launch. A launch returns nothing, so its error has to be asked for.
  AddIntsCUDA<<<blocks, threads>>>(device_a, device_b, size);
  CHECK_CUDA(cudaGetLastError());

  // Copy out, which waits for the kernel.
  std::vector<int> sums(size);
  CHECK_CUDA(cudaMemcpy(sums.data(), device_a, bytes, cudaMemcpyDeviceToHost));

  // The addition overwrote the device's a, and the subtraction wants the original.
  CHECK_CUDA(cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice));
  SubIntsCUDA<<<blocks, threads>>>(device_a, device_b, size);
  CHECK_CUDA(cudaGetLastError());
  std::vector<int> differences(size);
  CHECK_CUDA(cudaMemcpy(differences.data(), device_b, bytes, cudaMemcpyDeviceToHost));

  // Print.
  std::puts("The answer is ");
  for (int i = 0; i < size; ++i) std::printf("a[%d]=%d\n", i, sums[i]);
  for (int i = 0; i < size; ++i) std::printf("b[%d]=%d\n", i, differences[i]);

  // Free what cudaMalloc gave, and nothing else.
  CHECK_CUDA(cudaFree(device_a));
  CHECK_CUDA(cudaFree(device_b));

  for (int i = 0; i < size; ++i) CHECK(sums[i] == a[i] + b[i] && differences[i] == a[i] - b[i]);
  return 0;
} catch (const std::exception& error) {
  return lab::fail(error);
}
