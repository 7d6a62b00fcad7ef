// Shaped views, tensors, axes and masks, on the CPU. tests/cuda/axes.cpp has what differs on a GPU.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <list>
#include <numeric>
#include <tuple>
#include <type_traits>

#include "expect.hpp"

namespace {

using std::int64_t;

class Shapes : public testing::Test {
 protected:
  Shapes() { std::iota(cells.begin(), cells.end(), 0.0F); }

  std::array<float, 24> cells{};
  /// 0 1 2
  /// 3 4 5
  vx::TensorView<float> m = vx::view(cells.data(), {2, 3});
  vx::TensorView<float> cube = vx::view(cells).reshape({2, 3, 4});
};

template <class X>
concept SumsAlongAxes = requires(X x) { vx::sum(x, vx::axes(0), {.ddof = 1, .skip_nan = true}); };

template <class X>
concept LazySumTakesAStream = requires(X x) { vx::sum(x, vx::axes(0), {.stream = nullptr}); };

template <class X>
concept IsMask = requires(X x) { vx::where(x); };

using Matrix = vx::Tensor<float>;
static_assert(SumsAlongAxes<Matrix> && !LazySumTakesAStream<Matrix>, "it belongs to the assign");
static_assert(IsMask<vx::Tensor<bool>> && IsMask<std::vector<std::uint8_t>> && !IsMask<Matrix> && !IsMask<bool>);
static_assert(std::is_same_v<decltype(vx::sum(Matrix(), {1})), float>);
static_assert(std::is_same_v<decltype(vx::sum(Matrix(), vx::axes(1))), vx::Expression<float>>);
static_assert(std::is_same_v<decltype(vx::sum(vx::Tensor<int>(), vx::axes(1))), vx::Expression<int64_t>>);
static_assert(std::is_same_v<decltype(vx::min(vx::Tensor<short>(), vx::axes(1))), vx::Expression<short>>);
static_assert(!vx::Operand<vx::Shape> && !std::is_convertible_v<int, vx::Shape>);
static_assert(!std::is_constructible_v<Matrix, std::vector<bool>> && !std::is_constructible_v<Matrix, std::list<int>>);
static_assert(!std::is_constructible_v<vx::TensorView<float>, vx::TensorView<const float>>);
static_assert(std::is_nothrow_move_constructible_v<Matrix> && std::is_nothrow_move_assignable_v<Matrix>);

TEST_F(Shapes, ViewsOfPointers) {
  const std::size_t rows = 2;
  EXPECT_ARRAY(vx::view(cells.data(), {rows, 2}, vx::Device::cpu()), {2, 2}, {0, 1, 2, 3});
  EXPECT_ARRAY(vx::view(cells.data(), {rows, 2}, {1, 5}), {2, 2}, {0, 5, 1, 6});
  EXPECT_ARRAY(vx::view(&cells[9], {2, 2}, {-4, 0}, vx::Device::cpu()), {2, 2}, {9, 9, 5, 5});
  EXPECT_ARRAY(vx::view(cells.data(), {3}, {2}), {3}, {0, 2, 4});
  EXPECT_ARRAY(vx::view(cells.data(), std::vector<std::size_t>{1, 2}), {1, 2}, {0, 1});
  EXPECT_ARRAY(vx::view(&cells[7], vx::Shape()), {}, {7});
  EXPECT_ARRAY(vx::view(static_cast<float*>(nullptr), {0, 3}), {0, 3}, {});

  const vx::TensorView<const float> same = cube;
  EXPECT_TRUE(same.data() == cells.data() && same.size() == 24 && same.device() == vx::Device::cpu());
  EXPECT_EQ(same.strides(), (vx::Strides{12, 4, 1}));
  EXPECT_ARRAY(vx::TensorView(vx::view(cells).slice(5, 2, -1)), {2}, {5, 4});
  EXPECT_ARRAY(vx::TensorView<int>(), {0}, {});
}

TEST_F(Shapes, SlicesAndTransposes) {
  const auto grid = vx::view(cells).reshape({4, 6});
  EXPECT_ARRAY(grid.slice(0, 1, 2).slice(1, 1, 4), {2, 4}, {7, 8, 9, 10, 13, 14, 15, 16});
  EXPECT_ARRAY(m.slice(-1, 2, 2, -2), {2, 2}, {2, 0, 5, 3});
  EXPECT_ARRAY(m.slice(0, 2, 0).slice(1, 1, 2), {0, 2}, {});
  EXPECT_ARRAY(m.select(1, 2), {2}, {2, 5});
  EXPECT_ARRAY(m.select(0, 1).select(0, 1), {}, {4});
  EXPECT_ARRAY(m.transpose(), {3, 2}, {0, 3, 1, 4, 2, 5});
  EXPECT_EQ(cube.transpose({-1, 0, 1}).shape(), (vx::Shape{4, 2, 3}));
  EXPECT_EQ(cube.transpose({-1, 0, 1}).strides(), (vx::Strides{1, 12, 4}));
}

TEST_F(Shapes, ReshapesKeepCOrderOrAreRefused) {
  EXPECT_ARRAY(m.reshape({-1, 1, 2}), {3, 1, 2}, {0, 1, 2, 3, 4, 5});
  EXPECT_ARRAY(vx::view(cells).slice(9, 4, -3).reshape({2, 2}), {2, 2}, {9, 6, 3, 0});
  EXPECT_ARRAY(m.slice(0, 0, 0).reshape({-1, 5}), {0, 5}, {});
  const auto gapped = cube.slice(2, 0, 2);
  for (const vx::Shape& shape : {vx::Shape{6, 2}, {3, 2, 2}, {1, 6, 1, 2, 1}}) {
    EXPECT_EQ(seen(gapped.reshape(shape)).elements, seen(gapped).elements);
  }
  EXPECT_REFUSED(gapped.reshape({3, 4}),
                 "reshape: the shape (2, 3, 2) with strides (12, 4, 1) cannot become the shape (3, 4) without moving "
                 "elements: copy it to a Tensor first");
  EXPECT_THROW(std::ignore = m.transpose().reshape({6}), vx::ValueError);
  EXPECT_REFUSED(m.reshape({4, -1}), "reshape: the 6 elements of the shape (2, 3) do not make the shape (4, -1)");
  for (const vx::Shape& shape : {vx::Shape{7}, {-1, -1}, {-2, -3}, {0, -1}, {INT64_MAX, 4}}) {
    EXPECT_THROW(std::ignore = m.reshape(shape), vx::ValueError);
  }
  EXPECT_THROW(std::ignore = m.slice(0, 0, 0).reshape({0, -1}), vx::ValueError);
}

TEST_F(Shapes, BadViews) {
  float* const p = cells.data();
  EXPECT_REFUSED(vx::view(p, {2, -3}), "view: the shape (2, -3) is negative or too large");
  EXPECT_THROW(vx::view(p, {int64_t{1} << 40, int64_t{1} << 40}, {0, 0}), vx::ValueError);
  EXPECT_REFUSED(vx::view(p, {2, 3}, {1}), "view: the strides (1,) are not one for each axis of the shape (2, 3)");
  EXPECT_REFUSED(vx::view(p, {2, 3}, {1, INT64_MIN}),
                 "view: the size 3 times the stride -9223372036854775808 is beyond any memory");
  EXPECT_REFUSED(vx::view(static_cast<float*>(nullptr), {1, 1}), "view: the pointer is null");
  EXPECT_REFUSED(m.slice(2, 0, 1), "slice: axis 2 is out of range for the shape (2, 3)");
  EXPECT_REFUSED(m.slice(-1, 1, 3),
                 "slice: 3 places from 1 in steps of 1 do not lie within axis 1 of the shape (2, 3)");
  EXPECT_THROW(std::ignore = m.slice(0, 0, -1), vx::ValueError);
  EXPECT_THROW(std::ignore = m.slice(1, 1, 3, INT64_MIN), vx::ValueError);
  EXPECT_REFUSED(m.select(0, -1), "select: the index -1 does not lie within axis 0 of the shape (2, 3)");
  EXPECT_REFUSED(m.transpose({0}), "transpose: the order (0,) does not name each axis of the shape (2, 3)");
  EXPECT_REFUSED(m.transpose({1, -1}), "transpose: axis -1 is repeated for the shape (2, 3)");
}

TEST_F(Shapes, Tensors) {
  EXPECT_ARRAY(Matrix({1, 2}), {1, 2}, {0, 0});
  EXPECT_ARRAY(Matrix({2}), {2}, {0, 0});
  EXPECT_ARRAY(Matrix({0}, vx::Device::cpu()), {0}, {});
  EXPECT_ARRAY(Matrix(vx::Shape()), {}, {0});
  EXPECT_EQ(Matrix(m.shape()).size(), 6);
  EXPECT_ARRAY(Matrix(std::vector{2, 3}), {2}, {2, 3});
  EXPECT_EQ(vx::Tensor(m > 3).to_host(), (std::vector{false, false, false, false, true, true}));
  EXPECT_EQ(vx::Vector(m.transpose()).to_host(), (std::vector<float>{0, 3, 1, 4, 2, 5}));

  vx::Tensor turned(m.transpose());
  const vx::Tensor copied = turned;
  EXPECT_EQ(turned.data()[1], 3);
  vx::assign(vx::view(turned).select(1, 0), -1);
  EXPECT_ARRAY(copied, {3, 2}, {0, 3, 1, 4, 2, 5});
  const Matrix moved = std::move(turned);
  EXPECT_ARRAY(moved, {3, 2}, {-1, 3, -1, 4, -1, 5});
  EXPECT_ARRAY(turned, {0}, {});  // NOLINT(bugprone-use-after-move)

  const auto outlives = vx::sum(Matrix(m), vx::axes(0).where(vx::Tensor(m > 0)));
  EXPECT_ARRAY(outlives, {3}, {3, 5, 7});
  EXPECT_REFUSED(Matrix({2, -1}), "Tensor: the shape (2, -1) is negative or too large");
  EXPECT_REFUSED(Matrix(vx::iota()), "Tensor: the expression has no shape: it needs an array, or iota with a size");
}

TEST_F(Shapes, ExpressionsBroadcast) {
  const vx::Vector<float> row({10, 20, 30});
  EXPECT_EQ((m + row).shape(), (vx::Shape{2, 3}));
  EXPECT_EQ(row.shape(), vx::view(row).shape());
  EXPECT_ARRAY(m + row, {2, 3}, {10, 21, 32, 13, 24, 35});
  EXPECT_ARRAY(m.slice(1, 1, 1) * row, {2, 3}, {10, 20, 30, 40, 80, 120});
  EXPECT_ARRAY(m.transpose() * 10 + vx::iota(), {3, 2}, {0, 31, 12, 43, 24, 55});
  EXPECT_ARRAY(row - vx::scalar(m.select(0, 1).slice(0, 0, 1)), {3}, {7, 17, 27});
  vx::assign(m, row);
  EXPECT_ARRAY(m, {2, 3}, {10, 20, 30, 10, 20, 30});
}

TEST_F(Shapes, EveryReductionAlongAnAxis) {
  const Matrix x(vx::view(std::span<const float>(std::array<float, 4>{3, -4, 12, 5})).reshape({2, 2}));
  const auto rows = vx::axes(1);
  EXPECT_ARRAY(vx::sum(x, rows), {2}, {-1, 17});
  EXPECT_ARRAY(vx::mean(x, rows), {2}, {-0.5, 8.5});
  EXPECT_ARRAY(vx::norm(x, rows), {2}, {5, 13});
  EXPECT_ARRAY(vx::variance(x, rows, {.ddof = 1}), {2}, {24.5, 24.5});
  EXPECT_ARRAY(vx::stdev(x, rows), {2}, {3.5, 3.5});
  EXPECT_ARRAY(vx::min(x, rows), {2}, {-4, 5});
  EXPECT_ARRAY(vx::max(x, rows), {2}, {3, 12});
  EXPECT_ARRAY(vx::argmin(x, rows), {2}, {1, 1});
  EXPECT_ARRAY(vx::argmax(x, rows), {2}, {0, 0});
  EXPECT_ARRAY(vx::count(x, rows), {2}, {2, 2});
  EXPECT_ARRAY(vx::dot(x, m.select(0, 1).slice(0, 0, 2), rows), {2}, {-7, 56});
  EXPECT_ARRAY(vx::max_abs_diff(x, x * 2, rows), {2}, {4, 12});
}

TEST_F(Shapes, ChoosingAxes) {
  EXPECT_ARRAY(vx::sum(cube, vx::axes(0, -1)), {3}, {60, 92, 124});
  EXPECT_ARRAY(vx::sum(cube, vx::axes(std::vector{2, 0}).keep()), {1, 3, 1}, {60, 92, 124});
  EXPECT_ARRAY(vx::argmax(cube, vx::axes(2, 0).keep(false)), {3}, {7, 7, 7});
  EXPECT_ARRAY(vx::sum(m, vx::axes(std::vector<int>())), {2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_ARRAY(vx::sum(cube, vx::all_axes()), {}, {276});
  EXPECT_ARRAY(vx::max(vx::sum(m, vx::axes(0)), vx::all_axes().keep()), {1}, {7});
  EXPECT_EQ(vx::max(vx::sum(m, vx::axes(1))), 12);
  EXPECT_EQ(vx::variance(m, {1}), 3.5);
  EXPECT_EQ(vx::argmax(m.transpose() == 1), 2);
}

TEST_F(Shapes, AReductionIsComputedWhenItIsAssigned) {
  const auto centred = m - vx::mean(m, vx::axes(-1).keep());
  cells[5] = 8;
  vx::assign(m, centred);
  EXPECT_ARRAY(m, {2, 3}, {-1, 0, 1, -2, -1, 3});
}

TEST_F(Shapes, StatsAlongAxes) {
  cells[1] = NAN;
  const auto lazy = vx::stats<double>(m, vx::axes(1), {.ddof = 1, .skip_nan = true});
  const vx::TensorStats<float, double> all = vx::evaluate(lazy);
  EXPECT_ARRAY(all.count, {2}, {2, 3});
  EXPECT_ARRAY(all.skipped, {2}, {1, 0});
  EXPECT_ARRAY(all.sum, {2}, {2, 12});
  EXPECT_ARRAY(all.mean, {2}, {1, 4});
  EXPECT_ARRAY(all.variance, {2}, {2, 1});
  EXPECT_ARRAY(all.stdev, {2}, {std::sqrt(2.0), 1});
  EXPECT_ARRAY(all.norm, {2}, {2, std::sqrt(50.0)});
  EXPECT_ARRAY(all.min, {2}, {0, 3});
  EXPECT_ARRAY(all.max, {2}, {2, 5});
  EXPECT_ARRAY(all.argmin, {2}, {0, 0});
  EXPECT_ARRAY(all.argmax, {2}, {2, 2});

  std::vector<double> mean(2);
  std::vector<int64_t> count(2);
  vx::assign(std::tie(mean, count), std::tuple{lazy.mean, lazy.count});
  EXPECT_EQ(std::tuple(mean, count), std::tuple(all.mean.to_host(), all.count.to_host()));
  const auto [low, high] = vx::evaluate(std::tuple{lazy.min, lazy.max + 1});
  EXPECT_ARRAY(high - low, {2}, {3, 3});
  EXPECT_REFUSED(vx::evaluate(std::tuple{lazy.min, m + 1}),
                 "evaluate: unequal shapes: one operand has shape (2,) and another has shape (2, 3)");
  EXPECT_ARRAY(vx::evaluate(vx::stats(cube.slice(1, 0, 0), vx::axes(1, 2))).argmax, {2}, {-1, -1});
}

TEST_F(Shapes, Masks) {
  cells[1] = NAN;
  const std::array<std::uint8_t, 3> outer{1, 0, 255};
  const vx::Where mask = vx::where(outer);  // 0 2, 3 5
  EXPECT_EQ(std::tuple(vx::sum(m, mask), vx::mean(m, mask), vx::count(m, mask)), std::tuple(10, 2.5, 4));
  EXPECT_EQ(std::tuple(vx::variance(m, mask, {3}), vx::dot(m, m, mask)), std::tuple(13, 38));
  EXPECT_EQ(std::tuple(vx::min(m, mask), vx::max(m, mask), vx::max_abs_diff(m, -m, mask)), std::tuple(0, 5, 10));
  EXPECT_EQ(std::tuple(vx::argmin(m, vx::where(m > 2)), vx::argmax(m, mask)), std::tuple(3, 5));
  EXPECT_EQ(std::tuple(vx::norm(m, vx::where((m > 2) & (m < 5))), vx::stdev(m, vx::where(m < 3))), std::tuple(5, 1));
  EXPECT_EQ(std::tuple(vx::count(m), vx::count(m, {.skip_nan = true}), vx::stats(m, mask).skipped),
            std::tuple(6, 5, 2));
  const vx::Comparison report = vx::compare(m, vx::maximum(m, 1), vx::where(m > 0), {.nan_differs = true});
  EXPECT_TRUE(report.equal() && report.count == 4);
  EXPECT_THROW(vx::min(m, vx::where(m > 9)), vx::ValueError);

  EXPECT_ARRAY(vx::sum(m, vx::axes(1).where(outer)), {2}, {2, 8});
  EXPECT_ARRAY(vx::argmin(m, vx::axes(0).where(outer).keep().where(m > 0)), {1, 3}, {1, -1, 0});
  EXPECT_ARRAY(vx::count(m, vx::axes(0), {.skip_nan = true}), {3}, {2, 1, 2});

  std::array<double, 1> result{};
  vx::sum_into(result, m, mask);
  EXPECT_EQ(result[0], 10);
  vx::norm_into(result, m, mask, {});
  EXPECT_EQ(result[0], std::sqrt(38.0));
  vx::dot_into(result, m, m, mask);
  EXPECT_EQ(result[0], 38);

  vx::Accumulator total;
  total.add(m, mask);
  total.add(m.transpose() * 2, vx::where(m.transpose() == 3), {.threads = 1});
  total.add_products(m, m, mask);
  EXPECT_EQ(std::tuple(total.sum(), total.dot(), total.count(), total.skipped(), total.argmax()),
            std::tuple(16, 38, 5, 7, 7));
}

TEST_F(Shapes, HalfResultsAreRoundedOnce) {
  // Through f32 these would fall on a tie, and go down to 1.
  const std::array for_f16{1.0F, 0x1p-11F, 0x1p-40F};
  const std::array for_bf16{1.0F, 0x1p-8F, 0x1p-40F};
  EXPECT_EQ(vx::sum<vx::Float16>(for_f16).bits, 0x3c01);
  EXPECT_EQ(vx::stats<vx::BFloat16>(for_bf16).sum.bits, 0x3f81);
  EXPECT_EQ(vx::sum<vx::BFloat16>(for_bf16, vx::where(vx::view(for_bf16) > 0)).bits, 0x3f81);
  EXPECT_EQ(vx::Tensor(vx::sum<vx::Float16>(for_f16, vx::axes(0))).data()->bits, 0x3c01);
  std::array<vx::BFloat16, 1> result{};
  vx::sum_into(result, for_bf16);
  EXPECT_EQ(result[0].bits, 0x3f81);

  vx::Accumulator total;
  total.add(for_f16);
  EXPECT_EQ(total.sum<vx::Float16>().bits, 0x3c01);
  EXPECT_EQ(total.stats<vx::Float16>().sum.bits, 0x3c01);
  EXPECT_EQ(total.norm<vx::BFloat16>().bits, 0x3f80);
}

TEST_F(Shapes, Copies) {
  Matrix turned({3, 2});
  vx::copy(vx::view(turned).transpose(), m);
  EXPECT_ARRAY(turned, {3, 2}, {0, 3, 1, 4, 2, 5});
  EXPECT_REFUSED(vx::copy(turned, m), "copy: the destination has shape (3, 2) and the source has shape (2, 3)");
  EXPECT_REFUSED(vx::copy(m, cube.select(0, 1).select(1, 0)),
                 "copy: the destination has shape (2, 3) and the source has shape (3,)");
}

TEST_F(Shapes, BadAxesAndShapes) {
  const vx::Vector<float> two(2);
  const vx::Vector<float> six(6);
  EXPECT_REFUSED(vx::sum(m, vx::axes(2)), "sum: axis 2 is out of range for the shape (2, 3)");
  EXPECT_REFUSED(vx::max(m, vx::axes(-3)), "max: axis -3 is out of range for the shape (2, 3)");
  EXPECT_REFUSED(vx::mean(m, vx::axes(0, -2)), "mean: axis -2 is repeated for the shape (2, 3)");
  EXPECT_REFUSED(vx::stats(m, vx::axes(2)), "stats: axis 2 is out of range for the shape (2, 3)");
  EXPECT_REFUSED(m + two, "add: the shapes do not broadcast: one operand has shape (2, 3) and another has shape (2,)");
  EXPECT_REFUSED(vx::dot(m, six), "dot: unequal shapes: one operand has shape (2, 3) and another has shape (6,)");
  EXPECT_THROW(vx::dot(m, m.select(0, 0)), vx::ValueError);
  EXPECT_THROW(vx::dot(m, two, vx::axes(1)), vx::ValueError);
  EXPECT_THROW(vx::compare(m, m.transpose()), vx::ValueError);
  EXPECT_THROW(vx::max_abs_diff(m, m.select(0, 0), vx::axes(1)), vx::ValueError);
  const std::string bad_mask = "sum: where has shape (2,), which does not broadcast to the shape (2, 3)";
  EXPECT_REFUSED(vx::sum(m, vx::where(two > 0)), bad_mask);
  EXPECT_REFUSED(vx::sum(m, vx::axes(0).where(two > 0)), bad_mask);
}

TEST_F(Shapes, BadOutputsAreLeftAsTheyWere) {
  const auto before = cells;
  const auto square = vx::view(cells.data(), {3, 3});
  const auto spare = vx::view(&cells[12], {2, 3});
  EXPECT_REFUSED(vx::assign(spare, m.transpose()),
                 "assign: the output has shape (2, 3), to which its value's shape (3, 2) does not broadcast");
  EXPECT_REFUSED(vx::assign(spare.select(1, 0), vx::sum(m, vx::axes(1).keep())),
                 "assign: the output has shape (2,), to which its value's shape (2, 1) does not broadcast");
  EXPECT_REFUSED(vx::assign(m, m - m.select(0, 0)),
                 "assign: the output overlaps an input without being exactly that input: one operand has shape (3,) "
                 "and the output has shape (2, 3)");
  EXPECT_REFUSED(vx::assign(m.select(0, 0), vx::sum(m, vx::axes(0))),
                 "assign: the output of a reduction overlaps its input: one operand has shape (2, 3) and the output "
                 "has shape (3,)");
  EXPECT_REFUSED(
      vx::assign(vx::view(cells.data(), {2, 3}, {2, 1}), 1),
      "assign: the output overlaps itself, as with a stride of zero: it has shape (2, 3) and strides (2, 1)");
  EXPECT_THROW(vx::assign(square, square.transpose()), vx::ValueError);
  EXPECT_THROW(vx::copy(square, square.transpose()), vx::ValueError);
  EXPECT_THROW(vx::assign(std::tuple{spare.select(0, 0), m.select(0, 1)},
                          std::tuple{vx::min(m, vx::axes(0)), vx::max(m, vx::axes(0))}),
               vx::ValueError);
  EXPECT_EQ(cells, before);
}

TEST(Names, KeysAreCountedWithTheOptionsGiven) {
  const std::vector<int> keys = {1, 0, 1};
  EXPECT_ARRAY(vx::count(keys, vx::by(keys, {.threads = 1})), {2}, {1, 2});
  EXPECT_THROW(vx::by(keys, {.threads = -1}), vx::ValueError);
}

TEST(Names, TheStandardAlgorithmsAreNotCaptured) {
  using namespace std;
  using namespace vexact;
  const list<int> few{1, 2, 1};
  EXPECT_EQ(count(few.begin(), few.end(), 1), 2);
  EXPECT_EQ(max(few, list<int>{3}).size(), 1);
}

TEST(Names, CountGivesWayToTheOneForWords) {
  using namespace vexact;
  using namespace vexact::words;
  const std::string text = "to be";
  EXPECT_EQ(count(text), 2);
  EXPECT_EQ(count(Vector<char>(text), {}), 2);
  EXPECT_EQ(vexact::count(text), 5);
}

}  // namespace
