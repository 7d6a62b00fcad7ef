// Data aimed at the CPU's ways round the usual passes: for integers that are not widened, after a NaN, and from row to
// row.

#include <algorithm>
#include <cmath>

#include "core/settle.hpp"
#include "support/checks.hpp"
#include "support/every_device.hpp"
#include "support/question.hpp"
#include "vexact/tensor.hpp"

namespace vexact::test {
namespace {

using enum detail::Reduction;

constexpr std::array integers{Type::boolean, Type::u8,  Type::i8,  Type::u16, Type::i16,
                              Type::u32,     Type::i32, Type::u64, Type::i64};

/// Small numbers, and now and then one of the type's two ends.
Values with_ends(Random& random, Type type, std::int64_t count, std::int64_t rarity) {
  Values values(count);
  for (Value& value : values) value = between(random, -9, 9) * (one_in(random, rarity) ? 0x1p70L : 1);
  return cast_to(type, values);
}

TEST(CpuShortcuts, ExtremesOfIntegersAlongAxes) {
  Random random(1);
  for (const Type type : integers) {
    for (const Shape& shape : {Shape{5, 64}, Shape{3, 331}, Shape{2, 1100}, Shape{203, 3}}) {
      const Shaped x(type, arrange(shape, {.halo = between(random, 0, 1)}),
                     with_ends(random, type, count_of(shape), 99));
      for (const Reductions& reductions : {Reductions{min, max}, Reductions{argmin, argmax}}) {
        for (const std::int64_t axis : {0, 1}) EXPECT_TRUE(answers({reductions, {x}, Places{axis}}, Device::cpu()));
      }
    }
  }
}

TEST(CpuShortcuts, BandsOfNarrowColumnsAreMerged) {
  Random random(2);
  const Shaped x(Type::i8, arrange({700, 100}), with_ends(random, Type::i8, 70000, 700));
  EXPECT_TRUE(answers({.reductions = {min, max}, .operands = {x}, .axes = Places{0}, .options = {.threads = 2}},
                      Device::cpu()));
}

TEST(CpuShortcuts, BoolsThatChangeLateOrNever) {
  for (const Value usual : {0, 1}) {
    Values values(4 * 9000L, usual);
    values[9000] = values[2 * 9000 + 8999] = 1 - usual;
    const Shaped x(Type::boolean, arrange({4, 9000}), values);
    EXPECT_TRUE(answers({{min, max, argmin, argmax}, {x}, Places{1}}, Device::cpu()));
    EXPECT_TRUE(answers({{min, max, argmin, argmax}, {Shaped(Type::boolean, arrange({360, 100}), values)}, Places{1}},
                        Device::cpu()));
    const Shaped turned(Type::boolean, arrange({4, 9000}, {.order = {1, 0}}), values);
    for (const Shaped& each : {x, turned}) EXPECT_TRUE(answers({{min, max, argmin, argmax}, {each}}, Device::cpu()));
  }
}

TEST(CpuShortcuts, AnyByteButZeroIsTrue) {
  Random random(7);
  std::vector<std::uint8_t> bytes(9 * 70L);
  Values truths;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const bool is_zero =
        i / 70 == 3 || i % 70 == 5 ? one_in(random, 2) && i % 70 != 5 : one_in(random, 40) != (i / 70 == 4);
    bytes[i] = is_zero ? 0 : static_cast<std::uint8_t>(between(random, 1, 255));
    truths.push_back(is_zero ? 0 : 1);
  }
  const std::array raw{Graph::dense(bytes.data(), Type::boolean, Device::cpu(), Shape{9, 70})};
  const std::array plain{Shaped(Type::boolean, arrange({9, 70}), truths).on(Device::cpu())};
  for (const detail::Reduction reduction : {min, max, argmin, argmax}) {
    for (const std::int64_t axis : {0, 1}) {
      const auto of = [&](const auto& x) {
        return detail::tensor_of(Graph::reduce(reduction, x, {Shape{axis}}, {}, {}), Type::i64, Device::cpu());
      };
      EXPECT_TRUE(detail::compare(of(raw), of(plain), {}).equal()) << name_of(reduction) << axis;
    }
  }
}

TEST(CpuShortcuts, ALongArrayThatItsFirstElementsSettleOrJustDoNot) {
  for (const std::int64_t place : {0, 63, 64}) {
    for (const auto& [type, odd] : {std::pair<Type, Value>{Type::f32, NAN}, {Type::f16, NAN}, {Type::boolean, 0}}) {
      Values values(40000, 1);
      values[place] = values[39000] = odd;
      for (const Style& style : {Style(), Style{.order = {1, 0}}}) {
        EXPECT_TRUE(
            answers({{min, max, argmin, argmax}, {Shaped(type, arrange({200, 200}, style), values)}}, Device::cpu()));
      }
    }
  }
}

TEST(CpuShortcuts, RowsAfterOneWithANan) {
  Random random(5);
  for (const Type type : {Type::f32, Type::f64}) {
    Values values(60 * 37L);
    for (Value& value : values) value = one_in(random, 50) ? NAN : static_cast<Value>(between(random, -9, 9));
    EXPECT_TRUE(
        answers({{min, max, argmin, argmax}, {Shaped(type, arrange({60, 37}), values)}, Places{1}}, Device::cpu()));
  }
}

/// A row of f64 first tries the anchors of the one before.
TEST(CpuShortcuts, LongRowsOfEveryScaleInTurn) {
  Random random(6);
  constexpr std::int64_t length = 700;
  Values values;
  for (const int scale : {0, 0, -9, -20, -40, 30, 0, -530, -530, 2000, -530, -2000, 0, 500, 0}) {
    for (std::int64_t i = 0; i < length; ++i) {
      values.push_back(cast_to(Type::f64, std::ldexp(Value(between(random, -(1L << 52), 1L << 52)), scale - 52)));
    }
  }
  const Shaped x(Type::f64, arrange({std::ssize(values) / length, length}), values);
  for (const Reductions& reductions : {Reductions{norm}, Reductions{sum, variance}}) {
    EXPECT_TRUE(answers({reductions, {x}, Places{1}}, Device::cpu()));
  }
  for (const detail::Reduction paired : {dot, covariance, correlation}) {
    EXPECT_TRUE(answers({{paired}, {x, x}, Places{1}}, Device::cpu()));
  }
}

TEST(CpuShortcuts, DistancesOfAnyTwoIntegerTypes) {
  Random random(3);
  for (const Type x : integers) {
    for (const Type y : integers) {
      const auto drawn = [&](Type type) { return Shaped(type, arrange({40, 2}), with_ends(random, type, 80, 2)); };
      EXPECT_TRUE(answers({{max_abs_diff}, {drawn(x), drawn(y)}, Places{1}}, Device::cpu()));
    }
  }
}

VEXACT_SUITE(CpuShortcutsOfOne, cpu_only);

TEST_P(CpuShortcutsOfOne, ProductsOfIntegersOnBothSidesOfBeingSmall) {
  for (const Value factor : {-0x1p25L - 1, -0x1p25L, 0x1p25L - 1, 0x1p26L - 1, 0x1p26L, 0x1p27L - 1, 0x1p64L - 1}) {
    for (const Type type : {Type::i64, Type::u64}) {
      Values values(2500, cast_to(type, factor));
      std::fill_n(values.begin(), 1024, 3);
      const Graph x = place(type, values, device());
      EXPECT_TRUE(pairs_exactly(x, x, values, values)) << static_cast<double>(factor);
    }
  }
}

TEST_P(CpuShortcutsOfOne, ANanOrAnInfinityNeedsNoExactPass) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const Values& specials : {Values{NAN, NAN}, {INFINITY, 1}, {INFINITY, -INFINITY}, {-INFINITY, NAN}}) {
      Values values(9000, 0.5);
      values[2100] = specials[0];
      values[8999] = specials[1];
      const Graph x = place(type, values, device());
      EXPECT_TRUE(reduces_exactly(x, values));
      detail::pass_counts() = {};
      detail::summarize(x, {}, {});
      EXPECT_EQ(detail::pass_counts().exact, 0);
    }
  }
}

TEST_P(CpuShortcutsOfOne, WhatFollowsANanStillCounts) {
  Values values(10000, 1);
  values[100] = values[9900] = NAN;
  Values mask(values.size(), 1);
  mask[9000] = 0;
  const Graph where = place(Type::boolean, mask, device());
  EXPECT_EQ(detail::summarize(place(Type::f32, values, device()), {}, {}, &where).count, 9999);

  // The first in C order is the last in memory.
  values[99] = NAN;
  const Shaped turned(Type::f32, arrange({100, 100}, {.order = {1, 0}}), values);
  EXPECT_EQ(detail::summarize(turned.on(device()), {}, {}).argmax, 99);
}

TEST_P(CpuShortcutsOfOne, SkippedNansKeepTheirPlaces) {
  Random random(4);
  Values values(9000);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = i / 2048 != 2 && one_in(random, 2) ? NAN : std::floor(Value(i % 8000) / 40);
  for (const Type type : {Type::f32, Type::f64, Type::f16}) {
    with_each_target(device(), [&](const std::string& target) {
      EXPECT_TRUE(reduces_exactly(place(type, values, device()), values, {.skip_nan = true})) << target;
    });
  }
}

/// One thread's sum overflows and gives up, while the other meets an infinity.
TEST_P(CpuShortcutsOfOne, AnOverflowHidesNoNan) {
  Values values(70000, 0x1p1023L);
  values[30000] = NAN;
  std::fill(values.begin() + 32768, values.end(), INFINITY);
  EXPECT_TRUE(reduces_exactly(place(Type::f64, values, device()), values, {.threads = 2}));
}

}  // namespace
}  // namespace vexact::test
