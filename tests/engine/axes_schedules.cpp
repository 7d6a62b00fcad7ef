// Shapes that reach each way of sharing results among threads, with few results in doubt and with all.

#include <algorithm>

#include "support/every_device.hpp"
#include "support/random_question.hpp"

namespace vexact::test {
namespace {

using enum detail::Reduction;

/// Shapes that need the same few kernels on a GPU.
struct Family {
  std::string name;
  Places axes;
  std::vector<Shape> shapes;
  Style style = {};
};

const std::vector<Family> families{
    {"tiny_rows", {1}, {{70, 1}, {301, 2}, {150, 3}, {260, 4}, {67, 5}, {33, 6}, {129, 7}, {96, 8}}},
    {"rows", {-1}, {{131, 13}, {67, 40}, {37, 131}, {35, 512}, {9, 1001}, {12, 4095}}},
    {"long_rows", {1}, {{3, 131'077}, {5, 4099}, {280, 4096}}},
    {"narrow_columns", {0}, {{9, 2}, {50, 3}, {33, 4}, {700, 2}, {3001, 3}, {9001, 4}}},
    {"tall_columns", {0}, {{131'073, 3}}},
    {"wide_columns", {0}, {{5, 100}, {701, 100}, {3, 2052}, {67, 1024}}},
    {"runs", {0, 2}, {{5, 7, 11}, {6, 40, 70}, {30, 2, 1100}}, {.offset = 1}},
};

/// What to ask of each shape.
struct Ask {
  std::string name;
  Reductions reductions;
  std::vector<Type> types;
  std::optional<Type> as = std::nullopt;
  bool masked = false;
  Options options = {};
};

const std::vector<Ask> asks{
    {"stats_f32", all_of_stats(), {Type::f32}},
    {"stats_f64", all_of_stats(), {Type::f64}, {}, false, {.ddof = 1, .threads = 3}},
    {"stats_bf16_thinned", all_of_stats(), {Type::bf16}, Type::bf16, true, {.skip_nan = true}},
    {"stats_i64", all_of_stats(), {Type::i64}},
    {"sum_f32", {sum, mean}, {Type::f32}, {}, false, {.threads = 5}},
    {"sum_u8", {sum, mean}, {Type::u8}},
    {"spread_f32", {variance, stdev}, {Type::f32}, Type::f16, false, {.ddof = 2}},
    {"spread_f64_skipping", {stdev, norm, mean, count}, {Type::f64}, {}, false, {.skip_nan = true}},
    {"max_f32_thinned", {max}, {Type::f32}, {}, true},
    {"argmin_i64", {argmin}, {Type::i64}},
    {"argmax_f16", {argmax}, {Type::f16}},
    {"dot_f32", {dot}, {Type::f32, Type::f32}},
    {"dot_f64_masked", {dot}, {Type::f64, Type::f16}, {}, true, {.threads = 2}},
};

Question question_of(const Family& family, const Shape& shape, const Ask& ask) {
  Question question{
      .reductions = ask.reductions, .operands = {}, .axes = family.axes, .as = ask.as, .options = ask.options};
  for (const Type type : ask.types) question.operands.emplace_back(type, arrange(shape, family.style));
  if (ask.masked) question.where.emplace(Type::boolean, arrange(shape, family.style));
  return question;
}

std::vector<std::string> every_pairing() {
  std::vector<std::string> names;
  for (const Ask& ask : asks) {
    for (const Family& family : families) names.push_back(family.name + "_" + ask.name);
  }
  return names;
}

/// The oracle's time goes by the element, so large shapes take turns. A CPU has fewer schedules to reach.
bool is_due(std::int64_t elements, std::size_t turn, std::size_t mix, Device device) {
  if (device.is_cuda()) return elements < 500'000 || turn % 3 == mix;
  return elements < 50'000 ? turn % 3 == mix : elements < 500'000 && turn % 9 == mix * 4;
}

VEXACT_PARTED_SUITE(AxesSchedules, every_pairing());

TEST_P(AxesSchedules, MatchTheOracle) {
  const Family& family = families[part() % families.size()];
  const std::size_t ask = part() / families.size();
  Random random(part());
  std::size_t turn = ask;
  for (const Shape& shape : family.shapes) {
    ++turn;
    Question question = question_of(family, shape, asks[ask]);
    for (std::size_t mix = 0; mix < every_mix.size(); ++mix) {
      if (!is_due(count_of(shape), turn, mix, device())) continue;
      fill(random, every_mix[mix], question);
      EXPECT_TRUE(answers(question, device())) << "mix " << mix;
    }
  }
}

}  // namespace
}  // namespace vexact::test
