// Sums that count because nothing was rounded.

#include <cmath>
#include <limits>

#include "core/float_environment.hpp"
#include "cpu/attempts.hpp"
#include "support/checks.hpp"
#include "support/every_device.hpp"
#include "support/passes.hpp"
#include "support/question.hpp"

namespace vexact::test {
namespace {

using enum detail::Reduction;

TEST(Attempts, FailForARoundingOrAnInvalidOperationAndThenRest) {
  const detail::FloatEnvironment environment;
  int tries = 0;
  const auto adds = [&](detail::cpu::Attempts& attempts, double a, double b) {
    const volatile double term = a;
    double total = 0;
    return attempts.succeed(&total, [&] {
      ++tries;
      total = term + b;
    });
  };
  const double infinity = std::numeric_limits<double>::infinity();
  detail::cpu::Attempts attempts;
  EXPECT_FALSE(adds(attempts, 1, 0x1p-53));
  EXPECT_TRUE(adds(attempts, 1, 0x1p-52));
  EXPECT_FALSE(adds(attempts, infinity, -infinity));
  EXPECT_TRUE(adds(attempts, NAN, 1));
  tries = 0;
  for (int i = 0; i < 10000; ++i) EXPECT_FALSE(adds(attempts, 0x1p1023, 0x1p1023));
  EXPECT_LT(tries, 50);
  EXPECT_GT(tries, 30);
}

Values full_significands(Random& random, Type type, std::int64_t count) {
  Values values(count);
  for (Value& value : values)
    value = (one_in(random, 2) ? 1 : -1) * std::ldexp(Value(between(random, 1L << 50, 1L << 60)), -60);
  return cast_to(type, values);
}

TEST(Unrounded, OrdinarySumsAreKnownExactly) {
  Random random(1);
  for (const Type type : {Type::bf16, Type::f32, Type::f64}) {
    const Graph x = place(type, full_significands(random, type, 20011), Device::cpu());
    with_each_target(Device::cpu(), [&](const std::string& target) {
      const detail::FloatEnvironment environment;
      const detail::Enclosure found = bounds_of(std::span(&x, 1), detail::Work::sum).sum;
      EXPECT_EQ(found.below, found.above) << target;
    });
  }
}

// Each series cancels but for one tiny element, which a plain sum loses. In the first few it is not there, so that
// there have been successes.
TEST(Unrounded, ALostBitIsNoticedWhereverItIs) {
  Random random(2);
  for (const Type type : {Type::bf16, Type::f32, Type::f64}) {
    for (const auto& [results, length] : {std::pair{101L, 45L}, {901L, 5L}, {3L, 9001L}, {37L, 1101L}}) {
      for (int round = 0; round < 4; ++round) {
        Values values = full_significands(random, type, results * length);
        for (std::int64_t result = 0; result < results; ++result) {
          Value* const series = &values[result * length];
          for (std::int64_t i = 1; i < length; i += 2) series[i] = -series[i - 1];
          series[length - 1] = 0;
          if (result < results * round / 4) continue;
          series[length - 1] = 0x1p-120L;
          std::swap(series[length - 1], series[round == 3 ? length - 1 : between(random, 0, length - 1)]);
        }
        const Style style{.order = round % 2 == 0 ? Places{1, 0} : Places{0, 1}};
        const Shaped x(type, arrange({results, length}, style), values);
        const Shaped ones(type, arrange({results, length}, style), Values(values.size(), 1));
        EXPECT_TRUE(answers({{sum}, {x}, Places{1}}, Device::cpu()));
        EXPECT_TRUE(answers({{dot}, {x, ones}, Places{1}}, Device::cpu()));
        EXPECT_TRUE(answers({{sum}, {x}}, Device::cpu()));
      }
    }
  }
}

// A block that fails as it is stored is widened or has its NaNs taken out, and the next is tried again.
TEST(Unrounded, StoredBlocksTakeTurnsWithOthers) {
  Random random(4);
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64}) {
    for (const auto& [shape, style] : {std::pair{Shape{1, 40'003}, Style{}}, {Shape{9, 4'107}, Style{.halo = 1}}}) {
      Values values = full_significands(random, type, count_of(shape));
      values[9'000] = values[30'001] = std::ldexp(Value{1}, type == Type::f16 ? -24 : -120);
      for (const Value unusual : {0.0L, Value{NAN}, Value{INFINITY}}) {
        values[20'000] = values.back() = unusual;
        const Shaped x(type, arrange(shape, style), values);
        for (const bool skip_nan : {false, true}) {
          const Question question{.reductions = {sum, norm}, .operands = {x}, .options = {.skip_nan = skip_nan}};
          const Answers expected = expected_answers(question);
          with_each_target(Device::cpu(), [&](const std::string& target) {
            for (std::size_t i = 0; i < expected.size(); ++i) {
              const Scalar found =
                  detail::reduce(question.reductions[i], question.operands_on(Device::cpu()), {}, question.options);
              EXPECT_EQ(std::optional(std::vector{found}), expected[i]) << target << ": " << question;
            }
          });
        }
      }
    }
  }
}

TEST(Unrounded, ANanWhoseBitsAreAllInTheTailIsStillOne) {
  std::vector<double> elements(5000, 1);
  elements[33] = detail::bit_cast<double>(0x7ff0000000000001);
  const std::array x{Graph::dense(elements.data(), Type::f64, Device::cpu(), Shape{5000})};
  with_each_target(Device::cpu(), [&](const std::string& target) {
    EXPECT_TRUE(std::isnan(detail::reduce(sum, x, {}, {}).as<double>())) << target;
  });
}

TEST(Unrounded, LongNarrowColumnsTakeManyLanes) {
  Random random(3);
  const Shaped x(Type::f32, arrange({45'001, 3}), full_significands(random, Type::f32, 45'001 * 3L));
  for (const Reductions& reductions : {Reductions{sum}, Reductions{variance, argmax}}) {
    EXPECT_TRUE(answers({.reductions = reductions, .operands = {x}, .axes = Places{0}, .options = {.threads = 1}},
                        Device::cpu()));
  }
}

}  // namespace
}  // namespace vexact::test
