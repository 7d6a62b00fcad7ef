#include "interface/expect.hpp"

namespace {

using Floats = std::vector<float>;

/// What the examples name without declaring it.
class Manual : public testing::Test {
 protected:
  static constexpr std::int64_t rows = 4;
  static constexpr std::int64_t columns = 3;

  vx::Device device = vx::Device::cpu();
  vx::Stream queue = nullptr;
  Floats cells = {1, 2, 2, 4, 0, 3, 2, 6, 3, 1, 4, 8};
  float* pointer = cells.data();

  [[nodiscard]] auto matrix() const { return vx::view(pointer, {rows, columns}); }
};

TEST_F(Manual, Preamble) {
#include "interface-1.cpp.inc"
  EXPECT_EQ(vx::sum(cells), 36);
}

TEST_F(Manual, Data) {
  const auto load = [&] { return cells; };
  Floats container = {5, 6};
  const std::int64_t size = rows;
  const std::int64_t stride = columns;
#include "interface-2.cpp.inc"
  a.device().synchronize(queue);
  EXPECT_ARRAY(b, {2}, {5, 6});
  EXPECT_ARRAY(c, {4}, {1, 4, 2, 1});
  EXPECT_ARRAY(odd, {6}, {2, 4, 3, 6, 1, 8});
  EXPECT_EQ(staging.to_host(), cells);
  EXPECT_EQ(host, cells);
}

TEST_F(Manual, Shapes) {
  Floats host = cells;
  const auto other = vx::view(pointer, {columns, rows});
#include "interface-3.cpp.inc"
  EXPECT_ARRAY(inside, {2, 1}, {0, 6});
  EXPECT_EQ(seen(there), seen(m));
  EXPECT_EQ(seen(zeros), seen(f));
}

TEST_F(Manual, Reductions) {
  const Floats a = {1, 2, 6};
  const Floats b = {1, 2, 6.00001F};
#include "interface-4.cpp.inc"
  EXPECT_EQ(d, static_cast<float>(5 + 6.0 * b[2]));
  EXPECT_EQ(s, 9);
  EXPECT_EQ(st.variance, 7);
  EXPECT_TRUE(report.equal());
}

TEST_F(Manual, AxesAndMasks) {
  const auto m = matrix();
  const auto depth = m - 2;
  vx::Tensor<float> out({rows, columns});
  vx::Tensor<float> means({columns});
  vx::Tensor<float> spreads({columns});
#include "interface-5.cpp.inc"
  EXPECT_ARRAY(totals, {4}, {5, 7, 11, 13});
  EXPECT_ARRAY(vx::view(out).select(0, 1), {3}, {0.8F, 0, 0.6F});
  EXPECT_EQ(ocean, 28.0F / 6);
  EXPECT_ARRAY(vx::view(by_row).slice(0, 1, 3), {3}, {0.5, 4.5, 8});
  EXPECT_ARRAY(means, {3}, {2, 3, 4});
  EXPECT_EQ(seen(spreads), seen(all.stdev));
  EXPECT_ARRAY(low, {3}, {1, 0, 2});
  EXPECT_ARRAY(high, {3}, {4, 6, 8});
}

TEST_F(Manual, Expressions) {
  vx::Vector<float> a({104, 0});
  const vx::Vector<float> b({100, 3});
  vx::Vector<float> plus(2);
  vx::Vector<float> minus(2);
  const auto m = matrix().slice(1, 0, 1);
  vx::Tensor<float> y({rows, 1});
#include "interface-6.cpp.inc"
  EXPECT_EQ(r, 5);
  EXPECT_ARRAY(y, {4, 1}, {1, 1, 1, 1});
  EXPECT_ARRAY(plus, {2}, {204, 3});
  EXPECT_ARRAY(minus, {2}, {4, -3});
  EXPECT_ARRAY(half, {2}, {42, 43});
}

TEST_F(Manual, ResultsThatStayOnTheDevice) {
  vx::Vector<float> a({1, 2});
  const vx::Vector<float> b({3, 4});
  vx::Vector<float> alpha(1);
#include "interface-7.cpp.inc"
  EXPECT_ARRAY(a, {2}, {34, 46});
}

TEST_F(Manual, Accumulator) {
  const std::vector<Floats> layers = {{1}, {-1, 1}};
  const auto grid = matrix();
  const auto is_ocean = grid > 7;
  vx::Accumulator from_another_thread;
  from_another_thread.add(Floats{1, 2, 3});
  const Floats a = {1, 2};
  const Floats b = {3, 4};
#include "accumulator-1.cpp.inc"
  EXPECT_EQ(global_norm, 9);
  EXPECT_EQ(all.count, 7);
  EXPECT_EQ(d, 11);
}

TEST_F(Manual, ArrayAccumulator) {
  const auto field = matrix();
  const auto chunk = vx::view(pointer, {3, rows, columns}, {0, columns, 1});
  vx::ArrayAccumulator other({rows, columns});
  other.add(field * 6);
#include "accumulator-2.cpp.inc"
  EXPECT_EQ(seen(mean), seen(field * 2));
}

TEST_F(Manual, Quantiles) {
  const Floats x = {11, 1, 21};
  const std::vector<char> chosen = {1, 0, 0};
  const auto mask = vx::view(chosen) > 0;
  const auto m = matrix();
  const vx::Stream stream = queue;
  vx::Tensor<float> out({rows, columns});
#include "quantiles-1.cpp.inc"
  EXPECT_EQ(middle, 11);
  EXPECT_EQ(high, 11);
  EXPECT_EQ(ends, (Floats{2, 20}));
  EXPECT_ARRAY(bands, {2, 3}, {1, 0.3F, 2.15F, 3.7F, 5.7F, 7.25F});
  EXPECT_ARRAY(vx::view(out).select(0, 3), {3}, {-3, 0, 4});
}

TEST_F(Manual, Words) {
#include "words-1.cpp.inc"
  EXPECT_EQ(n, 4);
  EXPECT_ARRAY(starts, {4}, {0, 4, 8, 10});
  const std::vector<char> letters = shorter.to_host();
  EXPECT_EQ(std::string(letters.begin(), letters.end()), "gpu qq  a hel-");
}

}  // namespace
