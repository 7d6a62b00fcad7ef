// Groups and paired work that reach each way of sharing them among threads, with every skew.

#include "cpu/tuning.hpp"
#include "support/every_device.hpp"
#include "support/random_question.hpp"

namespace vexact::test {
namespace {

using enum detail::Reduction;
using Form = detail::Grouping::Form;

struct Size {
  Shape shape;
  std::int64_t groups;
};

/// Sizes that need the same few kernels on a GPU. With no form, each result is one group.
struct Family {
  std::string name;
  std::optional<Form> form;
  std::int64_t axis;
  std::vector<Size> sizes;
};

const std::vector<Family> families{
    {"keys", Form::keys, 0, {{{3001}, 1}, {{9001}, 16}, {{5000}, 1100}, {{90}, 5000}, {{3001}, 8001}, {{140'001}, 3}}},
    {"short_segments", Form::offsets, 0, {{{3001}, 900}, {{9001}, 200}, {{300}, 3000}, {{140'001}, 800}}},
    {"long_segments", Form::offsets, 0, {{{3001}, 1}, {{9001}, 20}, {{140'001}, 7}}},
    {"segments_of_rows", Form::offsets, 1, {{{70, 37}, 5}, {{3, 2001}, 40}}},
    {"narrow_rows_by_key", Form::keys, 0, {{{2001, 3}, 40}, {{2001, 3}, 2601}, {{30'001, 3}, 2}}},
    {"wide_rows_by_key", Form::keys, 0, {{{301, 16}, 20}, {{150, 132}, 4}, {{40, 600}, 3}}},
    {"rows_by_offsets", Form::offsets, 0, {{{700, 8}, 30}, {{90, 132}, 3}}},
    {"rows", std::nullopt, 1, {{{130, 3}, 1}, {{40, 70}, 1}, {{2, 70'001}, 1}}},
    {"columns", std::nullopt, 0, {{{4, 530}, 1}, {{300, 20}, 1}, {{23'001, 3}, 1}}},
};

struct Ask {
  std::string name;
  Reductions reductions;
  std::vector<Type> types;
  bool masked = false;
  Options options = {};

  [[nodiscard]] bool is_paired() const { return reductions[0] > skipped; }
};

const std::vector<Ask> asks{
    {"sum_f32", {sum}, {Type::f32}, false, {.threads = 5}},
    {"mean_f64_skipping", {sum, mean, count}, {Type::f64}, false, {.skip_nan = true}},
    {"sum_i64", {sum, mean}, {Type::i64}},
    {"stats_f32_thinned", all_of_stats(), {Type::f32}, true, {.ddof = 1, .skip_nan = true, .threads = 3}},
    {"argmin_f64_masked", {argmin}, {Type::f64}, true},
    {"dot_f64", {dot}, {Type::f64, Type::f32}},
    {"weighted_f32", {weighted_mean}, {Type::f32, Type::f32}, false, {.skip_nan = true}},
    {"correlation_f64_masked", {covariance, correlation}, {Type::f64, Type::f64}, true, {.ddof = 1, .threads = 2}},
};

std::vector<std::pair<const Family*, const Ask*>> every_pairing() {
  std::vector<std::pair<const Family*, const Ask*>> all;
  for (const Ask& ask : asks) {
    for (const Family& family : families) {
      if (family.form || ask.is_paired()) all.emplace_back(&family, &ask);
    }
  }
  return all;
}

std::vector<std::string> every_name() {
  std::vector<std::string> names;
  for (const auto& [family, ask] : every_pairing()) names.push_back(family->name + "_" + ask->name);
  return names;
}

Question question_of(const Family& family, const Size& size, const Ask& ask) {
  Question question{.reductions = ask.reductions, .operands = {}, .axes = Places{family.axis}, .options = ask.options};
  for (const Type type : ask.types) question.operands.emplace_back(type, arrange(size.shape));
  if (ask.masked) question.where.emplace(Type::boolean, arrange(size.shape));
  if (family.form) {
    const std::int64_t integers = family.form == Form::keys ? size.shape[family.axis] : size.groups + 1;
    question.groups = {*family.form, Shaped(Type::i32, arrange({integers})), size.groups};
  }
  return question;
}

VEXACT_PARTED_SUITE(GroupSchedules, every_name());

TEST_P(GroupSchedules, MatchTheOracle) {
  const auto [family, ask] = every_pairing()[part()];
  Random random(part());
  std::size_t turn = part();
  for (const Size& size : family->sizes) {
    Question question = question_of(*family, size, *ask);
    // The oracle's time goes by the element, so skews and mixes take turns.
    const bool is_large = count_of(size.shape) > 50'000;
    const std::int64_t rounds = soaked(device().is_cuda() ? 4 : 1) >> (is_large && device().is_cuda() ? 1 : 0);
    for (int round = 0; round < rounds; ++round, ++turn) {
      deal(random, every_skew[turn % every_skew.size()], question);
      fill(random, every_mix[turn % every_mix.size()], question);
      EXPECT_TRUE(answers(question, device())) << "turn " << turn;
    }
  }
}

TEST(GroupsOnTheCpu, OneSumOfShortGroupsInEveryType) {
  Random random(1);
  std::size_t turn = 0;
  for (const Type type : {Type::bf16, Type::f32, Type::f64, Type::i16}) {
    for (const detail::Reduction reduction : {sum, mean, norm, dot}) {
      const Ask ask{"", {reduction}, std::vector(reduction == dot ? 2 : 1, type)};
      for (const Size& size : {Size{{2, 1500}, 600}, Size{{1, 3001}, 150}, Size{{1, 3001}, 40}}) {
        for (int round = 0; round < soaked(2); ++round, ++turn) {
          Question question = question_of({"", Form::offsets, 1, {}}, size, ask);
          deal(random, every_skew[turn / 2 % every_skew.size()], question);
          fill(random, every_mix[turn % every_mix.size()], question);
          EXPECT_TRUE(answers(question, Device::cpu())) << "turn " << turn;
        }
      }
    }
  }
}

TEST(GroupsOnTheCpu, SoManyKeysThatTheyGoInBuckets) {
  Random random(2);
  std::size_t turn = 0;
  for (const Ask& ask : {asks[0], Ask{"", {argmin}, {Type::f32}, true},
                         Ask{"", {dot}, {Type::f64, Type::f64}, false, {.skip_nan = true}}}) {
    Question question =
        question_of({"", Form::keys, 0, {}}, {{70'001}, detail::cpu::tuning::least_bucketed_keys + 5}, ask);
    deal(random, every_skew[turn], question);
    fill(random, every_mix[++turn], question);
    EXPECT_TRUE(answers(question, Device::cpu()));
  }
}

}  // namespace
}  // namespace vexact::test
