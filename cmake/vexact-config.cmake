# Gives vexact::vexact, and vexact::mpi where MPI is found.

include(${CMAKE_CURRENT_LIST_DIR}/vexact-targets.cmake)

find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND AND NOT TARGET vexact::mpi)
  add_library(vexact::mpi INTERFACE IMPORTED)
  target_link_libraries(vexact::mpi INTERFACE vexact::vexact MPI::MPI_CXX)
endif()
