// It runs on two ranks, which have the same data.

#include "interface/expect.hpp"
#include "vexact/mpi.hpp"

namespace {

TEST(Manual, Ranks) {
  const std::vector<double> local_a = {1, 2};
  const std::vector<double> local_b = {3, 4};
  const std::vector<double> cells = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048};
  const std::int64_t rows = 3;
  const auto fields = vx::view(cells).reshape({2, rows, 2});
  const auto grid = fields.select(0, 0);
  const auto is_ocean = vx::view(local_a) > 1;
  vx::Accumulator accumulator;
  accumulator.add(local_b);
#include "ranks-1.cpp.inc"
  EXPECT_EQ(everywhere, 22);
  EXPECT_EQ(heat, 16);
  EXPECT_ARRAY(totals, {2}, {84, 5376});
  EXPECT_EQ(accumulator.sum(), 14);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
