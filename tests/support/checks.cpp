#include "support/checks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/oracle.hpp"
#include "vexact/error.hpp"

namespace vexact::test {
namespace {

using detail::Reduction;

/// Collects failures. Nothing as the expected value means that the reduction must throw.
class Checker {
 public:
  Checker(std::span<const Graph> operands, const Options& options) : operands_(operands), options_(options) {}

  void check(const char* name, Reduction reduction, std::optional<Type> as, const std::optional<Scalar>& expected) {
    try {
      const Scalar actual = detail::reduce(reduction, operands_, as, options_);
      note(name, expected ? same(actual, *expected) : testing::AssertionFailure() << "no error");
    } catch (const Error& error) {
      if (expected || dynamic_cast<const DeviceError*>(&error) != nullptr)
        note(name, testing::AssertionFailure() << error.what());
    }
  }

  void note(const char* name, const testing::AssertionResult& result) {
    if (!result) failures_ += std::string("\n") + name + ": " + result.message();
  }

  [[nodiscard]] testing::AssertionResult result() const {
    return failures_.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << failures_;
  }

 private:
  std::span<const Graph> operands_;
  Options options_;
  std::string failures_;
};

std::optional<Scalar> index_of(std::optional<std::int64_t> index) {
  return index ? std::optional(Scalar::of(*index)) : std::nullopt;
}

std::optional<Scalar> expected_distance(const Values& x, const Values& y, Type type, bool skip_nan) {
  Value largest = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (skip_nan && (std::isnan(x[i]) || std::isnan(y[i]))) continue;
    Value gap = x[i] - y[i];
    if (type == Type::f32) gap = static_cast<float>(x[i]) - static_cast<float>(y[i]);
    if (type == Type::f64) gap = static_cast<double>(x[i]) - static_cast<double>(y[i]);
    if (std::isnan(gap)) return scalar_of(type, gap);
    largest = std::max(largest, std::abs(gap));
  }
  return type == Type::u64 && largest >= 0x1p64L ? std::nullopt : std::optional(scalar_of(type, largest));
}

}  // namespace

testing::AssertionResult reduces_exactly(const Graph& x, const Values& values, const Options& options) {
  Checker checker(std::span(&x, 1), options);
  detail::Summary expected;
  for (const Type as : {Type::f32, Type::f64}) {
    expected = expected_stats(x.type(), values, as, options);
    checker.note("stats", same(detail::summarize(x, as, options), expected));
    checker.check("sum", Reduction::sum, as, expected.sum);
    checker.check("mean", Reduction::mean, as, expected.mean);
    checker.check("norm", Reduction::norm, as, expected.norm);
    checker.check("variance", Reduction::variance, as, expected.variance);
    checker.check("stdev", Reduction::stdev, as, expected.stdev);
  }
  checker.check("min", Reduction::min, {}, expected.min);
  checker.check("max", Reduction::max, {}, expected.max);
  checker.check("argmin", Reduction::argmin, {}, index_of(expected.argmin));
  checker.check("argmax", Reduction::argmax, {}, index_of(expected.argmax));
  if (!is_float(x.type())) {
    const Type whole = is_unsigned(x.type()) ? Type::u64 : Type::i64;
    checker.check("whole sum", Reduction::sum, {}, expected_dot(values, Values(values.size(), 1), whole));
  }
  return checker.result();
}

testing::AssertionResult pairs_exactly(const Graph& x, const Graph& y, Values x_values, Values y_values,
                                       const Options& options) {
  const std::array operands{x, y};
  Checker checker(operands, options);
  const bool integers = !is_float(x.type()) && !is_float(y.type());
  if (!integers) {
    x_values = cast_to(Type::f64, x_values);
    y_values = cast_to(Type::f64, y_values);
  }
  const auto narrow = [](Type type) { return is_float(type) && type != Type::f64; };
  const Type rounded = narrow(x.type()) && narrow(y.type()) ? Type::f32 : Type::f64;
  const Type whole = is_unsigned(x.type()) && is_unsigned(y.type()) ? Type::u64 : Type::i64;

  checker.check("dot", Reduction::dot, {},
                expected_dot(x_values, y_values, integers ? whole : rounded, options.skip_nan));
  const Type other = rounded == Type::f32 || integers ? Type::f64 : Type::f32;
  checker.check("dot as the other type", Reduction::dot, other,
                expected_dot(x_values, y_values, other, options.skip_nan));
  checker.check("max_abs_diff", Reduction::max_abs_diff, {},
                expected_distance(x_values, y_values, integers ? Type::u64 : rounded, options.skip_nan));
  return checker.result();
}

}  // namespace vexact::test
