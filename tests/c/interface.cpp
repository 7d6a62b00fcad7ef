#include <array>
#include <cmath>
#include <thread>

#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/oracle.hpp"
#include "vexact/vexact.h"
#include "vexact/vexact.hpp"

// As in C, the fields that are left out are zero.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace vexact::test {
namespace {

using detail::Reduction;
using Numbers = std::vector<std::int64_t>;

VEXACT_SUITE(FromC, both_devices);

constexpr std::size_t options_size = sizeof(vexact_options);

/// The shape and strides must outlive it.
vexact_array array_of(const Graph& graph, const Numbers& shape, const std::int64_t* strides = nullptr) {
  const detail::Array flat = graph.flat().value_or(detail::Array());
  return {flat.data,
          1 + static_cast<int>(flat.type),
          flat.device.is_cuda() ? VEXACT_CUDA(flat.device.index()) : VEXACT_CPU,
          static_cast<int>(shape.size()),
          shape.data(),
          strides};
}

testing::AssertionResult is(int status, int wanted, const std::string& text = "") {
  if (status == wanted && std::string(vexact_last_error()).find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ", and the last error is: " << vexact_last_error();
}

TEST_P(FromC, OneResultIsTheOracles) {
  const std::vector<std::pair<int, Reduction>> all{
      {VEXACT_SUM, Reduction::sum},       {VEXACT_MEAN, Reduction::mean},
      {VEXACT_NORM, Reduction::norm},     {VEXACT_VARIANCE, Reduction::variance},
      {VEXACT_STDEV, Reduction::stdev},   {VEXACT_MIN, Reduction::min},
      {VEXACT_MAX, Reduction::max},       {VEXACT_ARGMIN, Reduction::argmin},
      {VEXACT_ARGMAX, Reduction::argmax}, {VEXACT_MAX_ABS_DIFF, Reduction::max_abs_diff},
      {VEXACT_DOT, Reduction::dot}};
  for (int seed = 0; seed < 45; ++seed) {
    Random random(seed);
    // Any other type would have a GPU compile a kernel for each reduction.
    const auto type = device().is_cuda() ? one_of(random, {Type::f32, Type::f64}) : Type(seed % detail::type_count);
    const Numbers shape{draw_length(random, 300)};
    const Column x{type, draw(random, type, shape[0])};
    const Column y{type, draw(random, type, shape[0])};
    const std::array held{place(type, x.values, device()), place(type, y.values, device())};
    const std::array arrays{array_of(held[0], shape), array_of(held[1], shape)};
    const vexact_options options{.size = options_size, .ddof = seed % 2, .flags = seed % 3 == 0 ? VEXACT_SKIP_NAN : 0U};
    const std::optional<Type> as = seed % 4 == 0 ? std::optional(Type::f32) : std::nullopt;
    for (const auto& [number, reduction] : all) {
      const std::optional<Scalar> expected = expected_result(reduction, x, y, as, {options.ddof, options.flags != 0});
      Scalar found{expected ? expected->type : detail::default_type(reduction, type, type)};
      const vexact_array out{.data = &found.bits, .type = 1 + static_cast<int>(found.type)};
      const int status = vexact_reduce(number, &arrays[0], number >= VEXACT_DOT ? &arrays[1] : nullptr, &out, &options);
      ASSERT_EQ(status == VEXACT_OK, expected.has_value()) << seed << ": " << vexact_last_error();
      ASSERT_TRUE(!expected || same(found, *expected)) << "seed " << seed << ", " << name_of(reduction);
    }
  }
}

TEST_P(FromC, AxesMasksAndStridesToAnOutputOnEitherDevice) {
  const Graph grid = place(Type::f64, {0x1p80, 1, -0x1p80, 50, 2, 3, 4, 60}, device());
  const Graph mask = place(Type::i32, {256, -1, 1, 0}, device());
  const Numbers wide{2, 4};
  const Numbers tall{4, 2};
  const Numbers row{4};
  const Numbers two{2};
  const Numbers kept{2, 1};
  const Numbers axes{-1, 1};
  const Numbers gaps{2, 1};
  const vexact_array where = array_of(mask, row);
  for (const Device home : {Device::cpu(), device()}) {
    const Graph results = place(Type::f32, {-1, -1, -1}, home);
    vexact_array x = array_of(grid, wide);
    vexact_array out = array_of(results, kept, gaps.data());
    vexact_options options{.size = options_size, .axes = &axes[0], .axis_count = 1, .where = &where};
    ASSERT_TRUE(is(vexact_reduce(VEXACT_SUM, &x, nullptr, &out, &options), VEXACT_OK));
    EXPECT_EQ(fetch(results, home), (Values{1, -1, 9}));

    vexact_options enqueued = options;
    enqueued.stream = reinterpret_cast<void*>(2);  // NOLINT(performance-no-int-to-ptr): cudaStreamPerThread
    ASSERT_TRUE(is(vexact_reduce(VEXACT_MEAN, &x, nullptr, &out, &enqueued), VEXACT_OK));
    home.synchronize(static_cast<Stream>(enqueued.stream));
    EXPECT_EQ(fetch(results, home), (Values{1.F / 3, -1, 3}));

    // The same memory, as Fortran would declare it.
    const Graph places = place(Type::i64, {-1, -1}, home);
    x = array_of(grid, tall);
    out = array_of(places, two);
    options.axes = &axes[1];
    options.flags = VEXACT_FORTRAN_ORDER;
    ASSERT_TRUE(is(vexact_reduce(VEXACT_ARGMAX, &x, nullptr, &out, &options), VEXACT_OK));
    EXPECT_EQ(fetch(places, home), (Values{1, 3}));

    out = array_of(results, {});
    ASSERT_TRUE(is(vexact_reduce(VEXACT_SUM, &x, nullptr, &out, nullptr), VEXACT_OK));
    EXPECT_EQ(fetch(results, home), (Values{120, -1, 3}));
  }
}

TEST_P(FromC, AccumulatorsOfBothKindsAreSavedMergedAndRead) {
  const Graph grid = place(Type::f64, {0x1p80, 1, -0x1p80, 2, 3, 4}, device());
  const Numbers shape{2, 3};
  const Numbers rows{2};
  const std::int64_t axis = 1;
  const vexact_array x = array_of(grid, shape);
  for (const int rank : {0, 1}) {
    vexact_accumulator* sums = nullptr;
    ASSERT_TRUE(is(
        rank == 0 ? vexact_accumulator_create(&sums) : vexact_accumulator_create_array(1, rows.data(), &sums, nullptr),
        VEXACT_OK));
    const vexact_options options{.size = options_size, .axes = rank == 0 ? nullptr : &axis, .axis_count = rank};
    EXPECT_TRUE(is(vexact_accumulator_add(sums, &x, &options), VEXACT_OK));
    EXPECT_TRUE(is(vexact_accumulator_add_products(sums, &x, &x, nullptr), rank == 0 ? VEXACT_OK : VEXACT_TYPE_ERROR));

    std::size_t size = 0;
    EXPECT_TRUE(is(vexact_accumulator_to_bytes(sums, nullptr, 0, &size), VEXACT_OK));
    std::vector<std::byte> bytes(size);
    EXPECT_TRUE(is(vexact_accumulator_to_bytes(sums, bytes.data(), size - 1, &size), VEXACT_VALUE_ERROR, "room"));
    EXPECT_TRUE(is(vexact_accumulator_to_bytes(sums, bytes.data(), size, &size), VEXACT_OK));
    EXPECT_EQ(rank == 0 ? Accumulator::from_bytes(bytes).sum() : ArrayAccumulator::from_bytes(bytes).sum().to_host()[1],
              rank == 0 ? 10 : 9);
    vexact_accumulator* copy = sums;
    EXPECT_TRUE(is(vexact_accumulator_from_bytes(bytes.data(), size - 1, &copy), VEXACT_VALUE_ERROR));
    EXPECT_EQ(copy, nullptr);
    EXPECT_TRUE(is(vexact_accumulator_from_bytes(bytes.data(), size, &copy), VEXACT_OK));
    EXPECT_TRUE(is(vexact_accumulator_merge(sums, copy, nullptr), VEXACT_OK));

    std::array<float, 2> totals{};
    std::array<std::int64_t, 2> counts{};
    vexact_array out{.data = totals.data(), .type = VEXACT_F32, .rank = rank, .shape = rows.data()};
    EXPECT_TRUE(is(vexact_accumulator_result(sums, VEXACT_SUM, &out, nullptr), VEXACT_OK));
    EXPECT_EQ(totals, (rank == 0 ? std::array{20.F, 0.F} : std::array{2.F, 18.F}));
    EXPECT_TRUE(is(vexact_accumulator_result(sums, VEXACT_COVARIANCE, &out, nullptr), VEXACT_VALUE_ERROR));
    EXPECT_TRUE(is(vexact_accumulator_result(sums, VEXACT_MAX_ABS_DIFF, &out, nullptr), VEXACT_VALUE_ERROR));
    EXPECT_TRUE(is(vexact_accumulator_result(sums, VEXACT_COUNT, &out, nullptr), VEXACT_TYPE_ERROR));
    out = {.data = counts.data(), .type = VEXACT_I64, .rank = rank, .shape = rows.data()};
    EXPECT_TRUE(is(vexact_accumulator_result(sums, VEXACT_SUM, &out, nullptr), VEXACT_TYPE_ERROR));
    EXPECT_TRUE(is(vexact_accumulator_result(sums, VEXACT_COUNT, &out, nullptr), VEXACT_OK));
    EXPECT_EQ(counts[0], rank == 0 ? 12 : 6);
    vexact_accumulator_destroy(sums);
    vexact_accumulator_destroy(copy);
  }
}

class BadCall : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(total, -1); }

  int sum() { return vexact_reduce(VEXACT_SUM, &x, nullptr, &out, &options); }

  std::array<double, 6> data{1, 2, 3, 4, 5, 6};
  std::array<std::int64_t, 2> shape{2, 3};
  double total = -1;
  vexact_array x{.data = data.data(), .type = VEXACT_F64, .rank = 2, .shape = shape.data()};
  vexact_array out{.data = &total, .type = VEXACT_F64};
  vexact_options options{.size = options_size};
};

TEST_F(BadCall, EachFieldOfAnArrayIsChecked) {
  const auto with = [&](auto& field, auto value) {
    const auto before = std::exchange(field, value);
    const int status = sum();
    field = before;
    return status;
  };
  EXPECT_TRUE(is(with(x.data, nullptr), VEXACT_VALUE_ERROR, "sum: x: view: the pointer is null"));
  EXPECT_TRUE(is(with(x.data, reinterpret_cast<char*>(data.data()) + 1), VEXACT_VALUE_ERROR, "aligned"));
  EXPECT_TRUE(is(with(x.type, 0), VEXACT_TYPE_ERROR, "no type 0"));
  EXPECT_TRUE(is(with(x.device, -1), VEXACT_VALUE_ERROR, "no device -1"));
  EXPECT_TRUE(is(with(x.device, VEXACT_CUDA(999)), VEXACT_DEVICE_ERROR));
  EXPECT_TRUE(is(with(x.rank, -1), VEXACT_VALUE_ERROR, "the rank is -1"));
  EXPECT_TRUE(is(with(x.shape, nullptr), VEXACT_VALUE_ERROR, "the shape is null"));
  EXPECT_TRUE(is(with(shape[0], -2), VEXACT_VALUE_ERROR, "negative"));
  EXPECT_TRUE(is(with(shape[0], INT64_MAX), VEXACT_VALUE_ERROR));
  EXPECT_TRUE(is(with(out.type, VEXACT_I64), VEXACT_TYPE_ERROR, "the output is i64 and the result f64"));
  EXPECT_TRUE(is(with(out.type, VEXACT_F8_E4M3), VEXACT_TYPE_ERROR));
  EXPECT_TRUE(is(with(out, x), VEXACT_VALUE_ERROR, "the output has shape (2, 3)"));
  EXPECT_TRUE(is(with(options.size, 0), VEXACT_VALUE_ERROR, "sizeof(vexact_options)"));
  EXPECT_TRUE(is(with(options.flags, 4), VEXACT_VALUE_ERROR, "flag"));
  EXPECT_TRUE(is(with(options.axis_count, 1), VEXACT_VALUE_ERROR, "axes is null"));
  EXPECT_TRUE(is(with(options.threads, -1), VEXACT_VALUE_ERROR, "threads"));
  EXPECT_TRUE(is(with(options.where, &x), VEXACT_TYPE_ERROR, "condition"));
}

TEST_F(BadCall, NullPointersAndWrongCounts) {
  EXPECT_TRUE(is(vexact_reduce(0, &x, nullptr, &out, nullptr), VEXACT_VALUE_ERROR, "no reduction 0"));
  EXPECT_TRUE(is(vexact_reduce(VEXACT_SUM, &x, nullptr, nullptr, nullptr), VEXACT_VALUE_ERROR, "output is null"));
  EXPECT_TRUE(is(vexact_reduce(VEXACT_SUM, &x, &x, &out, nullptr), VEXACT_TYPE_ERROR, "operands"));
  EXPECT_TRUE(is(vexact_reduce(VEXACT_DOT, &x, nullptr, &out, nullptr), VEXACT_TYPE_ERROR, "operands"));
  vexact_accumulator* plain = nullptr;
  vexact_accumulator* shaped = nullptr;
  vexact_accumulator_create(&plain);
  vexact_accumulator_create_array(2, shape.data(), &shaped, nullptr);
  std::size_t size = 0;
  for (const int status :
       {vexact_accumulator_create(nullptr), vexact_accumulator_add(nullptr, &x, nullptr),
        vexact_accumulator_add(plain, nullptr, nullptr), vexact_accumulator_add_products(plain, &x, nullptr, nullptr),
        vexact_accumulator_merge(plain, nullptr, nullptr), vexact_accumulator_merge(nullptr, plain, nullptr),
        vexact_accumulator_all_reduce(plain, nullptr, nullptr),
        vexact_accumulator_result(nullptr, VEXACT_SUM, &out, nullptr),
        vexact_accumulator_result(plain, VEXACT_MIN, &out, nullptr),
        vexact_accumulator_result(shaped, VEXACT_SUM, &out, nullptr),
        vexact_accumulator_to_bytes(nullptr, nullptr, 0, &size),
        vexact_accumulator_to_bytes(plain, nullptr, 0, nullptr), vexact_accumulator_from_bytes(nullptr, 0, nullptr)}) {
    EXPECT_EQ(status, VEXACT_VALUE_ERROR);
  }
  EXPECT_TRUE(is(vexact_accumulator_merge(plain, shaped, nullptr), VEXACT_TYPE_ERROR, "only one"));
  options.axes = shape.data();
  EXPECT_TRUE(is(vexact_accumulator_add(plain, &x, &options), VEXACT_VALUE_ERROR, "axes"));
  EXPECT_TRUE(is(vexact_accumulator_merge(shaped, shaped, &options), VEXACT_VALUE_ERROR, "axes"));
  vexact_accumulator_destroy(plain);
  vexact_accumulator_destroy(shaped);
  vexact_accumulator_destroy(nullptr);
}

TEST_F(BadCall, AProgramFromALaterReleaseRunsUntilItUsesWhatIsNew) {
  struct {
    vexact_options known;
    std::int64_t later;
  } longer{{.size = sizeof longer}, 1};
  EXPECT_TRUE(is(vexact_reduce(VEXACT_SUM, &x, nullptr, &out, &longer.known), VEXACT_VALUE_ERROR, vexact_version()));
  longer.later = 0;
  EXPECT_TRUE(is(vexact_reduce(VEXACT_SUM, &x, nullptr, &out, &longer.known), VEXACT_OK));
  EXPECT_EQ(std::exchange(total, -1), 21);
}

TEST_F(BadCall, EachThreadHasItsOwnLastError) {
  x.type = 77;
  sum();
  std::thread([&] {
    EXPECT_STREQ(vexact_last_error(), "");
    vexact_accumulator_create(nullptr);
  }).join();
  EXPECT_TRUE(is(0, 0, "no type 77"));
}

// What callers have compiled in. A release may only add to this.
static_assert(sizeof(vexact_array) == 40 && offsetof(vexact_array, shape) == 24 && sizeof(vexact_ranks) >= 32 &&
              offsetof(vexact_options, ranks) == 40 && offsetof(vexact_options, flags) == 60);
static_assert(VEXACT_I64 == 9 && VEXACT_F64 == 13 && VEXACT_COUNT == 10 && VEXACT_MAX_ABS_DIFF == 14);

}  // namespace
}  // namespace vexact::test
