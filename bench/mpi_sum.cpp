// `mpi::sum` beside a plain vectorised sum and an MPI_Allreduce, with one thread a rank. Start it with mpirun.

#include <Eigen/Core>
#include <vexact/mpi.hpp>

#include "workloads.hpp"

namespace vexact::bench {
namespace {

/// Every rank must make the same calls, so the rounds are fixed, and the slowest rank's time counts.
double median_over_ranks(const std::function<void()>& run) {
  std::vector<double> times(31);
  for (double& time : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    time = seconds_per_call(run, 1);
    MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

template <class T>
void compare_sums(std::int64_t size, int rank, int ranks) {
  const Vector<T> x(uniform(size, rank), Device::cpu());
  require(mpi::sum(x, MPI_COMM_SELF) == sum(x), "one rank's sum");
  const double exact = median_over_ranks([&] { keep(mpi::sum(x, MPI_COMM_WORLD, {.threads = 1})); });
  const double plain = median_over_ranks([&] {
    T total = Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, 1>>(x.data(), size).sum();
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
  if (rank != 0) return;
  std::printf("%s, %d ranks of %ld elements: %.1f µs against %.1f µs, %.2f times as long\n",
              named<T>("mpi::sum").c_str(), ranks, size, exact * 1e6, plain * 1e6, exact / plain);
}

}  // namespace
}  // namespace vexact::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = vexact::bench::run_parts(argc, argv, [](const auto&) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    vexact::bench::compare_sums<float>(1 << 24, rank, ranks);
    vexact::bench::compare_sums<double>(1 << 24, rank, ranks);
    vexact::bench::compare_sums<double>(1, rank, ranks);
  });
  MPI_Finalize();
  return status;
}
