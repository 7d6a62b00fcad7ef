// A zip iterator walks two vectors as one of pairs, and a reduction can take any associative operation.

#include <thrust/device_vector.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <thrust/tuple.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cuda/functional>
#include <vector>

#include "../../lab.hpp"

struct AbsoluteDifference {
  __host__ __device__ int operator()(const thrust::tuple<int, int>& pair) const {
    // Step: return the distance between the two halves of the pair.
    return std::abs(thrust::get<0>(pair) - thrust::get<1>(pair));
    // End of step
  }
};

int max_difference(const thrust::device_vector<int>& a, const thrust::device_vector<int>& b) {
  thrust::device_vector<int> differences(a.size());

  // Step: zip `a` with `b`, and transform the pairs into `differences`.
  thrust::transform(thrust::make_zip_iterator(a.begin(), b.begin()), thrust::make_zip_iterator(a.end(), b.end()),
                    differences.begin(), AbsoluteDifference{});
  // End of step

  // Step: return the largest difference, by a reduction.
  return thrust::reduce(differences.begin(), differences.end(), 0, cuda::maximum{});
  // End of step
}

int main() try {
  lab::start_device();
  const std::vector<int> a{1, 7, 2, 8, -1, 0};
  const std::vector<int> b{5, 2, 6, -3, 9, 4};
  int expected = 0;
  for (std::size_t i = 0; i < a.size(); ++i) expected = std::max(expected, std::abs(a[i] - b[i]));

  const int largest = max_difference(thrust::device_vector<int>(a), thrust::device_vector<int>(b));
  std::printf("The max difference is %d\n", largest);

  CHECK(largest == expected);
  std::puts("PASSED 🎉");
  return 0;
} catch (const std::exception& error) {
  return lab::fail(error);
}
