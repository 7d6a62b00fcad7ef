// Runs on every rank. All draw the same data, and each keeps its own part. A failed check must not skip a collective,
// so there are no ASSERTs.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "vexact/mpi.hpp"

namespace vexact::test {
namespace {

int rank = 0;
int ranks = 0;
int collectives = 0;

VEXACT_SUITE(Ranks, both_devices);

#define EXPECT_SAME_BITS(actual, expected) EXPECT_TRUE(same(Scalar::of(actual), Scalar::of(expected)))

/// This rank's part of so many places. Cuts often coincide, which leaves shares empty.
std::pair<std::int64_t, std::int64_t> draw_share(Random& random, std::int64_t size) {
  std::vector<std::int64_t> cuts{0, size};
  for (int i = 1; i < ranks; ++i) cuts.push_back(size * between(random, 0, 5) / 5);
  std::ranges::sort(cuts);
  return {cuts[rank], cuts[rank + 1] - cuts[rank]};
}

template <class T>
void check_random_split(Random& random, Device device) {
  const std::int64_t size = draw_length(random, 30000);
  const auto vector = [&] {
    const Values values = draw(random, detail::type_of<T>, size);
    return std::vector<T>(values.begin(), values.end());
  };
  const std::vector<T> x = vector();
  const std::vector<T> y = vector();
  const auto [first, count] = draw_share(random, size);
  const Vector<T> a(view(x).slice(first, count), device);
  const Vector<T> b(view(y).slice(first, count), device);

  const Options options{.ddof = 1, .skip_nan = between(random, 0, 1) == 0};
  EXPECT_SAME_BITS(mpi::sum(a, MPI_COMM_WORLD, options), sum(x, options));
  EXPECT_SAME_BITS(mpi::mean(a, MPI_COMM_WORLD, options), mean(x, options));
  EXPECT_SAME_BITS(mpi::norm(a - b, MPI_COMM_WORLD, options), norm(view(x) - y, options));
  EXPECT_SAME_BITS(mpi::dot<double>(a, b, MPI_COMM_WORLD, options), dot<double>(x, y, options));
  EXPECT_SAME_BITS(mpi::max_abs_diff(a, b, MPI_COMM_WORLD, options), max_abs_diff(x, y, options));
  EXPECT_SAME_BITS(mpi::variance(a, MPI_COMM_WORLD, options), variance(x, options));
  EXPECT_SAME_BITS(mpi::stdev<float>(a, MPI_COMM_WORLD, options), stdev<float>(x, options));
  const auto shared = mpi::stats(a, MPI_COMM_WORLD, options);
  const auto alone = stats(x, options);
  EXPECT_SAME_BITS(shared.stdev, alone.stdev);
  EXPECT_SAME_BITS(shared.min.value_or(0), alone.min.value_or(0));
  EXPECT_EQ(std::tie(shared.count, shared.skipped, shared.argmin, shared.argmax),
            std::tie(alone.count, alone.skipped, alone.argmin, alone.argmax));
  if (alone.count > 0) {
    EXPECT_SAME_BITS(mpi::min(a, MPI_COMM_WORLD, options), min(x, options));
    EXPECT_SAME_BITS(mpi::max(a, MPI_COMM_WORLD, options), max(x, options));
  }

  Accumulator own;
  Accumulator all;
  own.add(a);
  own.add_products(a, b);
  all.add(x);
  all.add_products(x, y);
  mpi::all_reduce(own, MPI_COMM_WORLD);
  EXPECT_TRUE(own.to_bytes() == all.to_bytes());
}

template <class T>
bool same_bits(const Tensor<T>& actual, const Tensor<T>& expected) {
  return compare(Tensor(actual, Device::cpu()), expected, {.bitwise = true}).mismatches == 0;
}

template <class T>
void check_split_of_fields(Random& random, Device device) {
  const std::int64_t fields = between(random, 1, 9);
  const std::int64_t length = draw_length(random, 2000);
  std::vector<T> cells;
  for (std::int64_t field = 0; field < fields; ++field) {
    const Values values = draw(random, detail::type_of<T>, length);
    cells.insert(cells.end(), values.begin(), values.end());
  }
  const auto whole = view(cells).reshape({fields, length});
  const auto [first, count] = draw_share(random, length);
  const Tensor<T> share(whole.slice(1, first, count), device);

  const bool skip_nan = one_in(random, 2);
  const auto sums = mpi::sum(share, axes(1), MPI_COMM_WORLD, {.skip_nan = skip_nan});
  EXPECT_TRUE(same_bits(sums, Tensor(sum(whole, axes(1), {.skip_nan = skip_nan}))));
  EXPECT_TRUE(count == 0 || sums.device() == device);
  EXPECT_TRUE(same_bits(mpi::mean<double>(share, axes(-1).keep().where(share != 0), MPI_COMM_WORLD),
                        Tensor(mean<double>(whole, axes(-1).keep().where(whole != 0)))));

  ArrayAccumulator own({fields});
  ArrayAccumulator all({fields});
  if (count > 0) own.add(share, axes(1));
  if (length > 0) all.add(whole, axes(1));
  mpi::all_reduce(own, MPI_COMM_WORLD);
  EXPECT_TRUE(own.to_bytes() == all.to_bytes());
  EXPECT_EQ(own.device(), count > 0 ? device : Device::cpu());
}

TEST_P(Ranks, AnySplitGivesTheBitsOfOneProcess) {
  // Odd ranks stay on the CPU, so that the devices must agree.
  const Device own = rank % 2 == 0 ? device() : Device::cpu();
  Random random(1);
  for (int round = 0; round < 15; ++round) {
    check_random_split<float>(random, own);
    check_random_split<double>(random, own);
    check_random_split<std::int32_t>(random, own);
  }
}

TEST_P(Ranks, AnySplitOfManySumsGivesTheBitsOfOneProcess) {
  const Device own = rank % 2 == 0 ? device() : Device::cpu();
  Random random(2);
  for (int round = 0; round < (device().is_cuda() ? 2 : 12); ++round) {
    check_split_of_fields<float>(random, own);
    check_split_of_fields<double>(random, own);
    check_split_of_fields<std::int32_t>(random, own);
  }
}

TEST(RankSums, RoundOnceAndTakeTwoCollectives) {
  // The first rank's terms are on midpoints, and the last one's push them off, or are not finite.
  const std::vector<double> first{1, 0x1p-53, 1, 0x1p-53, INFINITY, 0, 0x1p1023, 0x1p1023};
  const std::vector<double> last{0, 0, 0x1p-1074, 0, -INFINITY, 0, -0x1p1023, 0};
  Tensor<double> share({2, 4, 2});
  if (rank == 0) assign(view(share).select(0, 0), view(first).reshape({4, 2}));
  if (rank == ranks - 1) assign(view(share).select(0, 1), view(last).reshape({4, 2}));
  const int before = collectives;
  const std::vector<double> sums = mpi::sum(share, axes(0, 2), MPI_COMM_WORLD).to_host();
  EXPECT_EQ(collectives, before + 2);
  EXPECT_EQ(std::tuple(sums[0], sums[1], std::isnan(sums[2]), sums[3]), std::tuple(1, 1 + 0x1p-52, true, 0x1p1023));
}

TEST(RankSums, LeaveRoomForEveryRanksCarries) {
  constexpr double term = 256 - 0x1p-32;
  ArrayAccumulator sums({2});
  sums.add(std::vector{term, -term});
  for (int round = 0; round < 22; ++round) sums.merge(sums);
  for (int round = 0; round < 12; ++round) mpi::all_reduce(sums, MPI_COMM_WORLD);
  EXPECT_EQ(sums.mean().to_host(), (std::vector{term, -term}));
}

TEST(RankErrors, ThoseOfManySumsAreThrownOnAll) {
  const bool is_last = rank == ranks - 1;
  const Tensor<float> x({2, 3});
  const auto sum_along = [&](int axis) { mpi::sum(x, axes(axis), MPI_COMM_WORLD); };
  EXPECT_TRUE(throws<ValueError>("mpi::sum on rank " + std::to_string(ranks - 1) + ": axis 2 is out of range",
                                 [&] { sum_along(is_last ? 2 : 0); }));
  EXPECT_TRUE(throws<ValueError>("mpi::sum on rank 0: axis 2 is", [&] { sum_along(rank + 2); }));
  EXPECT_TRUE(throws<ValueError>("nothing to reduce", [&] { mpi::min(std::vector<int>(), MPI_COMM_WORLD); }));
  const std::vector<std::int64_t> large(2, INT64_MAX);
  EXPECT_TRUE(throws<OverflowError>("mpi::sum: the exact result", [&] { mpi::sum(large, axes(0), MPI_COMM_WORLD); }));
  if (ranks == 1) return;

  EXPECT_TRUE(
      throws<ValueError>("mpi::sum: the ranks disagree: one wants mpi::sum of f32 with shape (2,), and another "
                         "mpi::sum of f32 with shape (3,)",
                         [&] { sum_along(is_last ? 1 : 0); }));
  EXPECT_TRUE(throws<ValueError>("one wants mpi::mean of f32 with shape (3,), and another mpi::sum", [&] {
    is_last ? mpi::mean(x, axes(0), MPI_COMM_WORLD) : mpi::sum(x, axes(0), MPI_COMM_WORLD);
  }));
  ArrayAccumulator sums(is_last ? Shape{3, 2} : Shape{2, 3});
  sums.add(Tensor<float>(sums.shape()) + 1);
  EXPECT_TRUE(
      throws<ValueError>("mpi::all_reduce: the ranks disagree", [&] { mpi::all_reduce(sums, MPI_COMM_WORLD); }));
  EXPECT_EQ(sums.sum().to_host(), std::vector<double>(6, 1));
}

TEST(RankShapes, SharesKeepTheirShapesAndMasks) {
  // Each rank has the two inner columns of its own two rows, in which the last is the largest.
  const Vector<float> cells(iota(8) + 8 * rank);
  const auto rows = view(cells).reshape({2, 4});
  const auto inside = rows.slice(1, 1, 2);
  const Where first_row = where(inside < 8 * rank + 4);
  const int ranks_before = ranks * (ranks - 1) / 2;
  EXPECT_EQ(mpi::sum(inside, MPI_COMM_WORLD), 14 * ranks + 32 * ranks_before);
  EXPECT_EQ(mpi::sum(inside, first_row, MPI_COMM_WORLD), 3 * ranks + 16 * ranks_before);
  EXPECT_EQ(mpi::max_abs_diff(inside, -inside, first_row, MPI_COMM_WORLD), 16 * ranks - 12);
  EXPECT_EQ(static_cast<float>(mpi::mean<BFloat16>(inside, MPI_COMM_WORLD)), 4 * ranks - 0.5);
  const auto all = mpi::stats(inside.transpose(), where(inside.transpose() < 8 * rank + 4), MPI_COMM_WORLD);
  EXPECT_EQ(std::tuple(all.count, all.skipped, all.argmax), std::tuple(2 * ranks, 2 * ranks, 4 * ranks - 2));
  EXPECT_TRUE(throws<ValueError>("mpi::sum on rank 0: where has shape (2, 2)",
                                 [&] { mpi::sum(rows, first_row, MPI_COMM_WORLD); }));
}

TEST(RankErrors, AnErrorOnOneRankIsThrownOnAll) {
  const std::vector<float> a(3, 1);
  const std::vector<float> b(rank == ranks - 1 ? 4 : 3, 1);
  EXPECT_TRUE(throws<ValueError>("mpi::dot on rank " + std::to_string(ranks - 1) + ": unequal lengths",
                                 [&] { mpi::dot(a, b, MPI_COMM_WORLD); }));
  EXPECT_TRUE(throws<ValueError>("on rank 0: ddof", [&] { mpi::stats(a, MPI_COMM_WORLD, {.ddof = rank - 1}); }));
  EXPECT_EQ(mpi::sum(a, MPI_COMM_WORLD), 3 * ranks);
}

TEST(RankErrors, OnlyTheWholeSumMustFit) {
  const std::vector<std::int64_t> large(2, rank == 0 ? INT64_MAX : -INT64_MAX);
  if (ranks == 2) {
    EXPECT_EQ(mpi::sum(large, MPI_COMM_WORLD), 0);
  } else {
    EXPECT_TRUE(throws<OverflowError>("does not fit i64", [&] { mpi::sum(large, MPI_COMM_WORLD); }));
  }
}

TEST(RankErrors, RanksThatCallDifferentReductionsAreTold) {
  if (ranks == 1) GTEST_SKIP() << "it takes two ranks";
  const std::vector<float> a(3, 1);
  EXPECT_TRUE(throws<ValueError>("mpi::sum: another rank called mpi::norm",
                                 [&] { rank == 0 ? mpi::sum(a, MPI_COMM_WORLD) : mpi::norm(a, MPI_COMM_WORLD); }));
}

}  // namespace
}  // namespace vexact::test

/// MPI's profiling interface lets the tests count the calls.
// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm communicator) {
  ++vexact::test::collectives;
  return PMPI_Allreduce(from, to, count, type, op, communicator);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &vexact::test::rank);
  MPI_Comm_size(MPI_COMM_WORLD, &vexact::test::ranks);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
