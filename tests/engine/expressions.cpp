#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/oracle.hpp"
#include "support/random_expression.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

VEXACT_SUITE(Expressions, every_place);

testing::AssertionResult same_elements(Type type, const Values& actual, const Values& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (testing::AssertionResult result = same(scalar_of(type, actual.at(i)), scalar_of(type, expected[i])); !result) {
      return result << " at " << i;
    }
  }
  return testing::AssertionSuccess();
}

TEST_P(Expressions, RandomTreesMatchAScalarEvaluation) {
  // On the GPU each tree costs a compilation or two.
  for (int seed = 0; seed < (device().is_cuda() ? 60 : 500); ++seed) {
    Random random(seed);
    const std::int64_t size = device().is_cuda() ? 17000 : 1 + draw_length(random, 2500);
    const Evaluated tree = random_expression(random, 1 + seed % 4, size, device());
    ASSERT_EQ(name_of(tree.graph.type()), name_of(tree.type)) << "seed " << seed;
    ASSERT_TRUE(same_elements(tree.type, fetch(tree.graph, device()), tree.values)) << "seed " << seed;
    if (seed % 5 != 0) continue;
    ASSERT_TRUE(same(detail::summarize(tree.graph, Type::f64, {}), expected_stats(tree.type, tree.values, Type::f64)))
        << "seed " << seed;
  }
}

TEST_P(Expressions, EveryCastRoundsOnceAndSaturates) {
  Values edges{
      0, -0.0, 0.5, -0.9, 1.5, NAN, INFINITY, -INFINITY, 65519.99, 65520, 1 + 0x1p-11 + 0x1p-30, 1 + 0x1p-8 + 0x1p-40};
  for (int exponent = -150; exponent <= 128; ++exponent) {
    for (const Value near : {1.0L, 1.5L, 1 + 0x1p-8L, 1 + 0x1p-11L, 1 + 0x1p-24L, 1 + 0x1p-53L}) {
      for (const Value nudge : {0.0L, 0x1p-23L, -0x1p-24L, 0x1p-52L, -0x1p-53L, 0x1p-62L, -0x1p-63L}) {
        edges.insert(edges.end(), {std::ldexp(near + nudge, exponent), -std::ldexp(near + nudge, exponent)});
      }
    }
  }
  for (int from = 0; from < detail::type_count; ++from) {
    const Values values = cast_to(static_cast<Type>(from), edges);
    const Graph input = place(static_cast<Type>(from), values, device());
    // All the casts of one type at once, which on the GPU is one compilation.
    std::vector<Graph> outputs;
    outputs.reserve(detail::type_count);
    for (int to = 0; to < detail::type_count; ++to)
      outputs.push_back(place(static_cast<Type>(to), Values(values.size()), device()));
    detail::assign(outputs, std::vector(outputs.size(), input), {});
    for (const Graph& output : outputs) {
      ASSERT_TRUE(same_elements(output.type(), fetch(output, device()), cast_to(output.type(), values)))
          << "from " << name_of(input.type());
    }
  }
}

TEST_P(Expressions, EveryHalfWidensExactly) {
  for (const Type type : {Type::f16, Type::bf16}) {
    Values values;
    for (std::uint64_t bits = 0; bits < 0x10000; ++bits) values.push_back(value_of({type, bits}));
    EXPECT_TRUE(same_elements(Type::f32, fetch(place(type, values, device()).cast(Type::f32), device()), values));
  }
}

TEST_P(Expressions, KnownAnswers) {
  const Vector<double> a({1 + 0x1p-30}, device());
  const Vector<double> b({1 + 0x1p-29}, device());
  EXPECT_EQ(sum(a * a - b), 0);
  EXPECT_EQ(sum(fma(a, a, -b)), 0x1p-60);
  const Vector<float> x({1, -2, 3, NAN}, device());
  EXPECT_EQ(sum(where(x > 0, x, 0)), 4);
  EXPECT_EQ(sum(isnan(x) | (x < 0)), 2U);
  EXPECT_EQ(max(x * 0.1, {.skip_nan = true}), 3 * 0.1F);
  EXPECT_EQ(norm(Vector<float>({4, 6}, device()) - Vector<float>({1, 2}, device())), 5);
  EXPECT_EQ(max(abs(Vector<int>({1, 7, 2, 8, -1, 0}, device()) - Vector<int>({5, 2, 6, -3, 9, 4}, device()))), 11);
  EXPECT_EQ(sum(cast<Float16>(Vector<double>({1 + 0x1p-11 + 0x1p-30}, device()))), 1 + 0x1p-10F);
}

VEXACT_SUITE(Assignment, both_devices);

TEST_P(Assignment, FillsSequencesAndWorksInPlace) {
  Vector<int> a(5, device());
  EXPECT_EQ(a.to_host(), std::vector(5, 0));
  assign(a, iota() + 42);
  assign(a, a * a);
  EXPECT_EQ(a.to_host(), (std::vector{1764, 1849, 1936, 2025, 2116}));
  assign(view(a).slice(4, 3, -2), 2.9);
  EXPECT_EQ(a.to_host(), (std::vector{2, 1849, 2, 2025, 2}));
}

// A CPU does two such steps in one loop. The square is 1 + 2^-11 + 2^-24, and must lose its last term.
TEST_P(Assignment, StepsThatShareALoopAreRoundedApart) {
  const Vector<float> x(std::vector(1100, 1 + 0x1p-12F), device());
  Vector<float> y(std::vector(1100, -1.0F), device());
  const auto square = x * x;
  EXPECT_EQ(Vector((square + y) * square).to_host(), std::vector(1100, 0x1p-11F + 0x1p-22F));
  assign(y, ((x * x + y) * x - y) + y);
  EXPECT_EQ(y.to_host(), std::vector(1100, 0x1p-11F + 0x1p-23F));
}

TEST_P(Assignment, ReadsComeBeforeWritesWithSeveralOutputs) {
  constexpr int size = 100003;
  Vector<float> a(iota(size), device());
  Vector<float> b(iota(size) * 3, device());
  assign(std::tie(a, b), std::tuple{a + b, a - b});
  assign(std::tie(a, b), std::tuple{view(b), view(a)});
  EXPECT_EQ(max_abs_diff(a, iota(size) * -2), 0);
  EXPECT_EQ(max_abs_diff(b, iota(size) * 4), 0);
}

TEST_P(Assignment, InterleavedArraysDoNotOverlap) {
  Vector<double> a({1, 2, 3, 4, 5, 6}, device());
  assign(view(a).slice(0, 3, 2), view(a).slice(1, 3, 2) * 10);
  EXPECT_EQ(a.to_host(), (std::vector<double>{20, 2, 40, 4, 60, 6}));
}

TEST_P(Assignment, ADeviceScalarIsReadWhenTheWorkRuns) {
  Vector<double> alpha(1, device());
  Vector<double> a({1, 2, 3}, device());
  const auto scaled = a + scalar(alpha) * a;
  dot_into(alpha, a, a);
  assign(a, scaled);
  EXPECT_EQ(a.to_host(), (std::vector<double>{15, 30, 45}));
}

TEST_P(Assignment, AnExpressionKeepsItsVectorsAlive) {
  const auto twice = [&] { return Vector<float>({1, 2}, device()) * 2; }();
  EXPECT_EQ(sum(twice), 6);
}

TEST_P(Assignment, ShapedArraysAreWalkedInCOrder) {
  constexpr std::int64_t rows = 37;
  constexpr std::int64_t columns = 301;
  Vector<int> matrix(iota(rows * columns), device());
  Vector<int> result(rows * columns, device());
  const auto transposed = [&](Vector<int>& of) {
    return detail::Access::make<Expression<int>>(
        Graph::shaped(of.data(), Type::i32, device(), std::array<detail::Axis, 2>{{{columns, 1}, {rows, columns}}}));
  };
  std::vector<int> expected;
  expected.reserve(rows * columns);
  for (int i = 0; i < rows * columns; ++i) expected.push_back(static_cast<int>(i % rows * columns + i / rows));
  EXPECT_EQ(Vector(transposed(matrix)).to_host(), expected);
  detail::assign(std::array{detail::graph_of(transposed(result))}, std::array{detail::graph_of(transposed(matrix))},
                 {});
  EXPECT_EQ(result.to_host(), matrix.to_host());
}

TEST_P(Assignment, AThousandSteps) {
  const Vector<double> a({1, 2, 3}, device());
  Expression<double> chain = a + 0;
  for (int i = 1; i < 1000; ++i) chain = chain + i;
  EXPECT_EQ(Vector(chain).to_host(), (std::vector<double>{499501, 499502, 499503}));
  // A shared step counts once.
  Expression<double> doubled = a + 0;
  for (int i = 0; i < 100; ++i) doubled = doubled + doubled;
  EXPECT_EQ(sum(doubled), 6 * 0x1p100);
}

TEST_P(Assignment, IntoFormsGiveTheBitsOfTheOnesThatWait) {
  Random random(1);
  for (int round = 0; round < 120; ++round) {
    const Type type = round % 2 == 0 ? Type::f32 : Type::f64;
    const Type result = round % 3 == 0 ? Type::f32 : Type::f64;
    const std::int64_t size = draw_length(random, 40000);
    const std::array operands{place(type, draw(random, type, size), device()),
                              place(type, draw(random, type, size), device())};
    const Graph output = place(result, {7}, device());
    const Options options{.skip_nan = round % 5 == 0};
    for (const auto reduction : {detail::Reduction::sum, detail::Reduction::norm, detail::Reduction::dot}) {
      const auto used = std::span(operands).first(reduction == detail::Reduction::dot ? 2 : 1);
      detail::reduce_into(reduction, output, used, options);
      ASSERT_TRUE(same(scalar_of(result, fetch(output, device())[0]), detail::reduce(reduction, used, result, options)))
          << "round " << round;
    }
  }
}

TEST_P(Assignment, CopiesKeepEveryElementWhateverTheStrides) {
  // The larger size goes through the pinned buffers, more than once each.
  for (const int size : {7, 9'000'001}) {
    std::vector<int> host(size);
    std::iota(host.begin(), host.end(), 0);
    Vector<int> there(2 * size, device());
    for (const int step : {1, 2}) {
      const View<int> part = view(there).slice(0, size, step);
      std::vector<int> back(size);
      copy(part, host);
      copy(back, part);
      EXPECT_TRUE(back == host);
      copy(part, view(host).slice(size - 1, size, -1));
      copy(view(back).slice(size - 1, size, -1), part);
      EXPECT_TRUE(back == host);
      EXPECT_EQ(Vector(part.slice(0, 1)).to_host()[0], size - 1);
    }
  }
}

/// Shaped like a row of a column-major Eigen matrix.
struct MatrixRow {
  static constexpr bool IsVectorAtCompileTime = true;  // NOLINT(readability-identifier-naming)

  [[nodiscard]] const int* data() const { return matrix.data(); }
  static int size() { return 3; }
  static int innerStride() { return 2; }  // NOLINT(readability-identifier-naming)

  std::array<int, 6> matrix{1, 10, 2, 20, 3, 30};
};

TEST(Operands, AStridedRowIsNotReadAsContiguous) { EXPECT_EQ(sum(MatrixRow()), 6); }

template <class A, class B>
concept Addable = requires(A&& a, B&& b) { std::forward<A>(a) + std::forward<B>(b); };

template <class A, class B>
using SumOf = decltype(std::declval<Vector<A>>() + std::declval<B>())::value_type;

static_assert(Addable<Vector<float>&, std::vector<float>&> && Addable<Vector<float>, std::span<float>>);
static_assert(!Addable<Vector<float>&, std::vector<float>>, "an owning temporary would dangle");
static_assert(std::is_same_v<SumOf<float, double>, float> && std::is_same_v<SumOf<std::int8_t, float>, double>);
static_assert(std::is_same_v<SumOf<std::uint8_t, Vector<std::int8_t>>, std::int16_t>);
static_assert(std::is_same_v<SumOf<BFloat16, Vector<std::int16_t>>, float>);
static_assert(std::is_same_v<decltype(sum(Vector<bool>())), std::uint64_t>);

}  // namespace
}  // namespace vexact::test
