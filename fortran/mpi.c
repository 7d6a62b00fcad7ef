// The Fortran module's `vexact_mpi_ranks`. Only a program that calls that needs this file, or MPI.

#include <vexact/mpi.h>

/// A `type(MPI_Comm)` is a structure of the one integer.
vexact_ranks vexact_fortran_mpi_ranks(const MPI_Fint* communicator) {
  return vexact_mpi_ranks(MPI_Comm_f2c(*communicator));
}
