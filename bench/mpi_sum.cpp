// `mpi::sum` beside a plain vectorised sum and an MPI_Allreduce, with one thread a rank. Start it with mpirun.

#include <Eigen/Core>
#include <vexact/mpi.hpp>

#include "instruction_set.hpp"
#include "workloads.hpp"

namespace vexact::bench {
namespace {

/// Every rank must make the same calls, so the rounds are fixed, and the slowest rank's time counts.
double median_over_ranks(const std::function<void()>& run, int calls = 1) {
  std::vector<double> times(31);
  for (double& time : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    time = seconds_per_call(run, calls);
    MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  return median(times);
}

template <class T>
void compare_sums(std::int64_t size, int rank) {
  const Vector<T> x(uniform(size, rank), Device::cpu());
  require(mpi::sum(x, MPI_COMM_SELF) == sum(x), "one rank's sum");
  const Contender exact{"vexact", [&] { keep(mpi::sum(x, MPI_COMM_WORLD, {.threads = 1})); }};
  const auto plain_sum = [&] {
    T total = Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, 1>>(x.data(), size).sum();
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  const Contender plain{"Eigen and `MPI_Allreduce`", plain_sum};
  const std::vector seconds{median_over_ranks(exact.run), median_over_ranks(plain.run)};
  if (rank == 0) print_times(case_of<T>("mpi::sum", size), {exact, plain}, seconds);
}

/// So many sums in one call, each of `length` elements a rank.
void compare_many_sums(std::int64_t sums, std::int64_t length, int rank, int ranks) {
  const Vector<double> x(sin(uniform(sums * length, rank)), Device::cpu());
  const auto fields = view(x).reshape({sums, length});
  const Axes along = axes(1);
  const std::vector<double> found = mpi::sum(fields, along, MPI_COMM_WORLD).to_host();
  for (std::int64_t i = 0; i < sums; ++i) {
    require(found[i] == mpi::sum(fields.select(0, i), MPI_COMM_WORLD), "one of many sums");
  }
  const Contender exact{"vexact", [&] { keep(mpi::sum(fields, along, MPI_COMM_WORLD, {.threads = 1})); }};
  Eigen::VectorXd totals(sums);
  const auto plain_sums = [&] {
    if (length > 1) totals = Eigen::Map<const Eigen::MatrixXd>(x.data(), length, sums).colwise().sum();
    MPI_Allreduce(length > 1 ? MPI_IN_PLACE : static_cast<const void*>(x.data()), totals.data(), static_cast<int>(sums),
                  MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  const Contender plain{length > 1 ? "Eigen and `MPI_Allreduce`" : "`MPI_Allreduce`", plain_sums};
  const int calls = length > 1 ? 1 : 200;
  const std::vector seconds{median_over_ranks(exact.run, calls), median_over_ranks(plain.run, calls)};
  const std::string work = "mpi::sum of " + std::to_string(sums) + " fields on " + std::to_string(ranks) + " ranks";
  if (rank == 0) print_times(case_of<double>(work, sums * length), {exact, plain}, seconds);
}

void many_sums() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hold_to_peers_instruction_set();
  for (const std::int64_t length : {1, 1 << 16}) compare_many_sums(100, length, rank, ranks);
}

void sums() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hold_to_peers_instruction_set();
  if (rank == 0) print_fact(std::to_string(ranks) + " MPI ranks");
  for (const std::int64_t size : {1, 1 << 24}) {
    compare_sums<float>(size, rank);
    compare_sums<double>(size, rank);
  }
}

}  // namespace
}  // namespace vexact::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status =
      vexact::bench::run_parts(argc, argv, {{"sums", vexact::bench::sums}, {"many", vexact::bench::many_sums}});
  MPI_Finalize();
  return status;
}
