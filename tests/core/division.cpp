#include "core/division.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

namespace vexact::detail {
namespace {

/// Unless it declines.
bool divides_rightly(f32 x, f32 divisor, bool must_hold = false) {
  SharedDivisor shared(divisor);
  const f32 quotient = shared.divide(x);
  return shared.holds() ? bit_cast<u32>(quotient) == bit_cast<u32>(x / divisor) : !must_hold;
}

/// Of an odd number, modulo 2^32.
u32 inverse_of(u32 odd) {
  u32 inverse = odd;
  for (int i = 0; i < 4; ++i) inverse *= 2 - odd * inverse;
  return inverse;
}

// For significands a and b, a midpoint is an odd m of 25 bits, and a 2^shift / b is within 2^-22 of a last place of it
// only if a 2^shift - b m, which is never 0, is at most 8 in magnitude.
TEST(SharedDivisor, RoundsEveryQuotientThatIsNearAMidpoint) {
  i64 tried = 0;
  for (u32 b = 1 << 23; b < 1 << 24; ++b) {
    const int twos = __builtin_ctz(b);
    const u32 inverse = inverse_of(b >> twos);
    for (int odd_gap = -7; odd_gap <= 7; odd_gap += 2) {
      const i64 gap = i64{odd_gap} * (1 << twos);
      if (std::abs(gap) > 8) continue;
      const u32 period = 1 << (24 - twos);
      for (i64 m = (1 << 24) + -odd_gap * inverse % period; m < 1 << 25; m += period) {
        // With a shift of 25, this is twice a.
        const auto a = static_cast<f32>((b * m + gap) >> 24);
        ASSERT_EQ((b * m + gap) % (1 << 24), 0);
        if (!divides_rightly(a, static_cast<f32>(b), true)) FAIL() << a << " / " << b;
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 50'000'000);
}

TEST(SharedDivisor, IsRightOrDeclinesAtAnyScale) {
  using Limits = std::numeric_limits<f32>;
  const auto edges = {0.0F,
                      Limits::denorm_min(),
                      Limits::min(),
                      0x1.000002p-100F,
                      0x1p-24F,
                      0x1.fffffep-24F,
                      1.0F,
                      3.0F,
                      0x1.fffffep23F,
                      0x1p24F,
                      0x1p100F,
                      Limits::max(),
                      Limits::infinity(),
                      Limits::quiet_NaN()};
  for (const f32 x : edges) {
    for (const f32 divisor : edges) {
      for (const f32 sign : {1.0F, -1.0F}) {
        EXPECT_TRUE(divides_rightly(sign * x, divisor) && divides_rightly(sign * x, -divisor)) << x << " / " << divisor;
      }
    }
  }
  EXPECT_TRUE(divides_rightly(-0.0F, 3, true) && divides_rightly(0, 3, true));
  std::mt19937 random(1);
  for (int i = 0; i < 10'000'000; ++i) {
    const auto x = bit_cast<f32>(static_cast<u32>(random()));
    const auto divisor = bit_cast<f32>(static_cast<u32>(random()));
    if (!divides_rightly(x, divisor)) FAIL() << x << " / " << divisor;
  }
}

}  // namespace
}  // namespace vexact::detail
