#ifndef VEXACT_MPI_H
#define VEXACT_MPI_H

// Lends the C interface an MPI communicator. It is all header, so it works with whichever MPI a program is built on.

#include <mpi.h>

#include "vexact/vexact.h"

static inline void vexact_detail_mpi_merge(void* earlier, void* later, int* count, MPI_Datatype* type) {
  (void)type;
  vexact_detail_merge(earlier, later, *count);
}

static inline int vexact_detail_mpi_all_reduce(int64_t handle, void* data, int count, int how) {
  MPI_Comm communicator = MPI_Comm_f2c((MPI_Fint)handle);
  if (how != VEXACT_DETAIL_MERGE) {
    return MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_INT64_T, how == VEXACT_DETAIL_ADD ? MPI_SUM : MPI_MAX,
                         communicator);
  }
  // One element of a type of its own, which MPI cannot split; and not commutative, so that indices follow rank order.
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op merge = MPI_OP_NULL;
  int status = MPI_Type_contiguous(count, MPI_BYTE, &type);
  if (status == MPI_SUCCESS) status = MPI_Type_commit(&type);
  if (status == MPI_SUCCESS) status = MPI_Op_create(vexact_detail_mpi_merge, 0, &merge);
  if (status == MPI_SUCCESS) status = MPI_Allreduce(MPI_IN_PLACE, data, 1, type, merge, communicator);
  if (merge != MPI_OP_NULL) MPI_Op_free(&merge);
  if (type != MPI_DATATYPE_NULL) MPI_Type_free(&type);
  return status;
}

/// The ranks of a communicator, for as long as that lives. There is nothing to free.
static inline vexact_ranks vexact_mpi_ranks(MPI_Comm communicator) {
  int rank = 0;
  int count = 0;
  // A count of 0 is refused by the call that is given it.
  if (MPI_Comm_rank(communicator, &rank) == MPI_SUCCESS) MPI_Comm_size(communicator, &count);
  const vexact_ranks ranks = {sizeof(vexact_ranks), MPI_Comm_c2f(communicator), rank, count,
                              vexact_detail_mpi_all_reduce};
  return ranks;
}

#endif
