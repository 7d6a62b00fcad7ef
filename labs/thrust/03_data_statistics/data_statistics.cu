// Mean and standard deviation as reductions, and how fusing a transform into one saves a buffer.

#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

#include "../../lab.hpp"

constexpr int size = 1024;

struct SquaredDeviation {
  float mean;

  __host__ __device__ float operator()(float x) const {
    // Step: return the square of x's distance from the mean.
    return (x - mean) * (x - mean);
    // End of step
  }
};

// A reduction adds in the type of its initial value. With a float there, the sixth digit depends on the back end.
float mean_of(const thrust::device_vector<float>& data) {
  // Step: add the elements into `sum` with a reduction.
  const double sum = thrust::reduce(data.begin(), data.end(), 0.0);
  // End of step
  return static_cast<float>(sum / size);
}

float stdev_with_buffer(const thrust::device_vector<float>& data, float mean) {
  // Step: transform the elements into a buffer of squared deviations, and reduce that into `sum`.
  thrust::device_vector<float> buffer(data.size());
  thrust::transform(data.begin(), data.end(), buffer.begin(), SquaredDeviation{mean});
  const double sum = thrust::reduce(buffer.begin(), buffer.end(), 0.0);
  // End of step
  return static_cast<float>(std::sqrt(sum / size));
}

float stdev_fused(const thrust::device_vector<float>& data, float mean) {
  // Step: find the same `sum` in one call, with no buffer.
  const double sum = thrust::transform_reduce(data.begin(), data.end(), SquaredDeviation{mean}, 0.0, cuda::std::plus{});
  // End of step
  return static_cast<float>(std::sqrt(sum / size));
}

std::vector<float> random_data() {
  std::mt19937 engine;
  std::uniform_real_distribution<float> distribution(0, 2);
  std::vector<float> data(size);
  std::ranges::generate(data, [&] { return distribution(engine); });
  return data;
}

/// The device rounds its squares and its results to float.
bool is_close(float actual, double expected) { return std::abs(actual - expected) < 1e-6 * expected; }

int main() try {
  lab::start_device();
  const std::vector<float> host = random_data();
  const double cpu_mean = std::accumulate(host.begin(), host.end(), 0.0) / size;
  double cpu_variance = 0;
  for (const float x : host) cpu_variance += (x - cpu_mean) * (x - cpu_mean) / size;

  const thrust::device_vector<float> data = host;
  const float mean = mean_of(data);
  const float stdev = stdev_with_buffer(data, mean);
  std::printf("mean %.6f, stdev %.6f\n", mean, stdev);

  CHECK(is_close(mean, cpu_mean));
  CHECK(is_close(stdev, std::sqrt(cpu_variance)));
  CHECK(is_close(stdev_fused(data, mean), std::sqrt(cpu_variance)));
  std::puts("PASSED 🎉");
  return 0;
} catch (const std::exception& error) {
  return lab::fail(error);
}
