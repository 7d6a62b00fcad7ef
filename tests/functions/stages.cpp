// Each stage of each function keeps within the bound that it claims. A bound that is too tight would give a wrong
// result only once in millions of inputs, but shows here at once.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "core/functions/functions.hpp"
#include "functions/support/reference.hpp"
#include "support/values.hpp"

namespace vexact::test {
namespace {

using namespace detail::functions;

constexpr mpfr_prec_t precision = 384;

/// The error of `value` 2^exponent, in units of 2^exponent. `value` is lost.
double error_of(mpfr_ptr value, int exponent, const Function& function, double x) {
  MPFR_DECL_INIT(exact, precision);
  mpfr_set_d(exact, x, MPFR_RNDN);
  function.exact(exact, exact, MPFR_RNDN);
  mpfr_mul_2si(exact, exact, -exponent, MPFR_RNDN);
  mpfr_sub(value, value, exact, MPFR_RNDN);
  return std::abs(mpfr_get_d(value, MPFR_RNDN));
}

/// The error as a share of the bound.
double share_of(Estimate estimate, const Function& function, double x) {
  MPFR_DECL_INIT(value, precision);
  mpfr_set_d(value, estimate.value.high, MPFR_RNDN);
  mpfr_add_d(value, value, estimate.value.low, MPFR_RNDN);
  return error_of(value, estimate.exponent, function, x) / estimate.error;
}

double share_of(Precise precise, const Function& function, double x) {
  MPFR_DECL_INIT(value, precision);
  mpfr_set_si(value, precise.value.is_negative() ? -1 : 0, MPFR_RNDN);
  for (int i = Fixed::words - 1; i >= 0; --i) {
    mpfr_mul_2si(value, value, 64, MPFR_RNDN);
    mpfr_add_ui(value, value, precise.value.word[i], MPFR_RNDN);
  }
  mpfr_mul_2si(value, value, -Fixed::fraction_bits, MPFR_RNDN);
  const double bound = 0x1p-180 * std::abs(mpfr_get_d(value, MPFR_RNDN));
  return error_of(value, precise.exponent, function, x) / bound;
}

double value_of(double estimate) { return estimate; }
double value_of(NarrowEstimate estimate) { return estimate.value + double{estimate.value} * estimate.excess; }

/// Stages hold their bounds between `low` and `high`. Outside, they give the result at the nearer of the two.
template <class F>
void check_stages(std::string_view name, double low, double high, double narrow_limit) {
  const Function& function = function_named(name);
  Random random(1);
  double worst[3] = {};
  const auto note = [&](int stage, double share, double x) {
    EXPECT_LT(share, 1) << "stage " << stage << " at " << std::hexfloat << x;
    worst[stage] = std::max(worst[stage], share);
  };
  for (std::int64_t i = soaked(5000); i > 0 && !testing::Test::HasFailure(); --i) {
    const double x = std::clamp(random_argument(function, random), low, high);
    if (F::known(x).sure) continue;
    if (reaches<F>(x)) note(1, share_of(F::estimate(x), function, x), x);
    if (has_reach<F>) note(1, share_of(estimate_anywhere<F>(x), function, x), x);
    const Precise precise = F::precise(x);
    note(2, share_of(precise, function, x), x);
    EXPECT_TRUE(agree(nearest(precise), by_mpfr(function, x))) << std::hexfloat << x;

    const auto narrow = static_cast<float>(std::clamp(x, -narrow_limit, narrow_limit));
    if (F::known(narrow).sure || !reaches<F>(narrow) || (name == "log" && narrow == 1)) continue;
    const double estimate = value_of(F::estimate(narrow));
    note(0, share_of(Estimate{{estimate, 0}, narrow_error * std::abs(estimate), 0}, function, narrow), narrow);
  }
  for (int stage = 0; stage < 3; ++stage) {
    EXPECT_GT(worst[stage], 0);
    testing::Test::RecordProperty("share_of_bound_" + std::to_string(stage), testing::PrintToString(worst[stage]));
  }
}

constexpr double any = INFINITY;

TEST(Stages, Exp) { check_stages<Exp>("exp", -746, 746, 110); }
TEST(Stages, Expm1) { check_stages<Expm1>("expm1", -40, 746, 110); }
TEST(Stages, Log) { check_stages<Log>("log", 0, any, 1e38); }
TEST(Stages, Log1p) { check_stages<Log1p>("log1p", -1, any, 1e38); }
TEST(Stages, Sin) { check_stages<Sin>("sin", -any, any, 1e38); }
TEST(Stages, Cos) { check_stages<Cos>("cos", -any, any, 1e38); }
TEST(Stages, Tanh) { check_stages<Tanh>("tanh", -20, 20, 20); }
TEST(Stages, Erf) { check_stages<Erf>("erf", -6, 6, 3.9375); }
TEST(Stages, Sigmoid) { check_stages<Sigmoid>("sigmoid", -746, 746, 110); }
TEST(Stages, Rsqrt) { check_stages<Rsqrt>("rsqrt", 0, any, 1e38); }

}  // namespace
}  // namespace vexact::test
