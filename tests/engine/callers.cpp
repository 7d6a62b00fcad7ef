// What callers do around a call: huge counts, odd floating-point modes, forks and threads.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <thread>

#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/odd_mode.hpp"
#include "support/oracle.hpp"
#include "vexact/vexact.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace vexact::test {
namespace {

VEXACT_SUITE(HugeCounts, both_devices);

TEST_P(HugeCounts, PastTwoToThe31) {
  constexpr std::int64_t size = (std::int64_t{1} << 31) + 3;
  const Vector<double> one({2 - 0x1p-52}, device());
  const auto all = stats(view(one.data(), size, 0, device()));
  EXPECT_EQ(all.count, size);
  EXPECT_EQ(all.sum, (2 - 0x1p-52) * size);
  EXPECT_EQ(all.mean, 2 - 0x1p-52);
  EXPECT_EQ(all.variance, 0);
  EXPECT_EQ(all.argmax, 0);
}

TEST_P(HugeCounts, PastTwoToThe32) {
  constexpr std::int64_t size = (std::int64_t{1} << 32) + 5;
  const Vector<float> one({0.1F}, device());
  const auto many = view(one.data(), size, 0, device());
  EXPECT_EQ(sum<double>(many), double{0.1F} * size);
  EXPECT_EQ(mean(many), 0.1F);
  if (device().is_cuda()) {
    EXPECT_EQ(argmax(iota() * many), size - 1);
  }
}

VEXACT_SUITE(Callers, both_devices);

/// Subnormals and inexact sums, enough of them to be shared among threads.
Values delicate(Type type) {
  Random random(1);
  Values values = draw(random, Distribution::gaussian, type, 100001);
  for (Value& value : values) value = cast_to(type, value * (type == Type::f32 ? 0x1p-128L : 0x1p-1024L));
  return values;
}

TEST_P(Callers, TheFloatingPointModeNeitherMattersNorChanges) {
  for (const Type type : {Type::f32, Type::f64}) {
    const Values values = delicate(type);
    const Graph x = place(type, values, device());
    const auto tenths = [&] {
      return Graph::apply(detail::Op::multiply, std::array{x, Graph::constant(Scalar::of(0.1))});
    };
    const detail::Summary expected = expected_stats(type, values, type);
    const detail::Summary expected_tenths = detail::summarize(tenths(), Type::f64, {});
    for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      detail::Summary actual;
      detail::Summary actual_tenths;
      int raised = 0;
      in_odd_mode(rounding, [&] {
        std::feclearexcept(FE_ALL_EXCEPT);
        actual = detail::summarize(x, {}, {});
        actual_tenths = detail::summarize(tenths(), Type::f64, {});
        raised = std::fetestexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
        EXPECT_EQ(_mm_getcsr() & 0xe040, 0x8040U | static_cast<unsigned>(rounding) << 3);
#endif
      });
      EXPECT_EQ(raised, 0);
      EXPECT_TRUE(same(actual, expected));
      EXPECT_TRUE(same(actual_tenths, expected_tenths));
    }
  }
}

TEST_P(Callers, ManyThreadsAtOnce) {
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int seed = 0; seed < 8; ++seed) {
    threads.emplace_back([&, seed] {
      Random random(seed);
      const Values values = draw(random, Type::f64, 70000);
      const Graph x = place(Type::f64, values, device());
      const detail::Summary expected = expected_stats(Type::f64, values, Type::f64);
      for (int round = 0; round < 20; ++round) wrong += same(detail::summarize(x, {}, {}), expected) ? 0 : 1;
    });
  }
  threads.clear();
  EXPECT_EQ(wrong, 0);
}

TEST(Fork, AChildComputesAfterItsParentHasStartedThreads) {
  const std::vector<float> ones(1 << 20, 1);
  ASSERT_EQ(sum(ones, {.threads = 4}), 1 << 20);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(sum(ones, {.threads = 4}) == 1 << 20 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace vexact::test
