#include "support/oracle.hpp"

#include <cstdint>

#include <mpfr.h>

#include <cmath>
#include <tuple>

namespace vexact::test {
namespace {

/// Sums need under 4400 bits, so they are exact. A quotient or root that is not a rounding midpoint differs from one
/// within its first 4600 bits, so at this precision it still rounds as the exact one does.
constexpr mpfr_prec_t wide = 4800;

class Real {
 public:
  explicit Real(Value value = 0, mpfr_prec_t precision = wide) {
    mpfr_init2(number_, precision);
    set(value);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(number_); }

  operator mpfr_ptr() { return number_; }
  mpfr_ptr operator->() { return number_; }

  void set(Value value) {
    const auto narrow = static_cast<double>(value);
    std::ignore = narrow == value ? mpfr_set_d(number_, narrow, MPFR_RNDN) : mpfr_set_ld(number_, value, MPFR_RNDN);
  }

  Scalar rounded(Type type) {
    if (mpfr_zero_p(number_)) return scalar_of(type, 0);
    return scalar_of(type, type == Type::f32 ? mpfr_get_flt(number_, MPFR_RNDN) : mpfr_get_d(number_, MPFR_RNDN));
  }

 private:
  mpfr_t number_;
};

void add_products(Real& total, const Values& x, const Values& y, bool skip_nan) {
  Real a(0, 64);
  Real b(0, 64);
  Real product(0, 128);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (skip_nan && (std::isnan(x[i]) || std::isnan(y[i]))) continue;
    a.set(x[i]);
    b.set(y[i]);
    mpfr_mul(product, a, b, MPFR_RNDN);
    mpfr_add(total, total, product, MPFR_RNDN);
  }
}

bool is_below(Value a, Value b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

void find_extremes(detail::Summary& summary, Type type, const Values& values, bool skip_nan) {
  std::int64_t low = -1;
  std::int64_t high = -1;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (std::isnan(values[i]) && skip_nan) continue;
    if (std::isnan(values[i])) {
      low = high = i;
      break;
    }
    if (low < 0 || is_below(values[i], values[low])) low = i;
    if (high < 0 || is_below(values[high], values[i])) high = i;
  }
  if (low < 0) return;
  summary.min = scalar_of(type, values[low]);
  summary.max = scalar_of(type, values[high]);
  summary.argmin = low;
  summary.argmax = high;
}

}  // namespace

detail::Summary expected_stats(Type type, const Values& values, Type result, const Options& options) {
  detail::Summary summary;
  for (const Value value : values) ++(options.skip_nan && std::isnan(value) ? summary.skipped : summary.count);
  find_extremes(summary, type, values, options.skip_nan);

  Real sum;
  Real squares;
  Real x;
  add_products(sum, values, Values(values.size(), 1), options.skip_nan);
  add_products(squares, values, values, options.skip_nan);
  summary.sum = sum.rounded(result);
  mpfr_div_si(x, sum, summary.count, MPFR_RNDN);
  summary.mean = x.rounded(result);
  mpfr_sqrt(x, squares, MPFR_RNDN);
  summary.norm = x.rounded(result);

  mpfr_mul_si(squares, squares, summary.count, MPFR_RNDN);
  mpfr_sqr(sum, sum, MPFR_RNDN);
  mpfr_sub(x, squares, sum, MPFR_RNDN);
  mpfr_div_si(x, x, summary.count * (summary.count - options.ddof), MPFR_RNDN);
  if (summary.count <= options.ddof) mpfr_set_nan(x);
  summary.variance = x.rounded(result);
  mpfr_sqrt(x, x, MPFR_RNDN);
  summary.stdev = x.rounded(result);
  return summary;
}

std::optional<Scalar> expected_dot(const Values& x, const Values& y, Type result, bool skip_nan) {
  Real total;
  add_products(total, x, y, skip_nan);
  if (is_float(result)) return total.rounded(result);
  const bool fits =
      (result == Type::u64 ? mpfr_fits_ulong_p(total, MPFR_RNDN) : mpfr_fits_slong_p(total, MPFR_RNDN)) != 0;
  return fits ? std::optional(scalar_of(result, mpfr_get_ld(total, MPFR_RNDN))) : std::nullopt;
}

bool encloses(const detail::Enclosure& enclosure, const Values& x, const Values& y) {
  Real tail(-enclosure.head);
  add_products(tail, x, y, false);
  return mpfr_number_p(tail) != 0 && mpfr_cmp_d(tail, enclosure.below) >= 0 && mpfr_cmp_d(tail, enclosure.above) <= 0;
}

testing::AssertionResult same(const detail::Summary& actual, const detail::Summary& expected) {
  const auto fields = [](const detail::Summary& s) {
    return std::vector<std::pair<const char*, Scalar>>{{"count", Scalar::of(s.count)},
                                                       {"skipped", Scalar::of(s.skipped)},
                                                       {"sum", s.sum},
                                                       {"mean", s.mean},
                                                       {"variance", s.variance},
                                                       {"stdev", s.stdev},
                                                       {"norm", s.norm},
                                                       {"min", s.min.value_or(Scalar{})},
                                                       {"max", s.max.value_or(Scalar{})},
                                                       {"argmin", Scalar::of(s.argmin.value_or(-1))},
                                                       {"argmax", Scalar::of(s.argmax.value_or(-1))}};
  };
  const auto got = fields(actual);
  const auto wanted = fields(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (testing::AssertionResult result = same(got[i].second, wanted[i].second); !result) {
      return result << " in " << got[i].first;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace vexact::test
