#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cuda_bf16.h>

#include "support/every_device.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

VEXACT_SUITE(ThrustVectors, gpu_only);

TEST_P(ThrustVectors, AreReducedWhereTheyLive) {
  const thrust::host_vector<float> host(std::vector<float>{3, 4});
  thrust::device_vector<float> there = host;
  EXPECT_EQ(view(host).device(), Device::cpu());
  EXPECT_EQ(view(there).device(), device());
  EXPECT_EQ(norm(there), 5);
  assign(there, view(there) * 2);
  EXPECT_EQ(dot(there, Vector<float>(host, device())), 50);
  EXPECT_EQ(dot(thrust::device_vector<float>(), Vector<float>(0, device())), 0);
}

TEST_P(ThrustVectors, CudasHalfTypesAreElements) {
  const Vector<__nv_bfloat16> halves(std::vector<float>{1.5F, 2}, device());
  EXPECT_EQ(sum(halves), 3.5F);
  EXPECT_EQ(static_cast<float>(min(halves)), 1.5F);
}

}  // namespace
}  // namespace vexact::test
