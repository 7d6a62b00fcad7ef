// Other libraries' arrays, as small types with the same members. Each holds 0 1 2 / 3 4 5 unless it says otherwise.

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

#include "expect.hpp"

namespace {

using Pair = std::array<std::ptrdiff_t, 2>;

const std::array<float, 7> by_rows{0, 1, 2, 3, 4, 5, 6};
const std::array<float, 6> by_columns{0, 3, 1, 4, 2, 5};
constexpr Pair two_by_three{2, 3};

template <class Reference = const float&, bool Strided = true>
struct Mdspan {
  using reference = Reference;

  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return Strided; }
  [[nodiscard]] const float* const& data_handle() const { return first; }
  static std::size_t size() { return 6; }
  static std::size_t extent(std::size_t axis) { return two_by_three.at(axis); }
  static std::size_t stride(std::size_t axis) { return axis + 1; }

  const float* first = by_columns.data();
};

/// With one axis, it is the first row.
template <unsigned Rank>
struct KokkosView {
  struct memory_space {  // NOLINT(readability-identifier-naming)
    static constexpr const char* name() { return "Host"; }
  };
  static constexpr unsigned rank = Rank;

  static const float* data() { return by_columns.data(); }
  static std::size_t size() { return 3 * std::size_t{Rank}; }
  static std::size_t extent(std::size_t axis) { return two_by_three.at(axis + 2 - Rank); }
  static std::size_t stride(std::size_t axis) { return axis + 3 - Rank; }
};

struct Xtensor {
  static const float* data() { return by_rows.data(); }
  [[nodiscard]] std::size_t data_offset() const { return offset; }
  [[nodiscard]] std::size_t size() const { return vx::view(data(), sizes, steps).size(); }
  [[nodiscard]] const std::vector<std::size_t>& shape() const { return sizes; }
  [[nodiscard]] const std::vector<std::ptrdiff_t>& strides() const { return steps; }

  std::vector<std::size_t> sizes{2, 3};
  std::vector<std::ptrdiff_t> steps{3, 1};
  std::size_t offset = 0;
};

/// Its columns are numbered from -1, and its `size()` is that of the first axis.
struct MultiArray {
  static const float* data() { return by_rows.data(); }
  static const float* origin() { return &by_rows[1]; }
  static std::size_t size() { return 2; }
  static std::size_t num_dimensions() { return 2; }
  static const std::ptrdiff_t* shape() { return two_by_three.data(); }
  [[nodiscard]] const std::ptrdiff_t* strides() const { return steps.data(); }
  [[nodiscard]] const std::ptrdiff_t* index_bases() const { return bases.data(); }

  Pair steps{3, 1};
  Pair bases{0, -1};
};

/// Nothing says what its strides count.
struct Homemade {
  static const float* data() { return by_columns.data(); }
  static int size() { return 6; }
  static Pair shape() { return two_by_three; }
  [[nodiscard]] Pair strides() const { return steps; }

  Pair steps{1, 2};
};

struct Pybind : Homemade {
  static int itemsize() { return 4; }
};

struct NoStrides {
  static const float* data() { return by_columns.data(); }
  static int size() { return 6; }
  static Pair shape() { return two_by_three; }
};

struct Armadillo {
  static const float* memptr() { return by_columns.data(); }
  static int size() { return 6; }
};

static_assert(!vx::Operand<Mdspan<float>>, "its accessor changes the elements");
static_assert(!vx::Operand<Mdspan<const float&, false>> && !vx::Operand<Armadillo>);

template <class Array>
void expect_the_matrix(const Array& array) {
  EXPECT_ARRAY(array, {2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_ARRAY(vx::sum(array, vx::axes(0)), {3}, {3, 5, 7});
  EXPECT_ARRAY(vx::view(array).slice(1, 1, 2, 1).transpose(), {2, 2}, {1, 4, 2, 5});
  EXPECT_EQ(vx::sum(array), 15);
  EXPECT_EQ(vx::argmax(vx::view(array) == 1), 1);
}

TEST(Libraries, AreReadWithTheirShapes) {
  expect_the_matrix(Mdspan<>());
  expect_the_matrix(KokkosView<2>());
  expect_the_matrix(Xtensor());
  expect_the_matrix(MultiArray());
  expect_the_matrix(Homemade());
  expect_the_matrix(Homemade{.steps = {4, 8}});
  expect_the_matrix(Pybind{{.steps = {4, 8}}});
  EXPECT_ARRAY((Xtensor{{2, 2}, {3, -1}, 2}), {2, 2}, {2, 1, 5, 4});
  EXPECT_ARRAY(vx::view(Mdspan<>(), vx::Device::cpu()).slice(0, 1, 1), {1, 3}, {3, 4, 5});
}

TEST(Libraries, StridesInDoubtAreRefused) {
  EXPECT_REFUSED(vx::sum(Homemade{.steps = {4, 16}}),
                 "view: the shape (2, 3) with strides (4, 16) may count bytes or elements: pass its pointer, shape and "
                 "strides to vx::view");
  EXPECT_REFUSED(vx::sum(Pybind{{.steps = {4, 6}}}),
                 "view: the shape (2, 3) with strides (4, 6), in bytes, is not aligned for f32");
}

TEST(Libraries, WhatWasRightForAFlatContainerStaysSo) {
  const std::vector<float> six{1, 0, 0, 0, 0, 10};
  const Xtensor matrix;
  EXPECT_EQ(vx::dot(matrix, six), 50);
  EXPECT_ARRAY(vx::view(matrix) + six, {6}, {1, 1, 2, 3, 4, 15});
  std::vector<float> out(6);
  vx::copy(out, matrix);
  EXPECT_TRUE(vx::compare(matrix, out).equal());
  const vx::View<const float> flat = vx::view(matrix);
  EXPECT_EQ(flat.size(), 6);
  EXPECT_ARRAY(vx::view(matrix).slice(2, 2), {2}, {2, 3});
  EXPECT_ARRAY(vx::view(matrix).slice(1, 2, 3), {2}, {1, 4});
  const Xtensor line{{6}, {1}};
  EXPECT_ARRAY(vx::view(line).slice(1, 2, 3), {2}, {1, 4});
  const KokkosView<1> row;
  const vx::View deduced = vx::view(row);
  EXPECT_ARRAY(deduced, {3}, {0, 1, 2});
  EXPECT_EQ(vx::dot(NoStrides(), six), 50);
}

TEST(Libraries, WhatWasWrongIsRefused) {
  const std::vector<float> six(6);
  const KokkosView<2> columns;
  EXPECT_REFUSED(vx::dot(columns, six), "dot: unequal shapes: one operand has shape (2, 3) and another has shape (6,)");
  EXPECT_REFUSED(
      vx::view(columns).slice(0, 2),
      "view: this takes one axis, and the shape (2, 3) with strides (1, 2) is not one stride apart in C order");
  const vx::TensorView plain = vx::view(columns);
  EXPECT_ARRAY(plain.slice(0, 1, 1), {1, 3}, {3, 4, 5});
}

}  // namespace
