vexact_add_tests(c)

if(NOT TARGET vexact::mpi)
  return()
endif()

# This one is real C, so it also shows that the headers are.
add_executable(c_mpi_tests ranks.c)
target_compile_options(c_mpi_tests PRIVATE -std=c99 -pedantic -Wall -Wextra)
target_link_libraries(c_mpi_tests PRIVATE vexact_core MPI::MPI_CXX)
file(STRINGS ../mpi_environment environment REGEX "^[A-Z]")
foreach(ranks 1 3)
  add_test(NAME c_mpi_${ranks}_ranks
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:c_mpi_tests>)
  set_tests_properties(c_mpi_${ranks}_ranks PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()
