#include <cmath>
#include <list>

#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/oracle.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

VEXACT_PARTED_SUITE(AddingAllOfType, numbered(detail::type_count));
VEXACT_SUITE(AddingAll, both_devices);

/// The bytes hold every sum, extreme, index and flag.
testing::AssertionResult adds_as_one_by_one(const std::vector<Graph>& arrays, bool skip_nan = false) {
  Accumulator together;
  together.add(std::vector{0.5});
  Accumulator apart = together;
  detail::accumulate_all(together, arrays, {.skip_nan = skip_nan});
  for (const Graph& each : arrays) detail::accumulate(apart, std::span(&each, 1), {.skip_nan = skip_nan});
  if (together.to_bytes() == apart.to_bytes()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the bytes differ";
}

TEST_P(AddingAllOfType, GivesWhatOneArrayOfItAllWould) {
  const auto type = static_cast<Type>(part());
  for (int seed = 0; seed < (device().is_cuda() ? distribution_count : 2); ++seed) {
    Random random(seed);
    const Values all = draw(random, static_cast<Distribution>(seed), type, device().is_cuda() ? 50'000 : 2000);
    std::vector<Graph> arrays;
    for (auto first = all.begin(); first != all.end();) {
      const auto last = first + std::min(all.end() - first, draw_length(random, 30'000));
      arrays.push_back(place(type, {first, last}, device(), {.offset = between(random, 0, 17)}));
      first = last;
    }
    const Options options{.skip_nan = part() % 2 == 0};
    Accumulator total;
    detail::accumulate_all(total, arrays, {.skip_nan = options.skip_nan});
    const Type element = detail::is_fp8(type) ? Type::f32 : type;
    detail::Summary found = detail::summarize(total, Type::f64, 0);
    for (auto* extreme : {&found.min, &found.max}) *extreme = extreme->value_or(Scalar()).cast(element);
    ASSERT_TRUE(same(found, expected_stats(element, all, Type::f64, options))) << "seed " << seed;
  }
}

TEST_P(AddingAll, TypesDevicesAndLayoutsMixInTheirOrder) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    std::vector<Graph> arrays;
    for (std::int64_t left = between(random, 0, 12); left > 0; --left) {
      const Type type = one_of(random, {Type::f32, Type::f64, Type::bf16, Type::i64});
      // Few values, so that extremes tie between arrays.
      Values values(draw_length(random, 40));
      for (Value& value : values) value = is_float(type) && one_in(random, 60) ? NAN : Value(between(random, -2, 2));
      const Device home = one_in(random, 4) ? Device::cpu() : device();
      arrays.push_back(place(type, values, home, {.stride = one_in(random, 5) ? 2 : 1}));
    }
    ASSERT_TRUE(adds_as_one_by_one(arrays, seed % 2 == 0)) << "seed " << seed;
  }
}

TEST_P(AddingAll, ThousandsOfShortArraysAndALongOne) {
  Random random(1);
  const Graph whole = place(Type::f32, draw(random, Distribution::gaussian, Type::f32, 1 << 18), device());
  auto* const data = static_cast<float*>(whole.flat().value_or(detail::Array()).data);
  std::vector<Graph> arrays;
  for (int i = 0; i < 3000; ++i) {
    const std::int64_t size = i == 1000 ? 200'001 : between(random, 0, 9);
    arrays.emplace_back(detail::Array{data + between(random, 0, 50'000), size, 1, Type::f32, device()});
  }
  EXPECT_TRUE(adds_as_one_by_one(arrays));
}

TEST_P(AddingAll, TakesAnyRangeOfOperandsOrNothingOfIt) {
  const std::list<Vector<float>> layers{Vector<float>({3, 4}, device()), Vector<float>({12}, device())};
  Accumulator total;
  total.add_all(layers);
  total.add_all(std::vector<std::vector<double>>());
  EXPECT_EQ(total.norm(), 13);
  EXPECT_EQ(total.argmax(), 2);

  const Accumulator before = total;
  EXPECT_TRUE(throws<ValueError>("add_all: threads", [&] { total.add_all(layers, {.threads = -1}); }));
  EXPECT_TRUE(
      throws<ValueError>("add_all: the expression has no length", [&] { total.add_all(std::array{iota(3), iota()}); }));
  EXPECT_EQ(total.to_bytes(), before.to_bytes());
}

}  // namespace
}  // namespace vexact::test
