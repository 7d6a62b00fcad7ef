// Running sums and windows, against MPFR.

#include "vexact/running.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/settle.hpp"
#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/midpoints.hpp"
#include "support/random_question.hpp"
#include "support/real.hpp"

namespace vexact::test {
namespace {

using detail::Reduction;
using Longs = std::vector<std::int64_t>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

const std::int64_t rounds = soaked(1);

/// The running sums of a question's operand along its axis, in C order; nothing if an integer does not fit.
std::optional<std::vector<Scalar>> expected_prefixes(const Question& question) {
  const Shape shape = question.shape();
  const std::vector<bool> reduced = question.reduced();
  const Values x = question.operands[0].elements(shape, reduced);
  const Values present = question.where ? question.where->elements(shape, reduced) : Values(x.size(), 1);
  const Places places = arrange(shape).places(shape, reduced);
  const std::size_t length = question.axes ? shape[std::ranges::find(reduced, true) - reduced.begin()] : x.size();
  const Type type = question.type_of(Reduction::sum);
  std::vector<Scalar> prefixes(x.size());
  Real total(0, 2240);
  Real term(0, 64);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (i % length == 0) total.set(0);
    term.set(present[i] == 0 || (question.options.skip_nan && std::isnan(x[i])) ? 0 : x[i]);
    mpfr_add(total, total, term, MPFR_RNDN);
    if (!is_float(type) && (type == Type::u64 ? mpfr_fits_ulong_p : mpfr_fits_slong_p)(total, MPFR_RNDN) == 0)
      return {};
    prefixes[places[i] - places[0]] =
        is_float(type) ? total.rounded(type) : scalar_of(type, mpfr_get_ld(total, MPFR_RNDN));
  }
  return prefixes;
}

/// With each instruction set, if on the CPU.
testing::AssertionResult runs(const Question& question, Device device) {
  const std::optional<std::vector<Scalar>> expected = expected_prefixes(question);
  detail::Selection along{question.axes};
  if (question.where) along.where = question.where->on(device);
  const Graph sums = detail::cumsum(question.operands[0].on(device), along, question.as, question.options.skip_nan);
  const Shape shape = question.axes ? question.shape() : Shape{count_of(question.shape())};
  testing::AssertionResult all = testing::AssertionSuccess();
  with_each_target(device, [&](const std::string& place) {
    const Guarded output(question.type_of(Reduction::sum), arrange(shape, question.style), device);
    const auto run = [&] { assign(output.graph(), sums, {.threads = question.options.threads}); };
    if (expected) run();
    const testing::AssertionResult one =
        expected ? output.holds(*expected) : throws<OverflowError>("does not fit", run);
    if (!one)
      all = testing::AssertionFailure() << "cumsum as " << question << ", on " << place << ": " << one.message();
  });
  return all;
}

/// The data of each series in turn is replaced by what `make` gives.
void fill_series(Question& question, const std::function<std::array<Values, 2>()>& make) {
  const Shape shape = question.shape();
  std::vector<Places> places;
  places.reserve(question.operands.size());
  for (const Shaped& each : question.operands) places.push_back(each.arrangement.places(shape, question.reduced()));
  for (std::size_t first = 0; first < places[0].size();) {
    const std::array<Values, 2> series = make();
    for (std::size_t side = 0; side < places.size(); ++side) {
      for (std::size_t i = 0; i < series[0].size(); ++i)
        question.operands[side].cells[places[side][first + i]] = series[side][i];
    }
    first += series[0].size();
  }
}

/// A sum on or beside a midpoint, and then pairs that cancel: so is every second prefix, across any edge of a tile.
Values beside_midpoints(Random& random, Type type, Type result, std::int64_t length) {
  Column x{type, draw(random, Distribution::gaussian, type, std::min<std::int64_t>(length, between(random, 3, 40)))};
  steer_to_midpoint(random, Reduction::sum, result, 0, x, x);
  const Distribution spread = one_of(random, {Distribution::gaussian, Distribution::whole_range});
  for (const Value each : draw(random, spread, type, length / 2)) {
    x.values.insert(x.values.end(), {each, cast_to(type, -each)});
  }
  x.values.resize(length);
  return x.values;
}

/// Each takes another schedule on one device or the other. The axis is the second.
struct Layout {
  const char* name;
  Shape shape;
  Style style = {};
};

const std::vector<Layout> layouts{{"one_long_row", {1, 70001, 1}, {.offset = 1}},
                                  {"rows", {3, 5003, 1}},
                                  {"short_rows", {300, 21, 1}},
                                  {"tiny_rows", {500, 4, 1}},
                                  {"few_columns", {2, 2300, 3}},
                                  {"columns", {1, 150, 70}, {.halo = 1}}};

VEXACT_PARTED_SUITE(Prefixes, names_of(layouts));

TEST_P(Prefixes, OnMidpointsAndOfAnyData) {
  const auto& [name, shape, style] = layouts[part()];
  for (const Type type : {Type::f32, Type::f64}) {
    for (std::int64_t round = 0; round < 3 * rounds; ++round) {
      Random random(round);
      Question question{{Reduction::sum}, {Shaped(type, arrange(shape, style))}, Places{1}};
      question.style = style;
      question.options.threads = 1 + static_cast<int>(round % 3);
      fill_series(question, [&] {
        return std::array{round % 3 == 0   ? beside_midpoints(random, type, type, shape[1])
                          : round % 3 == 1 ? draw(random, type, shape[1])
                                           : draw(random, Distribution::cancelling, type, shape[1]),
                          Values()};
      });
      ASSERT_TRUE(runs(question, device()));
    }
  }
}

/// Any types, layouts and options, along one axis.
Question draw_along_one_axis(Random& random, std::int64_t most) {
  Question question = draw_question(random, most);
  while (question.shape().empty()) question = draw_question(random, most);
  const Shape shape = question.shape();
  question.groups.reset();
  question.axes = Places{one_in(random, 3) ? -1 : std::ranges::max_element(shape) - shape.begin()};
  question.style = one_in(random, 2) ? draw_style(random, shape.size(), true) : Style();
  return question;
}

Dealing windows(std::int64_t width) { return {detail::Grouping::Form::window, Shaped(Type::i64, arrange({0})), width}; }

VEXACT_PARTED_SUITE(RandomRunning, numbered(8));

/// A GPU compiles kernels for each question, so it gets few, and each with several sets of data.
TEST_P(RandomRunning, PrefixesAndWindows) {
  Random random(part());
  for (std::int64_t round = 0; round < (device().is_cuda() ? 2 : 12) * rounds; ++round) {
    Question question = draw_along_one_axis(random, 700);
    const std::vector<bool> reduced = question.reduced();
    const std::int64_t length = question.shape()[std::ranges::find(reduced, true) - reduced.begin()];
    for (int again = 0; again < (device().is_cuda() ? 6 : 1); ++again) {
      question.groups.reset();
      fill(random, Mix::anything, question);
      Question sums = question;
      sums.reductions = {Reduction::sum};
      sums.operands.erase(sums.operands.begin() + 1, sums.operands.end());
      if (round % 4 == 1) {
        sums.axes.reset();
        sums.style = {};
      }
      if (sums.shape() == question.shape()) {
        ASSERT_TRUE(runs(sums, device()));
      }
      question.groups = windows(1 + draw_length(random, length + 1));
      ASSERT_TRUE(answers(question, device()));
    }
  }
}

struct Kind {
  const char* name;
  Reductions reductions;
};

const std::vector<Kind> kinds{{"mean", {Reduction::sum, Reduction::mean}},
                              {"stats", all_of_stats()},
                              {"min", {Reduction::min}},
                              {"argmax", {Reduction::argmax}},
                              {"dot", {Reduction::dot}},
                              {"pairs", {Reduction::weighted_mean, Reduction::covariance, Reduction::correlation}}};

VEXACT_PARTED_SUITE(Windows, names_of(kinds));

/// Data that repeats with the window's width has the same result in every window, so all of them are in doubt.
TEST_P(Windows, AllOnAMidpoint) {
  Random random(part());
  const Reductions& reductions = kinds[part()].reductions;
  for (const Type type : {Type::f32, Type::f64}) {
    for (const Reduction aim : reductions) {
      for (std::int64_t round = 0; round < 2 * rounds && traits_of(aim).is_rounded(); ++round) {
        const std::int64_t width = round % 2 == 0 ? between(random, 2, 64) : between(random, 65, 300);
        const Shape shape{width + 70, 2};
        Question question{reductions, std::vector(traits_of(aim).operands, Shaped(type, arrange(shape))), Places{0}};
        fill_series(question, [&] {
          Column x{type, draw(random, Distribution::gaussian, type, width)};
          Column y{type, draw(random, Distribution::gaussian, type, width)};
          steer_to_midpoint(random, aim, type, 0, x, y);
          for (std::int64_t i = width; i < shape[0]; ++i) {
            x.values.push_back(x.values[i - width]);
            y.values.push_back(y.values[i - width]);
          }
          return std::array{x.values, y.values};
        });
        question.groups = windows(width);
        ASSERT_TRUE(answers(question, device()));
      }
    }
  }
}

/// Stretches of every distribution, one after another. MPFR would take too long, so some of the windows are held
/// against reductions of their own elements.
TEST_P(Windows, OfEveryWidthAlongALongSeries) {
  constexpr std::int64_t length = 70000;
  Random random(part());
  const Reductions& reductions = kinds[part()].reductions;
  // A correlation over all of f64's range takes a GPU's thread milliseconds.
  const Type range = reductions.back() == Reduction::correlation ? Type::f32 : Type::f64;
  std::vector<Graph> operands;
  for (int side = 0; side < traits_of(reductions[0]).operands; ++side) {
    Values values = draw(random, Distribution::gaussian, Type::f64, length);
    for (std::int64_t kind = 0; kind < distribution_count; ++kind) {
      std::ranges::copy(draw(random, static_cast<Distribution>(kind), range, 400), values.end() - 700 * (kind + 1));
    }
    // Only the exact pass gets anything from a window that holds both.
    values[20000] = 1e40;
    values[20001] = side == 0 ? -1e40 : 1e40;
    operands.push_back(place(Type::f64, cast_to(Type::f64, values), device()));
  }
  for (const std::int64_t width : {1, 7, 64, 65, 200, 1090, 17001, 60000, 70000}) {
    std::vector<Graph> lazy;
    for (const Reduction each : reductions) {
      lazy.push_back(Graph::reduce(each, operands, {.groups = detail::windows_of(width)}, {}, {}));
    }
    const std::vector<Graph> found = detail::evaluate(lazy);
    const std::int64_t step = 1 + (width / 4 & ~1);
    const Axis some{(length - width) / step + 1, step};
    const auto strided = [&](const Graph& array, const std::vector<Axis>& axes) {
      return Graph::shaped(array.plain()->data, array.type(), device(), axes);
    };
    std::vector<Graph> rows = operands;
    for (Graph& each : rows) each = strided(each, {some, {width, 1}});
    for (std::size_t i = 0; i < reductions.size(); ++i) {
      lazy[i] = along(reductions[i], rows, {1});
    }
    const std::vector<Graph> alone = detail::evaluate(lazy);
    for (std::size_t i = 0; i < reductions.size(); ++i) {
      const Graph firsts =
          test::step(detail::Op::multiply, {Graph::iota(some.size), Graph::constant(Scalar::of(step))});
      const Graph expected = gives_index(reductions[i]) ? test::step(detail::Op::add, {alone[i], firsts}) : alone[i];
      EXPECT_EQ(detail::compare(strided(found[i], {some}), expected, {.bitwise = true}).mismatches, 0)
          << name_of(reductions[i]) << " of windows of " << width;
    }
  }
}

VEXACT_SUITE(Spreads, both_devices);

/// Each column lies at another distance from zero: some are centred, and some just too wide for that to be exact.
TEST_P(Spreads, OfDataFarFromZero) {
  Random random(0);
  for (const Type type : {Type::f64, Type::i64}) {
    const Shape shape{700, 6};
    Question question{{Reduction::variance, Reduction::stdev}, {Shaped(type, arrange(shape))}, Places{0}};
    const std::array<std::pair<Value, Value>, 6> ranges{
        {{1.7e18, 1e5}, {-1.7e18, 1e5}, {1e15, 0.99e15}, {1e15, 3e15}, {-1e15, -3e15}, {-9e18, 18e18}}};
    std::size_t column = 0;
    fill_series(question, [&] {
      const auto [first, range] = ranges[column++];
      Values values(shape[0]);
      for (Value& value : values) value = cast_to(type, first + range * between(random, 0, 1 << 30) / 1073741827);
      values[300] = is_float(type) ? NAN : values[300];
      return std::array{values, Values()};
    });
    question.groups = windows(5);
    EXPECT_TRUE(answers(question, device()));
  }
}

template <class T>
testing::AssertionResult is(const Expression<T>& results, const std::vector<T>& expected) {
  const std::vector<T> found = Tensor<T>(results).to_host();
  if (found.size() == expected.size() && compare(found, expected, {.bitwise = true}).equal()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it is " << testing::PrintToString(found);
}

VEXACT_SUITE(RunningEdges, both_devices);

TEST_P(RunningEdges, TiesOverflowAndSpecials) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr double most = std::numeric_limits<double>::max();
  const Vector<float> ties(Floats{0x1p24F, 1, 1, 1, -0x1p24F}, device());
  EXPECT_TRUE(is(cumsum(ties), {0x1p24F, 0x1p24F, 0x1p24F + 2, 0x1p24F + 4, 3}));
  const Vector<double> huge(Doubles{-0.0, most, most, 0x1p-1074, -most, -most}, device());
  EXPECT_TRUE(is(cumsum(huge), {0, most, infinity, infinity, most, 0x1p-1074}));
  EXPECT_TRUE(is(sum(huge, window(2)), {most, infinity, most, -most, -infinity}));
  const Vector<float> odd(Floats{1, infinity, 2, -infinity, 3}, device());
  EXPECT_TRUE(is(cumsum(odd), {1, infinity, infinity, NAN, NAN}));
  const Vector<float> holes(Floats{NAN, 1, NAN, 2}, device());
  EXPECT_TRUE(is(cumsum(holes, axes(0), {.skip_nan = true}), {0, 1, 1, 3}));
}

TEST_P(RunningEdges, SpecialsAnywhereInALongRow) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const std::size_t first : {0, 5, 1023, 1024, 1040, 2990}) {
    for (const double later : {1.0, infinity, -infinity, double{NAN}}) {
      for (const std::size_t gap : {1, 1500}) {
        Doubles x(3000, 1);
        x[first] = infinity;
        x[std::min(first + gap, x.size() - 1)] = later;
        Doubles expected(x.size());
        std::partial_sum(x.begin(), x.end(), expected.begin());
        std::ranges::replace_if(expected, [](double each) { return std::isnan(each); }, NAN);
        EXPECT_TRUE(is(cumsum(Vector<double>(x, device())), expected)) << first << ", " << later << ", " << gap;
      }
    }
  }
}

TEST_P(RunningEdges, TroubleLeavesWithTheWindow) {
  const Vector<double> spike(Doubles{3e12, 0.1, 0.2, 0.4, 0.4, 0.4}, device());
  const Doubles found = Tensor(variance(spike, window(3), {.ddof = 1})).to_host();
  EXPECT_EQ(found[1], variance(Doubles{0.1, 0.2, 0.4}, {.ddof = 1}));
  EXPECT_EQ(found[3], 0);
  const Vector<double> holes(Doubles{1, NAN, 2, 3, INFINITY, 5, 4}, device());
  EXPECT_TRUE(is(sum(holes, window(2)), {NAN, NAN, 5, INFINITY, INFINITY, 9}));
  EXPECT_TRUE(is(argmax(holes, window(2)), {1, 1, 3, 4, 4, 5}));
  EXPECT_TRUE(is(sum(holes, window(8)), {}));
}

TEST_P(RunningEdges, IntegersThatSumToZeroAreNotConstant) {
  const Vector<std::int64_t> x(Longs{1, -1, 1, 1}, device());
  EXPECT_TRUE(is(cast<float>(correlation<BFloat16>(x, x, window(2))), {1, 1, NAN}));
}

TEST_P(RunningEdges, InPlaceAndInsideExpressions) {
  Vector<float> x(Floats{1, 2, 3, 4}, device());
  assign(x, cumsum(x));
  EXPECT_EQ(x.to_host(), (Floats{1, 3, 6, 10}));
  EXPECT_TRUE(is(sum(cumsum(x), window(3)) - sum(x, window(3)), {5, 15}));
}

TEST_P(RunningEdges, WhatIsRefused) {
  const Vector<std::int64_t> x(Longs{std::numeric_limits<std::int64_t>::max(), 1, -5}, device());
  EXPECT_TRUE(throws<OverflowError>("does not fit i64", [&] { const Tensor found(cumsum(x)); }));
  EXPECT_TRUE(throws<OverflowError>("does not fit i64", [&] { const Tensor found(sum(x, window(2))); }));
  EXPECT_TRUE(throws<ValueError>("mean: the window is 0", [&] { mean(x, window(0)); }));
  EXPECT_TRUE(throws<ValueError>("max: the window is -2", [&] { max(x, window(-2)); }));
  EXPECT_TRUE(throws<ValueError>("cumsum: axis 1", [&] { cumsum(x, axes(1)); }));
  EXPECT_TRUE(throws<ValueError>("cumsum: it runs along one axis, not 0", [&] { cumsum(x, axes(Shape{})); }));
}

/// A tie, and specks that break it either way from each level below. Boulders that come and go set the levels' places.
TEST(RunningOnTheCpu, TiesAreBrokenFromEveryLevel) {
  Random random(1);
  for (const auto& [type, result] : {std::pair{Type::f32, Type::f32},
                                     {Type::f32, Type::bf16},
                                     {Type::f32, Type::f64},
                                     {Type::f64, Type::f64},
                                     {Type::f64, Type::f32}}) {
    const int range = type == Type::f32 ? 126 : 1022;
    const int bits = detail::format_of(result).fraction_bits + 1;
    for (std::int64_t round = 0; round < 12 * rounds; ++round) {
      const auto power = [&](std::int64_t least, std::int64_t most) {
        return std::ldexp(Value(one_of(random, {-1, 1})), static_cast<int>(between(random, least, most)));
      };
      const std::int64_t reach = one_of(random, {60, 100, range});
      Values values{one_of(random, {-1.0L, 1.0L}), std::ldexp(1.0L, -bits)};
      while (values.size() < 2100) {
        const Value boulder = power(-reach, round % 2 == 0 ? reach : 0);
        const Value speck = power(-reach, -bits);
        values.insert(values.end(), {boulder, speck, -boulder, -speck});
        if (one_in(random, 700)) values.push_back(speck);
      }
      const Shaped x(type, arrange({std::ssize(values)}), values);
      ASSERT_TRUE(runs({.reductions = {Reduction::sum}, .operands = {x}, .as = result}, Device::cpu()));
    }
  }
}

// The first term moves the cuts between the levels to every place.
TEST(RunningOnTheCpu, ANarrowTieWithATailAtEveryCut) {
  for (const Value speck : {-0x1p-400L, 0.0L, 0x1p-400L}) {
    for (int gap = 0; gap < 41; ++gap) {
      Values values{std::ldexp(1.0L, 100 + gap), -std::ldexp(1.0L, 100 + gap), 1, 0x1p-24L, speck};
      for (const int exponent : {-53, -54, -55, -90, -130})
        values.insert(values.end(), {std::ldexp(3.0L, exponent), std::ldexp(-3.0L, exponent)});
      values.resize(600);
      const Shaped x(Type::f64, arrange({std::ssize(values)}), values);
      ASSERT_TRUE(runs({.reductions = {Reduction::sum}, .operands = {x}, .as = Type::f32}, Device::cpu()));
    }
  }
}

TEST(RunningOnTheCpu, ColumnsOfIntegersOnBothSidesOfOverflowing) {
  for (const auto& [type, end] : {std::pair{Type::i64, 0x1p63L - 1}, {Type::i64, -0x1p63L}, {Type::u64, 0x1p64L - 1}}) {
    for (const Value excess : {0, 1}) {
      const Value sign = end < 0 ? -1 : 1;
      Values values(2L * 90 * 20, sign);
      values[(90 + 3) * 20 + 17] = end - sign * (89 - excess);
      EXPECT_TRUE(runs({{Reduction::sum}, {Shaped(type, arrange({2, 90, 20}), values)}, Places{1}}, Device::cpu()));
    }
  }
}

/// Constant runs, NaNs, ties and times are common, and must not be left to the exact pass.
TEST(RunningOnTheCpu, OrdinaryTroubleTakesOnePass) {
  Random random(0);
  const Values drawn = draw(random, Distribution::gaussian, Type::f64, 3000);
  Doubles x(drawn.begin(), drawn.end());
  std::fill_n(x.begin() + 500, 1000, 0.1);
  x[2000] = NAN;
  x[2500] = INFINITY;
  const Doubles y(x.rbegin(), x.rend());
  const std::int64_t before = detail::pass_counts().exact;
  for (const int width : {4, 100}) {
    for (const auto& each : {mean(x, window(width)), variance(x, window(width)), covariance(x, y, window(width)),
                             correlation(x, y, window(width))}) {
      Doubles results(x.size() - width + 1);
      assign(results, each, {.threads = 1});
    }
  }
  Doubles results(4981);
  const Vector<double> times(1.7e9 + sqrt(cast<double>(iota(5000))));
  assign(results, variance(times, window(20)), {.threads = 1});
  EXPECT_EQ(detail::pass_counts().exact, before);
}

/// On the CPU it takes 4 GiB and a minute, and so only runs with more than one round.
TEST_P(RunningEdges, MoreThanTwoToThe31) {
  if (!device().is_cuda() && rounds == 1) GTEST_SKIP() << "set VEXACT_SOAK_SCALE";
  constexpr std::int64_t length = (std::int64_t{1} << 31) + 1000;
  const Graph places = Graph::iota(length);
  const auto number = [](auto value) { return Graph::constant(Scalar::of(value)); };
  const Graph late = step(detail::Op::greater_equal, {places, number(length - 200)});
  const auto total = [&](const Graph& results) {
    const Graph array = detail::tensor_of(results, results.type(), device());
    return detail::reduce(Reduction::sum, std::span(&array, 1), Type::f64, {}).as<double>();
  };
  const Graph one = place(Type::boolean, {1}, device()).as_scalar();
  const Graph x = step(detail::Op::logical_and, {late, one});
  EXPECT_EQ(total(detail::cumsum(x.cast(Type::f32), {}, Type::f16, false)), 200 * 201 / 2);
  const Graph sums =
      Graph::reduce(Reduction::sum, std::span(&x, 1), {.groups = detail::windows_of(100)}, Type::f16, {});
  EXPECT_EQ(total(sums), 100 * 101 / 2 + 100 * 100);
}

}  // namespace
}  // namespace vexact::test
