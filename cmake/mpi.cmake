# vexact::mpi is all header, so it works with whichever MPI a user's program is built on.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(vexact_mpi INTERFACE)
  add_library(vexact::mpi ALIAS vexact_mpi)
  target_link_libraries(vexact_mpi INTERFACE vexact::vexact MPI::MPI_CXX)
endif()
