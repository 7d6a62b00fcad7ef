// Deals the terms of 1 - 1/2 + 1/3 - ... out to the ranks. Any number of them prints the same sum.

#include <stdio.h>
#include <vexact/mpi.h>

enum { TERMS = 100000 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  static double terms[TERMS];
  int64_t count = 0;
  for (int k = 1 + rank; k <= TERMS; k += size) terms[count++] = (k % 2 == 1 ? 1.0 : -1.0) / k;

  double total = 0;
  const vexact_array share = {.data = terms, .type = VEXACT_F64, .rank = 1, .shape = &count};
  const vexact_array out = {.data = &total, .type = VEXACT_F64};
  const vexact_ranks everyone = vexact_mpi_ranks(MPI_COMM_WORLD);
  const int status = vexact_reduce(VEXACT_SUM, &share, NULL, &out, &VEXACT_OPTIONS(.ranks = &everyone));
  if (rank == 0 && status != VEXACT_OK) fprintf(stderr, "%s\n", vexact_last_error());
  if (rank == 0 && status == VEXACT_OK) printf("%.17g\n", total);
  MPI_Finalize();
  return status;
}
