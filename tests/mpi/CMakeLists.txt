if(NOT TARGET vexact::mpi)
  add_test(NAME mpi COMMAND ${CMAKE_COMMAND} -E echo "skipped: MPI was not found")
  set_tests_properties(mpi PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

add_executable(mpi_tests ranks.cpp)
target_compile_options(mpi_tests PRIVATE -O0 ${vexact_not_sanitized})
target_link_libraries(mpi_tests PRIVATE vexact_test_support MPI::MPI_CXX)
set_target_properties(mpi_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(STRINGS ../mpi_environment environment REGEX "^[A-Z]")
list(APPEND environment VEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)

foreach(ranks 1 2 3 7)
  set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
  add_test(NAME mpi_${ranks}_ranks COMMAND ${launch} $<TARGET_FILE:mpi_tests> --gtest_brief=1)
  set(tests mpi_${ranks}_ranks)
  if(VEXACT_EXAMPLES)
    add_test(NAME mpi_conjugate_gradient_${ranks}_ranks
             COMMAND bash -ec [[alone=$("$1"); shared=$("${@:2}"); diff <(echo "$alone") <(echo "$shared")]] -
                     $<TARGET_FILE:example_conjugate_gradient> ${launch} $<TARGET_FILE:example_conjugate_gradient_mpi>)
    list(APPEND tests mpi_conjugate_gradient_${ranks}_ranks)
  endif()
  set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()
