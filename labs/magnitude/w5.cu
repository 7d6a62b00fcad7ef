// The magnitude of a vector: the root of the sum of its squares. -DFUSED builds the one-pass version.

#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "../lab.hpp"

using Clock = std::chrono::steady_clock;

struct Square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};

// The type of the initial value is the type of the sum: a plain 0 would add the squares as ints.
#ifdef FUSED
constexpr int device_vectors = 1;

float sum_of_squares(const thrust::device_vector<float>& values) {
  return thrust::transform_reduce(values.begin(), values.end(), Square{}, (float)0, cuda::std::plus{});
}
#else
constexpr int device_vectors = 2;

float sum_of_squares(const thrust::device_vector<float>& values) {
  thrust::device_vector<float> squares(values.size());
  thrust::transform(values.begin(), values.end(), squares.begin(), Square{});
  return thrust::reduce(squares.begin(), squares.end(), (float)0);
}
#endif

float magnitude(const thrust::host_vector<float>& host) {
  const thrust::device_vector<float> device = host;
  return std::sqrt(sum_of_squares(device));
}

void report_time(const char* step, Clock::time_point start) {
  const auto elapsed = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
  std::printf("%s - took - %lld millisecs\n", step, static_cast<long long>(elapsed.count()));
}

int main(int argc, char* argv[]) try {
  const std::string usage = std::string("Usage: ") + argv[0] + " N, where N is the number of elements";
  lab::check(argc == 2, usage);
  const std::size_t size = lab::parse_size(argv[1], SIZE_MAX, usage);
  lab::start_device();
  lab::require_memory(size, device_vectors * sizeof(float));

  // CUDA loads each kernel at its first launch, which is start-up too. Thrust picks its kernels by size.
  magnitude(thrust::host_vector<float>(std::min<std::size_t>(size, 1 << 16)));

  Clock::time_point start = Clock::now();
  thrust::host_vector<float> values(size);
  thrust::generate(values.begin(), values.end(), [] { return static_cast<float>(std::rand()); });
  report_time("initialization", start);

  start = Clock::now();
  const float result = magnitude(values);
  report_time("magnitude calculation", start);

  std::printf("Magnitude : %.4f\n", result);
  return 0;
} catch (const std::exception& error) {
  return lab::fail(error);
}
