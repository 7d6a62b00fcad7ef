// What only a GPU's matrix products do. NVRTC needs no GPU.

#include <array>
#include <cstdlib>

#include "cuda/nvrtc.hpp"
#include "cuda/products/code.hpp"
#include "cuda/products/cublas.hpp"
#include "cuda/products/tuning.hpp"
#include "cuda/streams.hpp"
#include "products/operands.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/shaped.hpp"
#include "vexact/detail/products.hpp"
#include "vexact/error.hpp"

namespace vexact::test {
namespace {

namespace tuning = detail::cuda::tuning;

VEXACT_SUITE(GpuProducts, gpu_only);

TEST(ProductCode, Compiles) {
  const auto check = [](Type a, Type b, Type out, detail::cuda::TileShape shape, int architecture) {
    detail::products::Product product{
        {nullptr, a, 9, 1, {}}, {nullptr, b, 1, 9, {}}, {nullptr, out, 9, 1, {}}, 9, 9, 9, {1, 1, 1}};
    double sums = 0;
    if (architecture < 80) product.sums.data = &sums;
    const detail::cuda::ProductCode code(product, shape);
    for (const std::string& each : {code.lines, code.quick, code.careful})
      EXPECT_TRUE(detail::cuda::compile(each, architecture).starts_with("\177ELF"));
  };
  check(Type::f32, Type::bf16, Type::bf16, tuning::thin_tiles, 90);
  check(Type::u64, Type::i8, Type::i64, tuning::square_tiles, 80);
  check(Type::f16, Type::f32, Type::f32, tuning::square_tiles, 75);
}

TEST(CuBlas, IsLeftAloneWhenItWouldEmulate) {
  if (detail::cuda::cublas() == nullptr) GTEST_SKIP() << "cuBLAS is not installed";
  setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1", 1);
  EXPECT_EQ(detail::cuda::cublas(), nullptr);
  setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "0", 1);
  EXPECT_NE(detail::cuda::cublas(), nullptr);
}

struct Case {
  Case(Random& random, const Shape& left, const Shape& right, Type type = Type::f32)
      : a(type, arrange(left), draw(random, Distribution::gaussian, type, count_of(left))),
        b(type, arrange(right), draw(random, Distribution::gaussian, type, count_of(right))) {}

  [[nodiscard]] Graph on(Device device) const { return detail::matmul(a.on(device), b.on(device), {}); }

  Shaped a;
  Shaped b;
};

void check_enqueued_and_captured(Device device) {
  Random random(1);
  const Case small(random, {100, 3000}, {3000, 70});
  const Graph product = small.on(device);
  const Values expected = fetch(small.on(Device::cpu()), Device::cpu());
  const auto stream = new_stream();
  const std::array outputs{Guarded(Type::f32, arrange({100, 70}), device),
                           Guarded(Type::f32, arrange({100, 70}), device),
                           Guarded(Type::f32, arrange({100, 70}), device)};
  // First, so that whatever it needs is loaded during the capture.
  const auto replay = captured(stream.get(), [&] { assign(outputs[2].graph(), product, {stream.get()}); });
  assign(outputs[0].graph(), product);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  while_blocked(stream.get(), [&] { assign(outputs[1].graph(), product, {stream.get()}); });
  EXPECT_TRUE(outputs[2].holds({}));
  replay();
  replay();
  for (const Guarded& output : outputs) EXPECT_TRUE(output.holds_values(expected));
}

TEST_P(GpuProducts, OnlyEnqueueAndCanBeCaptured) {
  for (const BlasUse use : {BlasUse::never, BlasUse::always}) {
    const UsingBlas chosen(use);
    check_enqueued_and_captured(device());
  }
  Random random(1);
  const auto stream = new_stream();
  const Graph fallible = Case(random, {100, 3}, {3, 70}, Type::i64).on(device());
  EXPECT_THROW(assign(Guarded(Type::i64, arrange({100, 70}), device()).graph(), fallible, {stream.get()}), ValueError);
}

TEST_P(GpuProducts, InPiecesWithBoundedScratch) {
  Random random(2);
  const std::int64_t many = tuning::most_lines + 77;
  for (const auto& [left, right] :
       {std::pair{Shape{many, 2}, Shape{2, 3}}, {{3, 2}, {2, many}}, {{3, 3001, 16, 2}, {3001, 2, 16}}}) {
    const Case large(random, left, right);
    EXPECT_TRUE(fetch(large.on(device()), device()) == fetch(large.on(Device::cpu()), Device::cpu())) << listed(left);
  }
}

}  // namespace
}  // namespace vexact::test
