// Data aimed at what the CPU's lanes take for granted: that a sum is exact, that a row is constant, and where it ends.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/question.hpp"
#include "support/random_question.hpp"

namespace vexact::test {
namespace {

using enum detail::Reduction;
using Table = std::vector<Values>;

/// Asks it of each row of the tables, one for each operand, which lie in memory by rows and then by columns.
void expect_of_rows(Question question, const std::vector<Type>& types, const std::vector<Table>& tables) {
  const Shape shape{std::ssize(tables[0]), std::ssize(tables[0][0])};
  question.axes = Places{1};
  Answers expected;
  for (const Style& style : {Style{}, Style{.order = {1, 0}}}) {
    question.operands.clear();
    for (std::size_t i = 0; i < tables.size(); ++i) {
      Values elements;
      for (const Values& row : tables[i]) elements.insert(elements.end(), row.begin(), row.end());
      question.operands.emplace_back(types[i], arrange(shape, style), cast_to(types[i], elements));
    }
    if (expected.empty()) expected = expected_answers(question);
    EXPECT_TRUE(answers(question, Device::cpu(), expected));
  }
}

void expect_stats(Type type, const Table& x, const Options& options = {}) {
  expect_of_rows({.reductions = all_of_stats(), .operands = {}, .options = options}, {type}, {x});
}

void expect_dots(Type type, const Table& x, const Table& y) {
  expect_of_rows({.reductions = {dot}, .operands = {}}, {type, type}, {x, y});
}

/// In [1, 2), with exactly so many bits.
Value odd(Random& random, int bits) {
  return std::ldexp(static_cast<Value>(random() >> (64 - bits) | 1 | std::uint64_t{1} << (bits - 1)), 1 - bits);
}

/// Large terms, dust that is `gap` binades below them, zeros, and the large terms negated. The sum is the dust, so any
/// bit that was lost shows. With a `sign` of 1, these are factors that keep it so.
Values buried(Random& random, int length, int bits, int scale, int gap, Value sign = -1) {
  Values row(length, -0.0);
  const int large = (length - 1) / 2;
  for (int i = 0; i < large; ++i) {
    row[i] = std::ldexp(odd(random, bits), scale);
    row[length - large + i] = sign * row[i];
  }
  row[large] = std::ldexp(odd(random, bits), scale - gap);
  return row;
}

/// Every choice of `count` of the values, spread over a row of zeros.
Table every_choice(const Values& values, int count, int length) {
  Table table{Values(length, 0)};
  for (int place = 0; place < count; ++place) {
    Table longer;
    for (Values row : table) {
      for (const Value value : values) {
        row[place * (length - 1) / (count - 1)] = value;
        longer.push_back(row);
      }
    }
    table = longer;
  }
  return table;
}

int top_exponent(Type type) { return type == Type::f32 ? 127 : 1023; }
int lowest_exponent(Type type) { return type == Type::f32 ? -149 : -1074; }

TEST(AxesLanes, SumsOnBothSidesOfBeingExact) {
  Random random(1);
  for (const Type type : {Type::f32, Type::f64}) {
    const int bits = precision_of(type);
    for (const int length : {3, 8, 37, 600}) {
      Table x;
      for (int gap = bits - 14; gap < bits + 12; ++gap) {
        for (const int scale : {0, top_exponent(type) - 9, lowest_exponent(type) + gap + bits - 2}) {
          x.push_back(buried(random, length, bits, scale, gap));
        }
      }
      expect_of_rows({.reductions = {sum, mean}, .operands = {}}, {type}, {x});
    }
  }
}

TEST(AxesLanes, ProductsOnBothSidesOfBeingExact) {
  Random random(2);
  for (const Type type : {Type::f32, Type::f64}) {
    const int carried = type == Type::f32 ? 53 : 106;
    for (const int length : {3, 8, 37}) {
      Table x;
      Table y;
      for (const int bits : {precision_of(type) / 2, precision_of(type) * 2 / 3, precision_of(type)}) {
        for (int gap = carried - 2 * bits - 10; gap < carried - 2 * bits + 8; ++gap) {
          // The dust's last bit is at the least subnormal, or just below; then a factor is too large to split.
          const int low = lowest_exponent(type) + gap + 2 * bits - 2;
          for (const auto& [x_scale, y_scale] : {std::pair(0, 0), std::pair(low + 60, -60), std::pair(low + 60, -62),
                                                 std::pair(top_exponent(type) - 12, -60)}) {
            x.push_back(buried(random, length, bits, x_scale, gap));
            y.push_back(buried(random, length, bits, y_scale, 0, 1));
          }
        }
      }
      expect_dots(type, x, y);
      expect_dots(type, y, x);
    }
  }
}

TEST(AxesLanes, HalvesAndSkippedNansAreReadInPlace) {
  Random random(7);
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64}) {
    for (const int length : {16, 31, 100}) {
      Table x;
      // Rows of a kind come together, so that some panels are summed exactly and some are not.
      for (const Distribution each : {Distribution::gaussian, Distribution::special, Distribution::whole_range}) {
        for (int row = 0; row < 70; ++row) x.push_back(draw(random, each, type, length));
      }
      for (int row = 0; row < 20; ++row) x[row][row % length] = row == 9 ? -INFINITY : NAN;
      expect_of_rows({.reductions = {sum}, .operands = {}, .options = {.skip_nan = true}}, {type}, {x});
      expect_of_rows({.reductions = {sum, mean}, .operands = {}}, {type}, {x});
      expect_of_rows({.reductions = {norm}, .operands = {}}, {type}, {x});
      expect_dots(type, x, Table(x.rbegin(), x.rend()));
    }
  }
}

TEST(AxesLanes, ColumnsOfASliceInTallPanels) {
  Random random(8);
  for (const Type type : {Type::f16, Type::f32, Type::f64}) {
    for (const std::int64_t width : {31, 40, 130}) {
      Question question{{sum}, {{type, arrange({150, width}, {.halo = 3})}}, Places{0}};
      for (const Mix mix : every_mix) {
        fill(random, mix, question);
        question.options.skip_nan = one_in(random, 2);
        EXPECT_TRUE(answers(question, Device::cpu())) << width;
      }
    }
  }
}

// Columns add their squares more quickly while the sum does not double, and long rows are finished together.
TEST(AxesLanes, NormsWithAJumpAnywhere) {
  Random random(8);
  for (const Value jump : {0x1p-600L, 3.0L, 12.0L, 0x1p40L, 0x1p600L, Value{INFINITY}, Value{NAN}}) {
    Table x;
    for (int row = 0; row < 40; ++row) {
      x.push_back(row == 39 ? Values(600, 0) : draw(random, Distribution::gaussian, Type::f64, 600));
      if (row % 13 == 0) x.back()[between(random, 100, 599)] = jump * odd(random, 53);
    }
    expect_of_rows({.reductions = {norm}, .operands = {}}, {Type::f64}, {x});
    expect_dots(Type::f64, x, x);
  }
}

TEST(AxesLanes, RowsThatEndEarlyAndSomeThatDoNot) {
  Random random(9);
  for (const Type type : {Type::boolean, Type::f32}) {
    Table x(700, Values(100, 0));
    for (std::size_t row = 0; row < x.size(); ++row) {
      if (row % 50 != 49) x[row][between(random, 0, row % 50 == 48 ? 99 : 60)] = type == Type::f32 ? NAN : 1;
    }
    expect_of_rows({.reductions = {min, max, argmin, argmax}, .operands = {}, .options = {.threads = 2}}, {type}, {x});
  }
}

TEST(AxesLanes, RowsThatAreAlmostConstant) {
  Random random(3);
  for (const Type type : {Type::f32, Type::f64}) {
    for (const int length : {2, 5, 33}) {
      Table x;
      for (int bits = precision_of(type); bits > 16; bits -= bits > 28 ? 5 : 1) {
        for (const int scale :
             {0, top_exponent(type), lowest_exponent(type) / 2 + bits - 2, lowest_exponent(type) + bits - 1}) {
          const Value value = std::ldexp(odd(random, bits), scale) * one_of(random, {1, -1});
          for (const Value other : {value, -value, value - std::copysign(std::ldexp(1.0L, scale + 1 - bits), value),
                                    Value{0}, Value{NAN}}) {
            x.emplace_back(length, value)[between(random, 0, length - 1)] = other;
          }
        }
      }
      expect_stats(type, x, {.skip_nan = true});
    }
  }
}

TEST(AxesLanes, OverflowsBesideInfinities) {
  for (const Type type : {Type::f32, Type::f64}) {
    const Value huge = std::ldexp(2 - std::ldexp(2.0L, -precision_of(type)), top_exponent(type));
    const Value tiny = std::ldexp(1.0L, lowest_exponent(type));
    const Values values{-0.0, tiny, huge, -huge, INFINITY, -INFINITY, NAN};
    for (const int length : {3, 17}) {
      const Table x = every_choice(values, 3, length);
      expect_stats(type, x);
      for (const Value factor : {huge, -tiny, Value{INFINITY}}) {
        Table y(x.size(), Values(length, 1));
        for (Values& row : y) row.front() = factor;
        expect_dots(type, x, y);
      }
    }
  }
}

TEST(AxesLanes, IntegersAtTheLimitsOfAnF64) {
  const Values naturals{1, 0x1p32 - 1, 0x1p50 - 1, 0x1p50, 0x1p51 - 1, 0x1p51, 0x1p53L + 1, 0x1p62L - 1};
  Values integers{-0x1p50, -0x1p50 - 1, -0x1p51 - 1, -0x1p62L + 1};
  integers.insert(integers.end(), naturals.begin(), naturals.end());
  for (const int length : {2, 17}) {
    const Table x = every_choice(integers, 2, length);
    const Table y = every_choice(naturals, 2, length);
    expect_stats(Type::i64, x);
    expect_stats(Type::u64, y);
    const Question rounded{.reductions = {dot}, .operands = {}, .as = Type::f64};
    expect_of_rows(rounded, {Type::u64, Type::i64}, {y, Table(x.begin(), x.begin() + std::ssize(y))});
    Table signs(x.size(), Values(length, 1));
    for (Values& row : signs) row.back() = -1;
    expect_dots(Type::i64, x, signs);
  }
}

TEST(AxesLanes, BandsCancelEachOther) {
  constexpr int length = 33'001;
  Random random(4);
  for (const Type type : {Type::f32, Type::f64}) {
    const int bits = precision_of(type);
    // The first has gaps that differ from band to band, and the second has whole bands with nothing in them.
    Table x{buried(random, length, bits, 0, 90), Values(length, NAN), buried(random, length, bits, 0, bits - 12)};
    std::fill_n(x[0].begin() + length / 2 - 5000, 5000, NAN);
    std::fill_n(x[0].end() - 5000, 5000, NAN);
    std::fill_n(x[0].begin(), 5000, 0);
    std::fill_n(x[0].begin() + length / 2 + 1, 5000, 0);
    x[1][length - 3] = x[1][length - 1] = -0.0;
    expect_stats(type, x, {.skip_nan = true, .threads = 3});
  }
}

/// Pages between two that fault when they are read.
class Fenced {
 public:
  Fenced() { mprotect(begin(), 8 * page_, PROT_READ | PROT_WRITE); }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(memory_, 10 * page_); }

  [[nodiscard]] std::byte* begin() const { return static_cast<std::byte*>(memory_) + page_; }
  [[nodiscard]] std::byte* end() const { return begin() + 8 * page_; }

 private:
  std::int64_t page_ = sysconf(_SC_PAGESIZE);
  void* memory_ = mmap(nullptr, 10 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

template <class T>
void expect_within_fences(Type type) {
  const Fenced fenced;
  std::fill(reinterpret_cast<T*>(fenced.begin()), reinterpret_cast<T*>(fenced.end()), T(1));
  for (const std::int64_t rows : {2, 17, 35}) {
    for (const std::int64_t columns : {2, 3, 7, 15, 17, 31, 33, 65}) {
      for (std::byte* const data : {fenced.begin(), fenced.end() - rows * columns * sizeof(T)}) {
        const Graph x = Graph::shaped(data, type, Device::cpu(), arrange({rows, columns}).axes);
        for (const std::int64_t axis : {0, 1}) {
          const std::int64_t results = axis == 0 ? columns : rows;
          const auto length = static_cast<Value>(axis == 0 ? rows : columns);
          for (const auto& [value, expected] :
               {std::pair(along(sum, {x}, {axis}), length), std::pair(along(dot, {x, x}, {axis}), length),
                std::pair(along(max, {x}, {axis}), 1.0L), std::pair(along(argmin, {x}, {axis}), 0.0L)}) {
            const Guarded output(value.type(), arrange({results}), Device::cpu());
            assign(output.graph(), value);
            EXPECT_TRUE(output.holds_values(Values(results, expected))) << rows << " by " << columns;
          }
        }
        Places offsets{0, 1, rows * columns - 9, rows * columns - 1, rows * columns};
        if (offsets[2] < 1) continue;
        const detail::Grouping groups{detail::Grouping::Form::offsets,
                                      Graph::dense(offsets.data(), Type::i64, Device::cpu(), Shape{5})};
        const Graph sums =
            Graph::reduce(sum, std::array{Graph::dense(data, type, Device::cpu(), Shape{rows * columns})},
                          {.groups = groups}, {}, {});
        const Guarded output(sums.type(), arrange({4}), Device::cpu());
        assign(output.graph(), sums);
        EXPECT_TRUE(output.holds_values({1, static_cast<Value>(rows * columns - 10), 8, 1}));
      }
    }
  }
}

TEST(AxesLanes, NothingIsReadPastTheEnds) {
  with_each_target(Device::cpu(), [](const std::string&) {
    expect_within_fences<Float16>(Type::f16);
    expect_within_fences<BFloat16>(Type::bf16);
    expect_within_fences<float>(Type::f32);
    expect_within_fences<double>(Type::f64);
    expect_within_fences<std::int64_t>(Type::i64);
  });
}

TEST(AxesLanes, ANanWhoseUpperHalfIsAnInfinitys) {
  const auto nan = std::bit_cast<double>(std::uint64_t{0x7ff0000000000001});
  std::array<double, 6> elements{nan, 1, INFINITY, nan, INFINITY, 0.1};
  const Graph x = Graph::shaped(elements.data(), Type::f64, Device::cpu(), arrange({3, 2}).axes);
  with_each_target(Device::cpu(), [&](const std::string& target) {
    for (const Graph& value : {along(sum, {x}, {1}), along(norm, {x}, {1}), along(dot, {x, x}, {1})}) {
      const Guarded output(Type::f64, arrange({3}), Device::cpu());
      assign(output.graph(), value);
      EXPECT_TRUE(output.holds_values({NAN, NAN, INFINITY})) << target;
    }
  });
}

}  // namespace
}  // namespace vexact::test
