// Results that are folded side by side, against the same results taken one at a time.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/settle.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "vexact/error.hpp"

namespace vexact::test {
namespace {

using detail::Axis;
using detail::i64;
using detail::Reduction;
using enum Reduction;

std::vector<Place> cpu_targets() {
  std::vector<Place> places = every_place();
  std::erase_if(places, [](const Place& place) { return place.highway_target == 0; });
  return places;
}

/// A row of values for each result, which lie in memory as rows or as columns, with a gap after each.
class Matrix {
 public:
  Matrix(Type type, const std::vector<Values>& rows, bool as_columns, i64 gap = 0)
      : results_{std::ssize(rows), as_columns ? 1 : std::ssize(rows[0]) + gap},
        elements_{std::ssize(rows[0]), as_columns ? std::ssize(rows) + gap : 1},
        memory_(place(type, spread(rows), Device::cpu())) {}

  [[nodiscard]] i64 results() const { return results_.size; }
  [[nodiscard]] Graph whole() const { return view(0, std::array{results_, elements_}); }
  [[nodiscard]] Graph row(i64 result) const { return view(result * results_.stride, std::array{elements_}); }

 private:
  [[nodiscard]] Values spread(const std::vector<Values>& rows) const {
    Values all((results_.size - 1) * results_.stride + (elements_.size - 1) * elements_.stride + 1, 1);
    for (i64 i = 0; i < results_.size; ++i) {
      for (i64 j = 0; j < elements_.size; ++j) all[i * results_.stride + j * elements_.stride] = rows[i][j];
    }
    return all;
  }

  [[nodiscard]] Graph view(i64 offset, std::span<const Axis> axes) const {
    return Graph::shaped(static_cast<std::byte*>(memory_.plain()->data) + offset * size_of(memory_.type()),
                         memory_.type(), Device::cpu(), axes);
  }

  Axis results_;
  Axis elements_;
  Graph memory_;
};

struct Case {
  Reduction reduction;
  const Matrix& x;
  const Matrix& y;
  const Matrix* where = nullptr;
  Options options = {.threads = 1};
  std::optional<Type> as = std::nullopt;

  [[nodiscard]] std::vector<Scalar> together() const {
    const std::array operands{x.whole(), y.whole()};
    const Graph lazy = Graph::reduce(
        reduction, std::span(operands).first(reduction == dot ? 2 : 1),
        {.axes = detail::Shape{1}, .where = where != nullptr ? std::optional(where->whole()) : std::nullopt}, as,
        options);
    std::vector<detail::u64> memory(x.results());
    detail::assign(std::array{Graph::dense(memory.data(), lazy.type(), Device::cpu(), lazy.shape())}, std::array{lazy},
                   {.threads = options.threads});
    std::vector results(x.results(), Scalar{lazy.type()});
    const int width = size_of(lazy.type());
    for (i64 i = 0; i < x.results(); ++i)
      std::memcpy(&results[i].bits, reinterpret_cast<char*>(memory.data()) + i * width, width);
    return results;
  }

  /// Nothing if it is an error.
  [[nodiscard]] std::optional<Scalar> alone(i64 result) const {
    const std::array operands{x.row(result), y.row(result)};
    const std::optional<Graph> condition = where != nullptr ? std::optional(where->row(result)) : std::nullopt;
    try {
      return detail::reduce(reduction, std::span(operands).first(reduction == dot ? 2 : 1), as, options,
                            condition ? &*condition : nullptr);
    } catch (const std::exception&) {
      return std::nullopt;
    }
  }

  /// How many results went to the exact pass on this thread.
  i64 check() const {  // NOLINT(modernize-use-nodiscard)
    std::vector<std::optional<Scalar>> expected(x.results());
    for (i64 i = 0; i < x.results(); ++i) expected[i] = alone(i);
    const bool has_error = std::ranges::any_of(expected, [](const auto& each) { return !each; });
    if (has_error && !is_float(x.whole().type())) return 0;
    const i64 before = detail::pass_counts().exact;
    const std::vector<Scalar> actual = together();
    for (i64 i = 0; i < x.results(); ++i) {
      const testing::AssertionResult agrees = same(actual[i], expected[i].value_or(actual[i]));
      EXPECT_TRUE(agrees) << name_of(reduction) << " of " << name_of(x.whole().type()) << ", result " << i;
      if (!agrees) break;
    }
    return detail::pass_counts().exact - before;
  }
};

std::vector<Values> rows_of(i64 results, const auto& make) {
  std::vector<Values> rows(results);
  std::ranges::generate(rows, make);
  return rows;
}

VEXACT_SUITE(Lanes, cpu_targets);

TEST_P(Lanes, GiveWhatEachResultGivesAlone) {
  for (i64 seed = 0; seed < soaked(150); ++seed) {
    Random random(seed + GetParam().highway_target);
    const i64 length = 1 + draw_length(random, 9000);
    const i64 results = 2 + draw_length(random, std::min<i64>(1500, (seed % 16 == 0 ? 300'000 : 20'000) / length));
    const Type type = seed % 3 == 0 ? draw_type(random) : (seed % 3 == 1 ? Type::f32 : Type::f64);
    const bool as_columns = between(random, 0, 1) == 0;
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << results << " of " << length << ", columns "
                                    << as_columns);
    const auto any_row = [&] { return draw(random, type, length); };
    const Matrix x(type, rows_of(results, any_row), as_columns, between(random, 0, 1) * 3);
    const Matrix y(type, rows_of(results, any_row), as_columns != (between(random, 0, 3) == 0));
    const Matrix where(Type::boolean, rows_of(results, [&] { return draw(random, Type::boolean, length); }),
                       as_columns);
    const Options options{between(random, 0, 2), between(random, 0, 2) == 0, nullptr,
                          static_cast<int>(between(random, 1, 3))};
    const Matrix* const condition = between(random, 0, 2) == 0 ? &where : nullptr;
    const auto as = seed % 5 == 0 ? std::optional(static_cast<Type>(between(random, 9, 12))) : std::nullopt;
    for (const Reduction reduction : {sum, mean, norm, variance, stdev, min, max, argmin, argmax, dot, count}) {
      const bool rounds = detail::work_for(reduction) != detail::Work::extremes && reduction != count;
      Case{reduction, x, y, condition, options, rounds ? as : std::nullopt}.check();
    }
  }
}

/// Each schedule: short rows, rows, narrow columns and wide ones of more than one block.
void for_each_schedule(const auto& body) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const auto& [results, length, as_columns] :
         {std::tuple(300, 2, false), {40, 50, false}, {3, 1000, true}, {140, 600, true}}) {
      SCOPED_TRACE(testing::Message() << name_of(type) << ": " << results << " of " << length);
      body(type, results, length, as_columns);
    }
  }
}

TEST_P(Lanes, TiesAndCancellationNeedNoExactPass) {
  Random random(1);
  for_each_schedule([&](Type type, i64 results, i64 length, bool as_columns) {
    const Value ulp = type == Type::f32 ? 0x1p-23L : 0x1p-52L;
    const Matrix x(type,
                   rows_of(results,
                           [&] {
                             Values row(length);
                             for (i64 i = 0; i < length; ++i)
                               row[i] = i % 2 == 0 ? 1 + between(random, 0, 999) * ulp : -row[i - 1];
                             if (between(random, 0, 1) == 0) row[1] = row[0] + ulp;
                             return row;
                           }),
                   as_columns);
    EXPECT_EQ((Case{sum, x, x}.check()), 0);
    EXPECT_EQ((Case{mean, x, x}.check()), 0);
  });
}

TEST_P(Lanes, ConstantsAndNaNsNeedNoExactPass) {
  Random random(2);
  for_each_schedule([&](Type type, i64 results, i64 length, bool as_columns) {
    const Matrix x(type,
                   rows_of(results,
                           [&] {
                             Values row(length, cast_to(type, between(random, -3, 3) / 7.0L));
                             const Value specials[] = {row[0], std::numeric_limits<Value>::quiet_NaN(), HUGE_VALL,
                                                       -HUGE_VALL};
                             row[between(random, 0, length - 1)] = specials[between(random, 0, 3)];
                             return row;
                           }),
                   as_columns);
    for (const Reduction reduction : {sum, mean, norm, variance, stdev, dot}) {
      EXPECT_EQ((Case{reduction, x, x}.check()), 0) << name_of(reduction);
    }
  });
}

TEST_P(Lanes, NearlyConstantColumnsNeedNoExactPass) {
  Random random(3);
  const auto column = [&] {
    Values values(1000);
    for (Value& value : values) value = 300 + between(random, -99, 99) * 0x1p-15L;
    return values;
  };
  const Matrix x(Type::f32, rows_of(50, column), true);
  const Matrix where(Type::boolean, rows_of(50, [&] { return draw(random, Type::boolean, 1000); }), true);
  EXPECT_EQ((Case{variance, x, x}.check()), 0);
  EXPECT_EQ((Case{stdev, x, x, &where}.check()), 0);
}

// A tie that only the last bit of one small element breaks, at each distance at which that bit may or may not be lost.
TEST_P(Lanes, ASumIsCalledExactOnlyIfItIs) {
  for_each_schedule([&](Type type, i64, i64 length, bool as_columns) {
    const Value ulp = type == Type::f32 ? 0x1p-23L : 0x1p-52L;
    int distance = 0;
    const auto rows = rows_of(120, [&] {
      Values row(std::max<i64>(length, 4));
      const Value small = std::ldexp(1.0L, -distance++);
      row[0] = 1;
      const int step = length < 8 ? 1 : 2;
      row[step] = small * (1 + ulp);
      row[2L * step] = ulp / 2;
      row[3L * step] = -small;
      return row;
    });
    const Matrix x(type, rows, as_columns);
    const Matrix ones(type, std::vector(rows.size(), Values(rows[0].size(), 1)), as_columns);
    EXPECT_GT((Case{sum, x, x}.check()), 0);
    EXPECT_GT((Case{dot, x, ones}.check()), 0);
  });
}

}  // namespace
}  // namespace vexact::test
