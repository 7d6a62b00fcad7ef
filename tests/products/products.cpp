// Matrix products, against MPFR where they are small and against `dot` along an axis where they are not.

#include <array>
#include <cmath>
#include <limits>

#include "core/products/kernels.hpp"
#include "operands.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/midpoints.hpp"
#include "support/shaped.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using detail::Reduction;
using std::int64_t;

constexpr Value infinity = std::numeric_limits<Value>::infinity();

/// The types of the operands, and of the result if it is not the default.
struct Typing {
  std::string name;
  Type a;
  Type b;
  std::optional<Type> as = {};
};

std::vector<Typing> typings() {
  return {{"f32", Type::f32, Type::f32},
          {"f64", Type::f64, Type::f64},
          {"bf16", Type::bf16, Type::bf16, Type::bf16},
          {"f16", Type::f16, Type::f16, Type::f16},
          {"fp8_by_f32", Type::f8_e4m3, Type::f32},
          {"f32_as_f64", Type::f32, Type::f32, Type::f64},
          {"f64_as_f32", Type::f64, Type::f64, Type::f32},
          {"i8_by_bool", Type::i8, Type::boolean},
          {"i32_by_i16", Type::i32, Type::i16},
          {"u64_by_i64_as_f32", Type::u64, Type::i64, Type::f32},
          {"i64_by_f16", Type::i64, Type::f16}};
}

VEXACT_PARTED_SUITE(ProductTypes, names_of(typings()));
VEXACT_SUITE(Products, both_devices);
VEXACT_SUITE(ProductTargets, every_place);

TEST_P(ProductTypes, EveryDistribution) {
  const Typing typing = typings()[part()];
  Random random(part());
  // A GPU takes few f64 results as dot products.
  const int64_t size = device().is_cuda() ? 131 : 13;
  for (int64_t round = 0; round < soaked(distribution_count); ++round) {
    const auto i = static_cast<int>(round % distribution_count);
    const int64_t depth = between(random, 1, 40);
    const auto lines = [&](Type type, int64_t count, bool may_be_plain) {
      Values line;
      return Lines(type, count, depth, [&](int, int place) {
        if (place == 0)
          line = draw(random, may_be_plain && one_in(random, 2) ? Distribution::uniform : Distribution(i), type, depth);
        return line[place];
      });
    };
    SCOPED_TRACE(i);
    check(lines(typing.a, size, false), lines(typing.b, size - 2, true), device(), typing.as);
  }
}

TEST_P(Products, SteeredOntoMidpoints) {
  Random random(1);
  for (const Type type : {Type::f32, Type::f64}) {
    for (const int64_t depth : {5, 300}) {
      const int64_t size = device().is_cuda() ? 128 : 16;
      Lines a(type, size, depth, normal(random));
      Lines b = a;
      for (int64_t i = 0; i < size; ++i) {
        Column x{type, a.all[i]};
        Column y{type, draw(random, Distribution::gaussian, type, depth)};
        steer_to_midpoint(random, Reduction::dot, type, 0, x, y);
        a.all[i] = x.values;
        b.all[i] = y.values;
      }
      const Counts counts = check(a, b, device());
      EXPECT_TRUE(device().is_cuda() || counts.in_doubt > 0);
    }
  }
}

/// Each of many small terms is rounded away, in the quick pass or else in the careful one's tail. The sum that is found
/// lies nearly as many roundings below a midpoint, and the exact one just above. So a narrower bound gives wrong bits.
TEST_P(Products, RoundingsThatAllGoOneWay) {
  for (const auto& variant : {std::pair{64, false}, {128, false}, {256, false}, {256, true}}) {
    SCOPED_TRACE(testing::PrintToString(variant));
    const int depth = variant.first;
    const bool cancelled = variant.second;
    const Value scale = cancelled ? 0x1p-30L : 1;
    const auto term = [&](int place, Value shortfall, Value sign) -> Value {
      if (place < 2) return cancelled ? (place == 0 ? 1 : sign) : 0;
      const Value small = sign > 0 ? 0x1p-27L : 0x1.fffp-27L;
      return scale * (place < 5 ? std::array{1.0L, 0x1p-12L, shortfall}[place - 2] : small);
    };
    const Lines a(Type::f32, 64, depth,
                  [&](int row, int place) { return term(place, (depth - 6 - row % 4) * 0x1p-30L, 1); });
    const Lines b(Type::f32, 8, depth, [&](int, int place) { return term(place, -0x1p-23L, -1); });
    // With few tiles, a GPU would sum the terms in parts.
    check(a, b, device(), {}, device().is_cuda() ? 792 : 1);
  }
}

TEST_P(Products, SumsAtTheEdgeOfExactness) {
  // The last two terms are 9 and -8, which break a tie. From 2^53 on, an f64 drops the difference.
  for (const bool cancelled : {false, true}) {
    SCOPED_TRACE(cancelled);
    const auto term = [&](int place, int top, int half, Value sign) -> Value {
      if (place < 2) return cancelled ? (place == 0 ? 0x1p60L : sign * 0x1p60L) : 0;
      return std::array{std::ldexp(1.0L, top), std::ldexp(1.0L, top - half), 3.0L, sign > 0 ? 2.0L : -4.0L}[place - 2];
    };
    const Lines a(Type::f32, 50, 6, [&](int row, int place) { return term(place, 20 + row % 16, 12, 1); });
    const Lines b(Type::f32, 16, 6, [&](int column, int place) { return term(place, 20 + column, 12, -1); });
    check(a, b, device());
  }
}

TEST_P(Products, StructureTakesNoDotProducts) {
  Random random(2);
  const Element any = normal(random);
  const Element lower = [&](int line, int place) { return place <= line ? any(0, 0) : 0; };
  const Element upper = [&](int line, int place) { return place >= line ? any(0, 0) : 0; };
  const Element one_hot = [](int line, int place) { return place == line * 7 % 70 ? 1 : 0; };
  const Element whole = [&](int, int) { return between(random, -3000, 3000); };
  const Element sparse = [&](int, int) { return one_in(random, 12) ? std::exp(9 * any(0, 0)) : 0; };
  const Element outlier = [&](int, int place) { return any(0, 0) * (place == 3 ? 1e30L : 1); };
  const Element hole = [&](int, int place) { return place == 3 ? 0 : any(0, 0); };
  // Columns of the discrete cosine transform, which are orthogonal but for their rounding.
  const Element cosine = [](int line, int place) { return std::cos(M_PI * (place + 0.5) * (line + 0.5) / 70); };
  const Element mirrored = [](int line, int place) {
    return std::sin(line + place % 35 * 0.7) * (place < 35 ? 1 : -1);
  };
  const Element repeated = [](int line, int place) { return std::cos(line * 1.3 + place % 35); };
  int which = 0;
  for (const auto& [left, right] : {std::pair{lower, upper},
                                    {lower, any},
                                    {one_hot, one_hot},
                                    {one_hot, any},
                                    {whole, whole},
                                    {sparse, sparse},
                                    {outlier, hole},
                                    {cosine, cosine},
                                    {mirrored, repeated}}) {
    SCOPED_TRACE(which++);
    const Counts counts = check(Lines(Type::f32, 70, 70, left), Lines(Type::f32, 40, 70, right), device());
    EXPECT_LE(counts.dots, 70 * 40 / 100);
  }
}

TEST_P(Products, InfinitiesAndNansMeetZeros) {
  Random random(3);
  const Element any = normal(random);
  for (const Type type : {Type::f32, Type::f64}) {
    const int64_t size = device().is_cuda() ? 200 : 24;
    Lines a(type, size, size, [&](int line, int place) { return place <= line ? any(0, 0) : 0; });
    Lines b(type, size, size, [&](int line, int place) { return place >= line ? any(0, 0) : 0; });
    a.all[1][0] = a.all[5][2] = b.all[2][size - 1] = infinity;
    a.all[5][4] = -infinity;
    a.all[7][7] = std::numeric_limits<Value>::quiet_NaN();
    EXPECT_EQ(check(a, b, device()).dots, 0);
  }
}

TEST_P(Products, ResultsThatOverflowOrAreSubnormal) {
  Random random(4);
  for (const auto& [type, exponent] : {std::pair{Type::f32, 62},
                                       {Type::f32, -72},
                                       {Type::f32, -140},
                                       {Type::f64, 510},
                                       {Type::f64, 447},
                                       {Type::f64, -450},
                                       {Type::f64, -490},
                                       {Type::f64, -533}}) {
    const Element scaled = [&](int line, int) { return std::ldexp(normal(random)(0, 0), exponent + line % 7 - 3); };
    const int64_t size = device().is_cuda() ? 128 : 14;
    SCOPED_TRACE(exponent);
    check(Lines(type, size, 9, scaled), Lines(type, size, 9, scaled), device());
  }
}

TEST_P(Products, IntegersAreExactOrAnError) {
  Random random(5);
  const auto up_to = [&](int64_t most) { return [&, most](int, int) { return between(random, -most, most); }; };
  Lines a(Type::i64, 50, 8, up_to(int64_t{1} << 50));
  const Lines b(Type::i64, 17, 8, up_to(127));
  a.all[3][3] = (int64_t{1} << 55) + 1;
  check(a, b, device());
  a.all[4] = Values(8, 0x1p62L);
  EXPECT_THROW(detail::evaluate(std::array{detail::matmul(a.on(device(), false), b.on(device(), true), {})}),
               OverflowError);
}

TEST_P(ProductTargets, SizesRoundTheTiles) {
  Random random(6);
  for (const auto& [m, k, n] : {std::array<int64_t, 3>{3, 700, 250},
                                {129, 17, 65},
                                {500, 3, 49},
                                {50, 1, 50},
                                {130, 513, 5},
                                {1, 40, 70},
                                {70, 40, 2},
                                {20, 0, 20},
                                {0, 5, 20},
                                {17, 9000, 16}}) {
    check_by_dots(drawn(random, Type::f32, {m, k}), drawn(random, Type::f32, {k, n}), device(), {}, {}, 3);
  }
}

TEST_P(Products, AnyBatchAndLayout) {
  Random random(setting("VEXACT_SOAK_SEED", 7));
  for (int64_t i = 0; i < soaked(40); ++i) {
    const int64_t depth = draw_length(random, 600) + 1;
    Shape a{between(random, 16, depth < 20 ? 70 : 20), depth};
    Shape b{depth, between(random, 16, depth < 20 ? 70 : 20)};
    const int64_t axes = between(random, 0, depth < 10 ? 5 : 2);
    for (int64_t axis = 0; axis < axes; ++axis) {
      a.insert(a.begin(), one_in(random, 4) ? 1 : 2);
      if (i % 3 > 0) b.insert(b.begin(), one_in(random, 4) ? 1 : 2);
    }
    const auto any = [&](const Shape& shape) {
      return drawn(
          random, Type::f32, shape, i % 4 == 0 ? Style{} : draw_style(random, shape.size()),
          one_in(random, 2) ? Distribution::gaussian : Distribution(between(random, 0, distribution_count - 1)));
    };
    const Shaped left = any(a);
    const Shaped right = any(b);
    SCOPED_TRACE(i);
    check_by_dots(left, right, device(), {}, i % 4 == 0 ? Style{} : draw_style(random, a.size(), true));
  }
}

TEST(Product, TheTestInF32PassesOnlyWhatTheOneInF64Does) {
  Random random(9);
  int passed = 0;
  for (int i = 0; i < 300000; ++i) {
    const Type type = one_of(random, {Type::f32, Type::f16, Type::bf16});
    // Near a number of few bits, which may be a midpoint or a power of two, and about as far from it as the bound.
    const auto exponent = static_cast<int>(one_in(random, 2) ? between(random, -155, 130) : between(random, -28, 18));
    const int bits = one_of(random, {0, precision_of(type), 24});
    const double near = std::ldexp(between(random, int64_t{1} << bits, int64_t{2} << bits), exponent - bits);
    const double gap = std::ldexp(between(random, -999, 999), exponent - static_cast<int>(between(random, 30, 60)));
    const double sum = (one_in(random, 2) ? 1 : -1) * (near + gap);
    const auto bound = static_cast<float>(std::abs(gap) * static_cast<double>(between(random, 0, 150)) / 100);
    const detail::Certified found = detail::products::certify_in_f32(type, sum, bound);
    if (!found.decided) continue;
    ++passed;
    const detail::Certified surely = detail::certify(type, {sum, -bound, bound});
    ASSERT_TRUE(surely.decided && surely.bits == found.bits) << std::hexfloat << sum << " within " << bound;
  }
  EXPECT_GT(passed, 100000);
}

TEST_P(Products, TheTypedInterface) {
  const std::vector<float> numbers{1, 2, 3, 4, 5, 6};
  const Vector<float> memory(numbers, device());
  const auto m = view(memory.data(), {2, 3}, device());
  const auto v = view(memory.data(), {3}, device());
  EXPECT_EQ(Tensor<float>(matmul(m, m.transpose())).to_host(), (std::vector<float>{14, 32, 32, 77}));
  EXPECT_EQ(Tensor<double>(matmul<double>(m * 2, v) + 1).to_host(), (std::vector<double>{29, 65}));
  EXPECT_EQ(Tensor<float>(matmul(v, m.transpose())).to_host(), (std::vector<float>{14, 32}));
  EXPECT_EQ(Tensor<float>(matmul(v, v)).to_host(), std::vector<float>{14});

  Tensor<float> square(matmul(m, m.transpose()));
  vexact::assign(square, matmul(square, square));
  EXPECT_EQ(square.to_host(), (std::vector<float>{1220, 2912, 2912, 6953}));

  const Vector<int> columns(std::vector{1, 0, 1}, device());
  const Vector<int> offsets(std::vector{0, 0, 3}, device());
  EXPECT_EQ(Tensor<float>(matmul(csr(v, columns, offsets, 2), m)).to_host(), (std::vector<float>{0, 0, 0, 18, 24, 30}));
  EXPECT_EQ(Tensor<float>(matmul(csr(-v, columns, offsets, 2), m)).to_host(),
            (std::vector<float>{0, 0, 0, -18, -24, -30}));
  EXPECT_EQ(Tensor<float>(matmul(csr(v, columns, offsets, 3), v)).to_host(), (std::vector<float>{0, 10}));
  EXPECT_THROW(matmul(csr(v, columns, offsets, 3), m), ValueError);
  EXPECT_THROW(matmul(csr(memory, columns, offsets, 2), m), ValueError);
  try {
    matmul(m, m);
    ADD_FAILURE();
  } catch (const ValueError& error) {
    EXPECT_STREQ(error.what(),
                 "matmul: the inner sizes differ: one operand has shape (2, 3) and another has shape (2, 3)");
  }
}

}  // namespace
}  // namespace vexact::test
