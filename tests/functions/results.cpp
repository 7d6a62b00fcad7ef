// The functions as steps of expressions. long/check_functions.cpp is the long form of these tests.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "functions/hard_cases.hpp"
#include "functions/support/trial.hpp"
#include "support/every_device.hpp"

namespace vexact::test {
namespace {

VEXACT_SUITE(Functions, every_place);

template <class T>
std::string faults(const Function& function, const std::vector<T>& arguments, Device device) {
  Trial<T> trial(std::ssize(arguments), {device});
  std::ranges::copy(arguments, trial.arguments().begin());
  return trial.faults(function);
}

/// Each of `centres` with either sign, and the numbers around it.
template <class T>
std::vector<T> around(const std::vector<double>& centres) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  std::vector<T> all;
  for (const double centre : centres) {
    auto x = static_cast<T>(centre);
    for (int i = 0; i < 3; ++i) x = std::nextafter(x, -infinity);
    for (int i = 0; i < 7; ++i, x = std::nextafter(x, infinity)) all.insert(all.end(), {x, -x});
  }
  return all;
}

/// Where results overflow, underflow, saturate or are exact, and where the method changes.
template <class T>
std::vector<T> edges() {
  using Limits = std::numeric_limits<T>;
  std::vector<double> centres{0, INFINITY, NAN, 3.9375, 6, 20, 40, 110, 746, std::numbers::sqrt2};
  for (int k = Limits::min_exponent - Limits::digits; k < Limits::max_exponent; ++k)
    centres.push_back(std::ldexp(1, k));
  for (const int k : {Limits::max_exponent, 1 - Limits::min_exponent, Limits::digits - Limits::min_exponent,
                      Limits::digits - Limits::min_exponent + 1, Limits::digits, Limits::digits + 1, 1}) {
    centres.insert(centres.end(), {k * std::numbers::ln2, (k + 1) * std::numbers::ln2 / 2});
  }
  for (int k = 1; k < 20; ++k) centres.push_back(k * std::numbers::pi / 2);
  // Where erf leaves the subnormals and reaches 1, and the f32 and the f64 that come closest to a multiple of pi / 2.
  centres.insert(centres.end(), {Limits::min() / std::numbers::inv_sqrtpi / 2, 3.9192059, 5.9215871957945065,
                                 0x1.f37c8ap+95, 0x1.6ac5b262ca1ffp+849});
  return around<T>(centres);
}

/// 1 + x and 1/2 + x/4 are midpoints for these, so that exp and sigmoid hang on the next term.
template <class T>
std::vector<T> odd_multiples_of_an_ulp() {
  std::vector<T> all;
  for (int k = -299; k < 300; k += 2) {
    for (int shift = -2; shift <= 2; ++shift) {
      all.push_back(std::ldexp(static_cast<T>(k), shift - std::numeric_limits<T>::digits));
    }
  }
  return all;
}

TEST_P(Functions, Edges) {
  for (const Function& function : every_function) {
    EXPECT_EQ(faults(function, edges<float>(), device()), "");
    EXPECT_EQ(faults(function, edges<double>(), device()), "");
  }
}

TEST_P(Functions, ZerosInfinitiesAndNans) {
  constexpr double inf = INFINITY;
  const auto check = [&]<class T>(const Vector<T>& x) {
    const auto gives = [](const auto& expression, const std::vector<double>& right) {
      return std::ranges::equal(Vector(expression).to_host(), right, agree);
    };
    EXPECT_TRUE(gives(exp(x), {1, 1, inf, 0, NAN}));
    EXPECT_TRUE(gives(expm1(x), {0, -0.0, inf, -1, NAN}));
    EXPECT_TRUE(gives(log(x), {-inf, -inf, inf, NAN, NAN}));
    EXPECT_TRUE(gives(log1p(x), {0, -0.0, inf, NAN, NAN}));
    EXPECT_TRUE(gives(sin(x), {0, -0.0, NAN, NAN, NAN}));
    EXPECT_TRUE(gives(cos(x), {1, 1, NAN, NAN, NAN}));
    EXPECT_TRUE(gives(tanh(x), {0, -0.0, 1, -1, NAN}));
    EXPECT_TRUE(gives(erf(x), {0, -0.0, 1, -1, NAN}));
    EXPECT_TRUE(gives(sigmoid(x), {0.5, 0.5, 1, 0, NAN}));
    EXPECT_TRUE(gives(rsqrt(x), {inf, -inf, 0, NAN, NAN}));
  };
  const Vector<double> x({0.0, -0.0, inf, -inf, NAN}, device());
  check(x);
  check(Vector<float>(x));
}

TEST_P(Functions, NearMidpointsByTheirSeries) {
  std::vector<double> wide = odd_multiples_of_an_ulp<double>();
  for (int k = 1; k < 600; k += 2) wide.push_back(std::log1p(std::ldexp(k, -53)));
  for (const Function& function : every_function) {
    EXPECT_EQ(faults(function, odd_multiples_of_an_ulp<float>(), device()), "");
    EXPECT_EQ(faults(function, wide, device()), "");
  }
}

TEST_P(Functions, KnownHardCases) {
  for (const auto& [name, x] : hard_f32) EXPECT_EQ(faults(function_named(name), x, device()), "");
  for (const auto& [name, x] : hard_f64) EXPECT_EQ(faults(function_named(name), x, device()), "");
}

TEST_P(Functions, ASliceOfEveryF32) {
  constexpr std::uint32_t step = 8191;
  Trial<float> trial(2 * std::int64_t{0x7fffffff / step}, {device()});
  fill_in_order(trial.arguments(), 0, step);
  for (const Function& function : every_function) EXPECT_EQ(trial.faults(function), "");
}

// AVX-512 guesses at these four, by whole vectors, and gathers its doubts.
TEST_P(Functions, ManyF32OfUsualSizes) {
  constexpr std::uint32_t step = 601;
  Trial<float> trial(2 * std::int64_t{(20 << 23) / step}, {device()});
  fill_in_order(trial.arguments(), std::bit_cast<std::uint32_t>(0x1p-13F), step);
  for (const char* name : {"exp", "log", "tanh", "sigmoid"}) EXPECT_EQ(trial.faults(function_named(name)), "");
}

TEST_P(Functions, InPlaceAtAnyLengthAndWithAnyShareOfDoubts) {
  const Function& function = function_named("exp");
  for (const int size : {1, 15, 16, 17, 63, 64, 65, 1023, 1100}) {
    for (const int period : {1, 7, 8, 9, 500}) {
      std::vector<float> right(size + 1);
      for (int i = 0; i <= size; ++i) right[i] = static_cast<float>(i) / 128 - (i % period == 0 ? 100.0F : 4.0F);
      Vector<float> x(right, device());
      for (float& each : std::span(right).first(size)) each = expected(function, each);
      assign(view(x).slice(0, size), exp(view(x).slice(0, size)));
      EXPECT_EQ(x.to_host(), right) << size << ", " << period;
    }
  }
}

TEST_P(Functions, RandomF64) {
  Trial<double> trial(100'003, {device()});
  for (const Function& function : every_function) {
    fill_at_random(trial.arguments(), function, 1, false);
    EXPECT_EQ(trial.faults(function), "");
  }
}

TEST_P(Functions, F64MovedNearMidpoints) {
  Trial<double> trial(1000, {device()});
  for (const Function& function : every_function) {
    fill_at_random(trial.arguments(), function, 2, true);
    const auto is_near = [&](double x) { return distance_to_midpoint(function, x) < 0x1p-14; };
    EXPECT_GT(std::ranges::count_if(trial.arguments(), is_near), 500) << function.name;
    EXPECT_EQ(trial.faults(function), "");
  }
}

TEST_P(Functions, NarrowFloatsAreComputedInF32AndIntegersInF64) {
  const Vector<std::int8_t> x({1, 2, -100}, device());
  const Function& function = function_named("exp");
  EXPECT_EQ(Vector(exp(x)).to_host(),
            (std::vector{std::numbers::e, by_mpfr(function, 2.0), by_mpfr(function, -100.0)}));
  EXPECT_EQ(Vector(exp(cast<BFloat16>(x))).to_host(),
            (std::vector{std::numbers::e_v<float>, by_mpfr(function, 2.0F), by_mpfr(function, -100.0F)}));
}

TEST_P(Functions, InPlaceAndWithinAReduction) {
  const Function& function = function_named("sin");
  std::vector<double> right = std::ranges::find(hard_f64, "sin", &HardCases<double>::function)->arguments;
  for (int i = 0; i < 20'000; ++i) right.push_back(std::ldexp(i, i % 40));
  Vector<double> x(right, device());
  for (double& each : right) each = expected(function, each);
  EXPECT_EQ(sum(sin(x)), sum(right));
  assign(x, sin(x));
  EXPECT_EQ(x.to_host(), right);
}

}  // namespace
}  // namespace vexact::test
