// What is particular to a BLAS, and to the floating-point modes of the threads that work on a product.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "core/node.hpp"
#include "operands.hpp"
#include "support/every_device.hpp"
#include "support/odd_mode.hpp"
#include "vexact/detail/products.hpp"

namespace vexact::test {
namespace {

using detail::Blas;
using detail::products::blas_chunk;

/// The worst that the bound allows: one long chain of additions, which all round down.
class LossyBlas final : public Blas {
 public:
  [[nodiscard]] std::string name() const override { return "lossy"; }

  void multiply(const Call& call, Device, Stream) const override {
    const auto at = [](const Operand& matrix, int row, int column) {
      return matrix.data[matrix.transposed ? row * matrix.pitch + column : column * matrix.pitch + row];
    };
    in_odd_mode(FE_DOWNWARD, [&] {
      for (int i = 0; i < call.rows * call.columns; ++i) {
        volatile double sum = 0;
        for (int k = 0; k < call.depth; ++k)
          sum = sum + at(call.left, i % call.rows, k) * at(call.right, k, i / call.rows);
        call.product[i] = sum;
      }
    });
  }
};

bool lossy_blas_gives_the_exact_product(const Lines& a, const Lines& b) {
  const std::int64_t rows = std::ssize(a.all);
  const std::int64_t columns = std::ssize(b.all);
  const std::int64_t depth = std::ssize(a.all[0]);
  const Guarded output(Type::f32, arrange({rows, columns}), Device::cpu());
  const std::array arrays{a.on(Device::cpu(), false), b.on(Device::cpu(), true), output.graph()};
  const auto matrix = [&](int which, std::int64_t pitch, std::int64_t step) {
    return detail::products::Matrices{arrays[which].node()->layout.data, Type::f32, pitch, step, {}};
  };
  multiply_by(LossyBlas(),
              {matrix(0, depth, 1), matrix(1, 1, columns), matrix(2, columns, 1), rows, columns, depth, {1, 1, 1}},
              {Device::cpu(), {}});
  return output.holds(expected_product(a, b, Type::f32));
}

VEXACT_SUITE(ProductsByBlas, both_devices);

TEST_P(ProductsByBlas, IsFoundAndNamed) {
  const UsingBlas chosen(BlasUse::always);
  const Blas* const blas = detail::blas_in_use(device());
  if (blas == nullptr) GTEST_SKIP() << "no BLAS is installed";
  EXPECT_TRUE(blas->name().starts_with(device().is_cuda() ? "cuBLAS 1" : "OpenBLAS 0.")) << blas->name();
  const UsingBlas refused(BlasUse::never);
  EXPECT_EQ(detail::blas_in_use(device()), nullptr);
}

TEST_P(ProductsByBlas, SeveralBlocksAndChunks) {
  Random random(1);
  for (const auto& [m, k, n] : {std::array<std::int64_t, 3>{1601, 3, 70}, {5, 2 * blas_chunk + 1, 67}, {3, 5, 3100}})
    check_by_dots(drawn(random, Type::f32, {m, k}), drawn(random, Type::f32, {k, n}), device());
}

/// As in `RoundingsThatAllGoOneWay`, but each addition loses nearly a whole last place.
TEST(BlasBound, HoldsWhenEveryAdditionLosesItsMost) {
  for (const std::int64_t depth : {std::int64_t{200}, blas_chunk}) {
    const auto term = [&](int place, Value shortfall, Value small) {
      return place < 3 ? std::array{1.0L, 0x1p-12L, shortfall}[place] : small;
    };
    const Lines a(Type::f32, 8, depth,
                  [&](int row, int place) { return term(place, (depth - 4 - row) * 0x1p-29L, 0x1p-26L); });
    const Lines b(Type::f32, 3, depth, [&](int, int place) { return term(place, -0x1p-23L, 0x1.fffp-27L); });
    EXPECT_TRUE(lossy_blas_gives_the_exact_product(a, b)) << depth;
  }
}

TEST(BlasBound, AZeroThatWasRoundedDownIsStillPositive) {
  const Lines ones(Type::f32, 4, 2, [](int, int) { return 1; });
  EXPECT_TRUE(
      lossy_blas_gives_the_exact_product(ones, {Type::f32, 4, 2, [](int, int place) { return 1 - 2 * place; }}));
}

/// Its elements and results are subnormal, and it is large enough for several threads.
bool tiny_product_is_exact(const std::function<void(const std::function<void()>&)>& run) {
  Random random(8);
  const Lines a(Type::f32, 150, 30, [&](int, int) { return std::ldexp(normal(random)(0, 0), -135); });
  const Lines b(Type::f32, 150, 30, normal(random));
  const Graph product = detail::matmul(a.on(Device::cpu(), false), b.on(Device::cpu(), true), {});
  const Guarded output(Type::f32, arrange({150, 150}), Device::cpu());
  run([&] { assign(output.graph(), product, {.threads = 2}); });
  return fetch(output.graph(), Device::cpu())[0] != 0 && output.holds(expected_product(a, b, Type::f32));
}

TEST(Product, IgnoresTheCallersFloatingPointMode) {
  for (const BlasUse use : {BlasUse::never, BlasUse::always}) {
    const UsingBlas chosen(use);
    EXPECT_TRUE(tiny_product_is_exact([](const auto& multiply) { in_odd_mode(FE_UPWARD, multiply); }));
  }
}

/// OpenBLAS starts its threads as it is loaded, and they keep the mode of the thread that did that.
TEST(ProductDeathTest, IgnoresTheModeOfTheBlasThreads) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto in_new_process = [] {
    setenv("OPENBLAS_NUM_THREADS", "2", 1);
    in_odd_mode(FE_DOWNWARD, [] { dlopen("libopenblas.so.0", RTLD_LAZY); });
    const UsingBlas chosen(BlasUse::always);
    std::_Exit(tiny_product_is_exact([](const auto& multiply) { multiply(); }) ? 0 : 1);
  };
  EXPECT_EXIT(in_new_process(), testing::ExitedWithCode(0), "");
}

TEST(ProductDeathTest, AProcessMayForkWhileABlasWorks) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto in_new_process = [] {
    alarm(120);
    const UsingBlas chosen(BlasUse::always);
    Random random(2);
    const Shaped square = drawn(random, Type::f32, {300, 300});
    const Graph product = detail::matmul(square.on(Device::cpu()), square.on(Device::cpu()), {});
    const Values expected = fetch(product, Device::cpu());
    const std::jthread busy([&](const std::stop_token& stop) {
      const Guarded output(Type::f32, arrange({300, 300}), Device::cpu());
      while (!stop.stop_requested()) assign(output.graph(), product);
    });
    int status = 0;
    for (int round = 0; round < 8 && status == 0; ++round) {
      if (fork() == 0) {
        alarm(60);
        std::_Exit(fetch(product, Device::cpu()) == expected ? 0 : 1);
      }
      wait(&status);
    }
    std::_Exit(status == 0 ? 0 : 1);
  };
  EXPECT_EXIT(in_new_process(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace vexact::test
