#include <algorithm>
#include <cmath>

#include "core/exact/round.hpp"
#include "support/values.hpp"

namespace vexact::test {
namespace {

using detail::Dyadic;
using detail::Enclosure;
using detail::Interval;
using detail::Quotient;

std::optional<double> rounded(const Enclosure& enclosure, Quotient quotient = {}) {
  Interval value;
  value.add(enclosure);
  const detail::Rounding rounding = round(value, quotient, detail::format_of<double>());
  return rounding.decided ? std::optional(detail::bit_cast<double>(rounding.bits)) : std::nullopt;
}

double any_finite(Random& random) {
  const auto value = detail::bit_cast<double>(random() >> between(random, 0, 1) * 11);
  return std::isfinite(value) ? value : 1;
}

// The hardware rounds a single sum, product, quotient or root correctly.
TEST(Rounding, AgreesWithTheHardwareOnSingleOperations) {
  Random random(1);
  for (int i = 0; i < 100000; ++i) {
    const double a = any_finite(random);
    const double b = i % 2 == 0 ? any_finite(random) : a * std::ldexp(-0.75, -static_cast<int>(between(random, 0, 60)));
    const auto divisor = static_cast<std::uint64_t>(between(random, 1, 1L << between(random, 1, 53)));
    ASSERT_EQ(rounded({a, b, b}), a + b);
    ASSERT_EQ(rounded({a}, {.divisor = divisor}), a / static_cast<double>(divisor));
    ASSERT_EQ(rounded({std::abs(a)}, {.root = true}), std::sqrt(std::abs(a)));

    Interval product;
    product.low.set_product(Dyadic(detail::term_of(a)), Dyadic(detail::term_of(b)));
    product.high.add(product.low);
    ASSERT_EQ(detail::bit_cast<double>(round(product, {}, detail::format_of<double>()).bits), a * b);
  }
}

TEST(Rounding, TheShortcutNeverDisagrees) {
  Random random(2);
  int decided = 0;
  for (int i = 0; i < 100000; ++i) {
    // On an f32 midpoint or its square, with ends a hair to either side.
    const bool root = i % 2 == 0;
    const double midpoint = std::ldexp(static_cast<double>(between(random, 1 << 24, 1 << 25)),
                                       static_cast<int>(between(random, -180, 110)));
    const double head = root ? midpoint * midpoint : (i % 4 == 1 ? midpoint : -midpoint);
    const auto hair = [&] {
      return std::ldexp(head * static_cast<double>(between(random, -2, 2)), -static_cast<int>(between(random, 45, 60)));
    };
    const auto [below, above] = std::minmax({hair(), hair()});
    Interval value;
    value.add(Enclosure{head, below, above});
    const auto check = [&]<class T>(T) {
      const detail::Rounding quick = detail::round_in_hardware<T>({head, below, above}, root);
      const detail::Rounding full = round(value, {.root = root}, detail::format_of<T>());
      decided += quick.decided ? 1 : 0;
      return !quick.decided || (full.decided && full.bits == quick.bits);
    };
    ASSERT_TRUE(check(0.0F) && check(0.0)) << i;
  }
  EXPECT_GT(decided, 40000);
}

TEST(Rounding, DecidesOnlyWhenBothEndsHaveTheSameBits) {
  EXPECT_EQ(rounded({1, -0x1p-54, 0x1p-53}), 1);
  EXPECT_EQ(rounded({1, 0, 0x1.0001p-53}), std::nullopt);
  EXPECT_EQ(rounded({-1, 0, 0x1.0001p-54}), std::nullopt);
  EXPECT_EQ(rounded({1 + 0x1p-52, 0, 0x1p-53}), std::nullopt);
  EXPECT_EQ(rounded({0, -0x1p-1074, 0}, {.divisor = 4}), std::nullopt) << "-0 or +0";
  EXPECT_EQ(rounded({0x1.fffffffffffffp1023, 0, 0x1p970}), std::nullopt) << "finite or infinite";
}

}  // namespace
}  // namespace vexact::test
