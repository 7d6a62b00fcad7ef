// Medians and quantiles against a sort and MPFR.

#include <algorithm>
#include <limits>
#include <numeric>

#include "cpu/quantiles/sieve.hpp"
#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/real.hpp"
#include "support/shaped.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using Q = std::vector<double>;

constexpr Value nan = std::numeric_limits<Value>::quiet_NaN();
constexpr Value inf = std::numeric_limits<Value>::infinity();

Scalar interpolated(Value a, Value b, double fraction, Type type) {
  if (fraction == 0) b = a;
  if (std::isinf(a) || std::isinf(b)) return scalar_of(type, std::isnan(a + b) ? nan : a + b);
  Real value(b);
  Real low(a, 64);
  mpfr_sub(value, value, low, MPFR_RNDN);
  mpfr_mul_d(value, value, fraction, MPFR_RNDN);
  mpfr_add(value, value, low, MPFR_RNDN);
  return value.rounded(type);
}

std::vector<Scalar> quantiles_by_sorting(Values values, const Q& q, Type type, bool skip_nan) {
  const bool has_nan = std::erase_if(values, [](Value value) { return std::isnan(value); }) > 0;
  std::vector<Scalar> results(q.size(), scalar_of(type, nan));
  if (values.empty() || (has_nan && !skip_nan)) return results;
  std::sort(values.data(), values.data() + values.size());
  for (std::size_t i = 0; i < q.size(); ++i) {
    const double place = static_cast<double>(values.size() - 1) * q[i];
    results[i] = interpolated(values[static_cast<std::size_t>(place)],
                              values[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place), type);
  }
  return results;
}

struct Case {
  Shaped x;
  Places axes;
  Q q = {0.5};
  std::optional<Shaped> mask = std::nullopt;
  bool skip_nan = false;
  bool keep = false;
  std::optional<Type> as = std::nullopt;
  Style output = {};
};

void check(const Case& given, Device device) {
  const Shape shape = given.x.arrangement.shape();
  SCOPED_TRACE(testing::Message() << detail::name_of(given.x.type) << ' ' << given.x.arrangement << " along "
                                  << listed(given.axes) << ", " << given.q.size() << " q");
  const Graph x = given.x.on(device);
  const Graph lazy =
      detail::quantiles(x, {"quantile", given.q, true},
                        {given.axes, given.keep, given.mask ? std::optional(given.mask->on(device)) : std::nullopt},
                        given.as, given.skip_nan);

  std::vector<bool> reduced(shape.size());
  for (const std::int64_t axis : given.axes) reduced[axis] = true;
  const Values elements = given.x.elements(shape, reduced);
  const Values mask = given.mask ? given.mask->elements(shape, reduced) : Values(elements.size(), 1);
  const std::size_t results = lazy.size() / given.q.size();
  std::vector<Scalar> expected(lazy.size());
  for (std::size_t result = 0; result < results; ++result) {
    const std::size_t length = elements.size() / results;
    Values own;
    for (std::size_t i = result * length; i < (result + 1) * length; ++i) {
      if (mask[i] != 0) own.push_back(elements[i]);
    }
    const std::vector<Scalar> found = quantiles_by_sorting(std::move(own), given.q, lazy.type(), given.skip_nan);
    for (std::size_t i = 0; i < found.size(); ++i) expected[i * results + result] = found[i];
  }

  int threads = 0;
  with_each_target(device, [&](const std::string& target) {
    const Guarded output(lazy.type(), arrange({lazy.shape().begin(), lazy.shape().end()}, given.output), device);
    assign(output.graph(), lazy, {.threads = threads++ % 3 + 1});
    EXPECT_TRUE(output.holds(expected)) << target;
  });
}

Q draw_q(Random& random, std::int64_t count) {
  Q q(count);
  for (double& each : q) {
    const double any = std::uniform_real_distribution<double>()(random);
    each = one_in(random, 2) ? any : one_of(random, {0.0, 0.25, 0.5, 0.5, 1.0, 1e-300, 0.999, 1 - 0x1p-53});
  }
  return q;
}

/// From any distribution, or a few different values.
Values draw_elements(Random& random, Type type, std::int64_t size) {
  Values values = draw(random, type, size);
  if (size > 0 && one_in(random, 4)) {
    const Values few(values.begin(), values.begin() + std::min<std::int64_t>(size, between(random, 2, 5)));
    for (Value& value : values) value = few[random() % few.size()];
  }
  return values;
}

constexpr int random_parts = 8;
VEXACT_PARTED_SUITE(RandomQuantiles, numbered(random_parts));

TEST_P(RandomQuantiles, AnyTypeLayoutAndOptions) {
  const std::int64_t cases = soaked(device().is_cuda() ? 6 : 24);
  for (std::int64_t i = 0; i < cases; ++i) {
    Random random(i * random_parts + part());
    Shape shape(between(random, 0, 3));
    Places axes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = between(random, one_in(random, 20) ? 0 : 1, 5);
      if (!one_in(random, 3)) axes.push_back(static_cast<std::int64_t>(axis));
    }
    if (!shape.empty()) shape[random() % shape.size()] = draw_length(random, 1500);
    const Type type = draw_type(random);
    Case drawn{{type, arrange(shape, draw_style(random, shape.size())), draw_elements(random, type, count_of(shape))},
               axes,
               draw_q(random, one_of(random, {1, 1, 2, 5}))};
    if (one_in(random, 3)) {
      const Shape own(shape.begin() + between(random, 0, std::ssize(shape) / 2), shape.end());
      Values kept(count_of(own));
      for (Value& each : kept) each = one_in(random, 3) ? 0 : 1;
      drawn.mask.emplace(Type::boolean, arrange(own, draw_style(random, own.size())), kept);
    }
    drawn.skip_nan = one_in(random, 2);
    drawn.keep = one_in(random, 2);
    if (one_in(random, 2)) drawn.as = one_of(random, {Type::f16, Type::bf16, Type::f32, Type::f64});
    drawn.output = draw_style(random, 1 + shape.size() - (drawn.keep ? 0 : axes.size()), true);
    check(drawn, device());
  }
}

constexpr std::array scheduled_types{Type::f32, Type::f64, Type::bf16, Type::i32, Type::u64};

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  names.reserve(scheduled_types.size());
  for (const Type type : scheduled_types) names.emplace_back(detail::name_of(type));
  return names;
}

VEXACT_PARTED_SUITE(ShortQuantiles, type_names());

TEST_P(ShortQuantiles, RowsAndColumnsOfEachLength) {
  const Type type = scheduled_types[part()];
  Random random(part());
  for (const std::int64_t length : {1, 2, 3, 8, 9, 33, 256, 257, 512, 513, 1024, 1025, 5000}) {
    const std::int64_t results = length < 100 ? 131 : 3;
    const Values values = draw_elements(random, type, results * length);
    const Style style{.order = one_in(random, 2) ? Places{0, 1} : Places{1, 0}};
    check({{type, arrange({results, length}, style), values}, {1}, draw_q(random, length > 1024 ? 70 : 3)}, device());
  }
}

VEXACT_PARTED_SUITE(LongQuantiles, type_names());

/// They are sieved on the CPU, and shared by blocks on a GPU.
TEST_P(LongQuantiles, OfManyOrFewDifferentValues) {
  const Type type = scheduled_types[part()];
  Random random(part());
  const std::int64_t length = detail::cpu::tuning::longest_copied + 4003;
  Values values = draw(random, Distribution::gaussian, type, length);
  check({{type, arrange({length}, {.offset = 1}), values}, {0}}, device());
  std::sort(values.data(), values.data() + values.size());
  check({{type, arrange({length}), values}, {0}, draw_q(random, 70)}, device());

  // One column has a NaN and the other two values, whose median falls between them.
  values = draw(random, Distribution::whole_range, type, 2 * length + 2);
  for (std::size_t i = 1; i < values.size(); i += 2) values[i] = values[i % 4 == 1 ? 0 : 2];
  if (detail::is_float(type)) values[1000] = nan;
  Case columns{{type, arrange({length + 1, 2}), values}, {0}, {0, 0.5, 0.999, 1}};
  check(columns, device());
  if (type != Type::f32) return;
  columns.skip_nan = true;
  for (Value& each : values) each = one_in(random, 100) ? 1 : 0;
  columns.mask.emplace(Type::u8, columns.x.arrangement, values);
  check(columns, device());
}

VEXACT_SUITE(Quantiles, both_devices);

TEST_P(Quantiles, EdgeValues) {
  const auto of = [&](const Values& values, double q, Type type = Type::f64, bool skip_nan = false) {
    const Graph x = place(type, values, device());
    return detail::quantiles_of_all(x, {"quantile", {&q, 1}}, Type::f64, {.skip_nan = skip_nan}).front();
  };
  const auto is = [](const Scalar& found, Value expected) { return same(found, scalar_of(Type::f64, expected)); };
  EXPECT_TRUE(same(of({-1.5e308, 1.7e308}, 0.25), interpolated(-1.5e308, 1.7e308, 0.25, Type::f64)));
  EXPECT_TRUE(is(of({1.7e308, 1.7e308}, 0.5), 1.7e308));
  EXPECT_TRUE(is(of({}, 0.5), nan));
  EXPECT_TRUE(is(of({1, -nan, 2}, 0), nan));
  EXPECT_TRUE(is(of({1, -nan, 2}, 0.5, Type::f64, true), 1.5));
  EXPECT_TRUE(is(of({nan}, 0.5, Type::f64, true), nan));
  EXPECT_TRUE(is(of({-inf, inf}, 0.5), nan));
  EXPECT_TRUE(is(of({-inf, inf}, 1), inf));
  EXPECT_TRUE(is(of({inf, inf}, 0.5), inf));
  EXPECT_TRUE(is(of({-inf, 3}, 0.99), -inf));
  EXPECT_TRUE(is(of({1, 3, inf}, 0.5), 3));
  EXPECT_TRUE(is(of({-0.0L}, 0.5), 0));
  EXPECT_TRUE(is(of({-2, 2}, 0.5), 0));
  EXPECT_TRUE(is(of({-0x1p-1074L, 0}, 0.5), -0.0L));
  EXPECT_TRUE(is(of({0x1p-1074L, 0x2p-1074L}, 0.5), 0x2p-1074L));
  EXPECT_TRUE(is(of({-0x1p63L, 0x1p63L - 1}, 0.5, Type::i64), -0.5));
  EXPECT_TRUE(is(of({0x1p53L + 1, 0x1p53L + 2}, 0.5, Type::i64), 0x1p53L + 2));
  EXPECT_TRUE(is(of({0x1p63L - 1, 0x1p63L - 1, 0}, 1, Type::i64), 0x1p63L));
}

/// Between two floats a few steps apart, a simple fraction is often a midpoint, and its neighbours a hair to the side.
TEST_P(Quantiles, OnAndBesideMidpoints) {
  Random random(0);
  Q q;
  for (const double simple : {0.125, 0.25, 0.5, 0.75}) {
    q.insert(q.end(), {simple, std::nextafter(simple, 0.0), std::nextafter(simple, 1.0)});
  }
  for (const Type type : {Type::f32, Type::f64}) {
    Values values = draw(random, Distribution::whole_range, type, 400);
    for (std::size_t i = 0; i < 300; i += 2) {
      const Value last_place = std::ldexp(values[i], 1 - precision_of(type));
      values[i + 1] = cast_to(type, i < 200 ? values[i] - last_place * between(random, 1, 8) : values[i] / -3);
    }
    check({{type, arrange({200, 2}), values}, {1}, q}, device());
  }
}

TEST_P(Quantiles, MoreThan2To32Elements) {
  // Every row is 0 to 4095, so the element of rank r is r / rows.
  Values row(4096);
  std::iota(row.begin(), row.end(), 0);
  const Graph stored = place(Type::f32, row, device());
  const std::int64_t rows = (1 << 20) + 2;
  const Graph x = Graph::shaped(stored.plain()->data, Type::f32, device(), std::array<Axis, 2>{{{rows, 0}, {4096, 1}}});
  const std::vector<Scalar> found = detail::quantiles_of_all(x, {"quantiles", Q{0.5, 1}, true}, {}, {});
  EXPECT_EQ(found[0].as<float>(), 2047.5F);
  EXPECT_EQ(found[1].as<float>(), 4095);
}

TEST_P(Quantiles, TheTypedInterface) {
  const std::vector<float> host{4, 1, 3, 2, 8, 7, 6, 50};
  const Tensor<float> m(view(host.data(), {2, 4}), device());
  static_assert(std::is_same_v<decltype(median(m)), float>);
  static_assert(std::is_same_v<decltype(quantile(cast<int>(m), 0.5, axes(0))), Expression<double>>);
  EXPECT_EQ(median(m), 5);
  EXPECT_EQ(median<double>(m, where(m < 5)), 2.5);
  EXPECT_EQ(quantile(m, 1), 50);
  EXPECT_EQ(quantile(m, 1, where(m < 50)), 8);
  EXPECT_EQ(quantiles(m, {1, 0, 0.5}), (std::vector<float>{50, 1, 5}));
  EXPECT_EQ(quantiles(m, {0}, where(m > 1)), std::vector<float>{2});
  EXPECT_TRUE(quantiles(m, {}).empty());
  const Tensor ends(quantiles(m, {1, 0}, axes(1).keep()));
  EXPECT_EQ(ends.shape(), (vexact::Shape{2, 2, 1}));
  EXPECT_EQ(ends.to_host(), (std::vector<float>{4, 50, 1, 6}));
  EXPECT_EQ(median(abs(m - median(m, all_axes()))), 2.5);
  EXPECT_EQ(m.to_host(), host);

  Tensor<float> centred = m;
  vexact::assign(centred, centred - median(centred, axes(1).keep()));
  EXPECT_EQ(centred.to_host(), (std::vector<float>{1.5, -1.5, 0.5, -0.5, 0.5, -0.5, -1.5, 42.5}));
}

TEST(QuantileErrors, AreNamed) {
  const std::vector<float> x{1, 2};
  const std::vector<std::uint8_t> three(3);
  EXPECT_TRUE(throws<ValueError>("quantile: q is 1.5, and must be from 0 to 1", [&] { quantile(x, 1.5); }));
  EXPECT_TRUE(throws<ValueError>("quantile: q is -1e-300,", [&] { quantile(x, -1e-300, axes(0)); }));
  EXPECT_TRUE(throws<ValueError>("quantiles: q[1] is NaN", [&] { quantiles(x, {0, std::nan("")}); }));
  EXPECT_TRUE(throws<ValueError>("median: axis 1", [&] { median(x, axes(1)); }));
  EXPECT_TRUE(throws<ValueError>("median: ", [&] { median(x, where(three)); }));
  EXPECT_TRUE(throws<ValueError>("median: threads", [&] { median(x, {.threads = -1}); }));
  EXPECT_TRUE(throws<ValueError>("median: the expression has no shape", [&] { median(iota()); }));
}

TEST(QuantilesOnTheCpu, SurviveASampleOfOutliers) {
  namespace cpu = detail::cpu;
  const std::int64_t length = cpu::tuning::longest_copied + 1;
  const std::int64_t samples = cpu::tuning::sample_size(length, 1);
  Random random(0);
  for (const Value sign : {-1, 1}) {
    Values values = draw(random, Distribution::uniform, Type::f32, length);
    for (std::int64_t i = 0; i < samples; ++i) values[cpu::sampled_place(i, samples, length)] = sign * (1000 + i);
    check({{Type::f32, arrange({length}), values}, {0}}, Device::cpu());
  }
}

/// Results that have a NaN are not read to their ends, which must not touch their neighbours.
TEST(QuantilesOnTheCpu, SomeResultsAreFullOfNans) {
  Random random(1);
  const std::int64_t sieved = detail::cpu::tuning::longest_copied + 1;
  for (const Shape& shape : {Shape{90, 70}, Shape{7, 5000}, Shape{3, sieved}, Shape{sieved, 3}}) {
    Values values = draw(random, Distribution::gaussian, Type::f32, count_of(shape));
    const std::int64_t axis = shape[0] == sieved ? 0 : 1;
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      if ((axis == 0 ? i : i / shape[1]) % 3 != 1 && one_in(random, 30)) values[i] = nan;
    }
    check({{Type::f32, arrange(shape), values}, {axis}, {0.25, 0.5}}, Device::cpu());
    check({{Type::f32, arrange(shape), values}, {0, 1}}, Device::cpu());
  }
}

TEST(QuantilesOnTheCpu, SortWhenThePivotsAreBad) {
  std::vector<std::int64_t> keys(1000);
  std::iota(keys.rbegin(), keys.rend(), 0);
  std::vector<std::int64_t> spare(keys.size());
  const Places ranks{0, 499, 500, 999};
  Places found(ranks.size());
  detail::cpu::select(keys, spare.data(), ranks, found.data(), 1);
  EXPECT_EQ(found, ranks);
}

}  // namespace
}  // namespace vexact::test
