// Fused rows against the same steps done one at a time, and the formulas that are made of them.

#include "core/rows.hpp"

#include <cmath>
#include <limits>

#include "engine/backends.hpp"
#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/random_question.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using detail::Op;
using detail::Reduction;

/// A formula as one expression, beside its elements from steps that the CPU has done and stored one by one.
struct Twin {
  Graph lazy;
  Graph stored;
};

Graph stored(const Graph& value) { return detail::tensor_of(value, value.type(), Device::cpu()); }

Twin twin_step(Op op, const std::vector<Twin>& operands) {
  std::vector<Graph> lazy;
  std::vector<Graph> each;
  for (const Twin& operand : operands) {
    lazy.push_back(operand.lazy);
    each.push_back(operand.stored);
  }
  return {step(op, lazy), stored(step(op, each))};
}

bool is_fused(const Graph& output, const Graph& value) {
  const auto plan = detail::plan_rows(std::span(&value, 1), std::span(&output.node()->layout, 1), output.shape());
  const Device device = output.device().value_or(Device::cpu());
  return plan && detail::backend_of(device).holds_rows(*plan, device);
}

/// NaNs may differ in their bits. The reciprocals show the signs of zeros.
testing::AssertionResult has_bits(const Graph& found, const Graph& expected) {
  const auto reciprocal = [](const Graph& x) { return step(Op::divide, {Graph::constant(Scalar::of(1.0)), x}); };
  const Comparison report = detail::compare(stored(found), expected, {});
  if (report.equal() && detail::compare(reciprocal(stored(found)), reciprocal(expected), {}).equal())
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << report.mismatches << " differ, from " << report.first_mismatch.value_or(-1);
}

/// The same seed draws the same formula over any data.
class FormulaDrawer {
 public:
  FormulaDrawer(std::uint64_t seed, const Twin& x, const Twin& weights, const Twin& mask)
      : random_(seed), elements_{x, weights}, mask_(mask) {}

  /// Reductions, each of which feeds back into the elements. The last is the result if it is `of_rows`.
  Twin draw(bool of_rows) {
    Twin latest = elements_[0];
    for (auto left = between(random_, 1, 2); left > 0; --left) {
      Twin row = reduced(latest, true);
      if (one_in(random_, 3)) row = twin_step(one_of(random_, {Op::add, Op::maximum}), {row, reduced(latest, true)});
      if (one_in(random_, 3)) row = twin_step(one_of(random_, {Op::sqrt, Op::negate, Op::rsqrt}), {row});
      latest = twin_step(one_of(random_, {Op::subtract, Op::divide, Op::multiply}), {latest, row});
      if (one_in(random_, 3)) latest = twin_step(Op::add, {latest, elements_[between(random_, 0, 1)]});
      if (one_in(random_, 6)) latest = twin_step(Op::tanh, {latest});
    }
    return of_rows ? twin_step(Op::abs, {reduced(latest, one_in(random_, 2))}) : latest;
  }

 private:
  Twin reduced(const Twin& x, bool keep) {
    using enum Reduction;
    const Reduction reduction = one_of(random_, {sum, sum, mean, norm, variance, stdev, dot, min, max, argmin, argmax});
    const Twin& y = elements_[between(random_, 0, 1)];
    const bool masked = one_in(random_, 4);
    const Options options{.ddof = between(random_, 0, 1), .skip_nan = one_in(random_, 4)};
    const auto as = one_in(random_, 5) ? std::optional(one_of(random_, {Type::bf16, Type::f64})) : std::nullopt;
    const auto of = [&](Graph Twin::* which) {
      const std::array operands{x.*which, y.*which};
      const detail::Selection selection{Places{-1}, keep, masked ? std::optional(mask_.*which) : std::nullopt};
      return Graph::reduce(reduction, std::span(operands).first(reduction == dot ? 2 : 1), selection, as, options);
    };
    return {of(&Twin::lazy), stored(of(&Twin::stored))};
  }

  Random random_;
  std::array<Twin, 2> elements_;
  Twin mask_;
};

/// They reach teams of every size, with whole and ragged packs.
const std::vector<detail::Shape> shapes{{70, 2},   {2, 33, 4}, {37, 13}, {19, 64},  {9, 100},   {7, 768},
                                        {5, 1001}, {3, 2052},  {4096},   {2, 8191}, {2, 16384}, {131, 32}};

void check_formula(std::size_t part, const detail::Shape& shape, Device device) {
  const std::uint64_t seed = part + 100 * setting("VEXACT_SOAK_SEED", 0);
  Random random(seed);
  const Type type = one_of(random, {Type::f32, Type::f32, Type::f64, Type::bf16});
  const bool of_rows = part % 5 == 4;
  const Style style = one_in(random, 4) ? Style{.steps = Places(shape.size(), -1), .halo = 1} : Style();
  Question data{{Reduction::sum, Reduction::mean, Reduction::norm, Reduction::variance},
                {{type, arrange(shape, style)}},
                Places{-1}};
  const auto twin = [&](const Shaped& array) { return Twin{array.on(device), array.on(Device::cpu())}; };
  const auto drawn = [&](Type of, const detail::Shape& own, Distribution distribution) {
    return twin({of, arrange(own), draw(random, distribution, of, count_of(own))});
  };
  const Twin weights = drawn(type, {shape.back()}, Distribution::gaussian);
  const Twin mask = drawn(Type::boolean, shape, Distribution::uniform);

  for (const Mix mix : every_mix) {
    fill(random, mix, data);
    const Twin value = FormulaDrawer(seed, twin(data.operands[0]), weights, mask).draw(of_rows);
    const Graph output = detail::zeros(value.lazy.shape(), value.lazy.type(), device);
    EXPECT_TRUE(is_fused(output, value.lazy) || (device.is_cuda() && shape.back() > 8192));
    assign(output, value.lazy);
    EXPECT_TRUE(has_bits(output, value.stored)) << "mix " << static_cast<int>(mix);
  }
}

VEXACT_PARTED_SUITE(FusedRows, numbered(24));

TEST_P(FusedRows, HaveTheBitsOfTheirSteps) { check_formula(part(), shapes[part() % shapes.size()], device()); }

VEXACT_SUITE(FusedRowsOnGpu, gpu_only);

TEST_P(FusedRowsOnGpu, ThatNeedAClusterOfBlocks) {
  const std::vector<detail::Shape> long_rows{{3, 32772}, {2, 50257}, {2, 65536}, {131072}};
  for (std::size_t part = 0; part < 8; ++part) check_formula(part, long_rows[part % 4], device());
}

/// What the first pass cannot settle, from terms that lie in different blocks.
TEST_P(FusedRowsOnGpu, AClusterSettlesItsDoubts) {
  constexpr std::int64_t length = 200000;
  std::vector<float> elements(2 * length);
  elements[0] = 0x1p100F;
  elements[5000] = 0x1p24F;
  elements[9000] = 1;
  elements[13000] = 0x1p-100F;
  elements[length - 1] = -0x1p100F;
  elements[length + 7] = 3;
  const Tensor<float> x(view(elements).reshape({2, length}), device());
  std::vector<float> expected(length, 0x1p24F + 2);
  expected.resize(2 * length, 3);
  const auto value = isfinite(x) * sum(x, axes(1).keep());
  EXPECT_TRUE(compare(Tensor(value).to_host(), expected).equal());
  if (device().description().find("H100") != std::string::npos) {
    EXPECT_TRUE(is_fused(detail::graph_of(x), detail::graph_of(value)));
  }
}

/// Each row has a scale of its own, and some have elements that are zero, or far smaller.
TEST_P(FusedRowsOnGpu, DivideByTheirValueAtAnyScale) {
  Random random(1);
  const Values values = draw(random, Distribution::gaussian, Type::f32, 1024 * 1024L);
  std::vector<float> elements(values.size());
  for (int i = 0; i < std::ssize(elements); ++i) {
    const int row = i / 1024;
    const auto fall = one_in(random, 50) ? between(random, 0, row % 3 * 90L) : 0;
    elements[i] = static_cast<float>(
        std::ldexp(values[i], (row < 512 ? row % 60 - 30 : row % 270 - 145) - static_cast<int>(fall)));
  }
  const auto on = [&](Device where) {
    const Tensor<float> x(view(elements).reshape({1024, 1024}), where);
    return stored(detail::graph_of(x / sum(x, axes(1).keep())));
  };
  EXPECT_TRUE(has_bits(on(device()), on(Device::cpu())));
}

TEST(FusedRowsOnCpu, KeepTheirLanesFromTileToTile) {
  const std::vector<detail::Shape> many_tiles{{1031, 16}, {3, 57, 100}, {17, 1001}, {3, 8192}};
  for (std::size_t part = 0; part < 12; ++part) check_formula(part, many_tiles[part % 4], Device::cpu());
}

TEST(FusedRowsOnCpu, ReplaceOnePlaceOfEachRow) {
  Tensor<float> x({300, 100}, Device::cpu());
  assign(x, sin(cast<float>(iota())));
  // Some places lie outside their rows.
  const auto place = argmax(x, axes(-1).keep()) * 2 - 50;
  const Tensor<float> doubled(where(iota(100) == Tensor(place), x, x * 2));
  const Tensor<float> kept(where(iota(100) == Tensor(place), x * 2, x));
  EXPECT_TRUE(compare(Tensor<float>(where(iota(100) == place, x * 2, x)), kept).equal());
  assign(x, where(iota(100) == place, x, x * 2));
  EXPECT_TRUE(compare(x, doubled).equal());
}

VEXACT_SUITE(RowFormulas, both_devices);

constexpr float infinity = std::numeric_limits<float>::infinity();

Tensor<float> matrix_of(const std::vector<float>& elements, std::int64_t rows, Device device) {
  return {view(elements).reshape({rows, -1}), device};
}

testing::AssertionResult is(const Expression<float>& value, const std::vector<float>& expected) {
  const std::vector<float> found = Tensor(value).to_host();
  if (compare(found, expected).equal()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it is " << testing::PrintToString(found);
}

TEST_P(RowFormulas, KeepWhatADominantElementWouldHide) {
  const Tensor<float> x = matrix_of(
      {0, -50, -infinity, -infinity, 7, 7, 1, infinity, 2, -infinity, -infinity, -infinity, 1, NAN, 2}, 5, device());
  const float tiny = 0x1.d257d6p-73F;  // e^-50
  const float ln2 = 0x1.62e430p-1F;
  EXPECT_TRUE(is(softmax(x), {1, tiny, 0, 0, 0.5, 0.5, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}));
  EXPECT_TRUE(is(logsumexp(x), {tiny, 7 + ln2, infinity, -infinity, NAN}));
  EXPECT_TRUE(
      is(log_softmax(x), {-tiny, -50, -infinity, -infinity, -ln2, -ln2, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}));
}

TEST_P(RowFormulas, Normalise) {
  const Tensor<float> x = matrix_of({0x1p23F + 1, 0x1p23F + 3, 0x1p23F + 1, 0x1p23F + 3, 2, -2, 2, 2}, 2, device());
  const Vector<float> weight(std::vector<float>{1, 2, 3, 4}, device());
  EXPECT_TRUE(is(layer_norm(view(x).select(0, 0), weight, weight, {.eps = 3}), {0.5, 3, 1.5, 6}));
  EXPECT_TRUE(is(layer_norm(view(x).select(0, 0), weight, {.eps = 3}), {-0.5, 1, -1.5, 2}));
  EXPECT_TRUE(is(rms_norm(view(x).select(0, 1), weight, {.eps = 12}), {0.5, -1, 1.5, 2}));
}

TEST_P(RowFormulas, HaveTheSameBitsInAnyLayoutAndInPlace) {
  Random random(1);
  const Values values = draw(random, Distribution::gaussian, Type::f32, 40 * 300L);
  const Tensor<float> host = matrix_of({values.begin(), values.end()}, 40, Device::cpu());
  // Rows that run across memory are not fused.
  const Tensor<float> columns(view(host).transpose());
  const auto turned = view(columns).transpose();
  const std::vector<float> expected = Tensor(log_softmax(turned)).to_host();
  Tensor<float> x(host, device());
  EXPECT_TRUE(is(layer_norm(x), Tensor(layer_norm(turned)).to_host()));
  EXPECT_TRUE(is_fused(detail::graph_of(x), detail::graph_of(log_softmax(x))));
  assign(x, log_softmax(x));
  EXPECT_EQ(x.to_host(), expected);
}

TEST_P(RowFormulas, FusedExtremesOrderZerosAndSubnormals) {
  const Tensor<float> x = matrix_of({0, -0.0F, -0.0F, 0, 0, 0x1p-149F, -0x1p-149F, -0.0F}, 4, device());
  const Axes rows = axes(1).keep();
  EXPECT_TRUE(is(isfinite(x) * cast<float>(argmin(x, rows) + 2 * argmax(x, rows)), {1, 1, 2, 2, 2, 2, 2, 2}));
}

TEST_P(RowFormulas, AnOutputMayOverlapWhatOnlyReductionsRead) {
  Tensor<float> x = matrix_of({1, 2, 3, 4, 5, 6}, 3, device());
  const Tensor<float> ones = matrix_of({1, 1, 1, 1}, 2, device());
  assign(view(x).slice(0, 1, 2), ones * sum(view(x).slice(0, 0, 2), axes(1).keep()));
  EXPECT_EQ(x.to_host(), (std::vector<float>{1, 2, 3, 3, 7, 7}));
}

TEST(RowFormulaEdges, AnEmptyRowIsOneWithEverythingLeftOut) {
  EXPECT_TRUE(is(logsumexp(Tensor<float>({2, 0})), {-infinity, -infinity}));
}

TEST(RowFormulaEdges, AWiderWeightWidensEveryStep) {
  const std::vector<float> x{1, 2};
  const std::vector<double> ones{1, 1};
  EXPECT_EQ(Tensor(rms_norm(x, ones)).to_host(), Tensor(rms_norm(cast<double>(x))).to_host());
  EXPECT_EQ(Tensor(layer_norm(x, x, ones)).to_host(), Tensor(layer_norm(cast<double>(x), x, ones)).to_host());
}

TEST(RowFormulaErrors, NameTheirCause) {
  const Tensor<float> x({2, 3});
  const std::vector<float> two(2);
  const std::vector<float> three(3);
  EXPECT_TRUE(throws<ValueError>("rms_norm: the weight has shape (2,), and x, of shape (2, 3), needs (3,)",
                                 [&] { rms_norm(x, two); }));
  EXPECT_TRUE(throws<ValueError>("layer_norm: the bias has shape (2,)", [&] { layer_norm(x, three, two); }));
  EXPECT_TRUE(
      throws<ValueError>("layer_norm: eps is -1e-05, and must be 0 or more", [&] { layer_norm(x, {.eps = -1e-5}); }));
  EXPECT_TRUE(throws<ValueError>("rms_norm: eps is nan", [&] { rms_norm(x, {.eps = NAN}); }));
  EXPECT_TRUE(throws<ValueError>("softmax: axis 2 is out of range", [&] { softmax(x, axes(2)); }));
  EXPECT_TRUE(throws<ValueError>("softmax: it takes axes alone", [&] { softmax(x, axes(1).where(x > 0)); }));
}

}  // namespace
}  // namespace vexact::test
