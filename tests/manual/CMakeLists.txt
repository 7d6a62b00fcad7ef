# The manual's examples in C++, C and Fortran are fragments. Each is cut from its page to PAGE-N.LANGUAGE.inc, and the
# programs here include it between the data that it names and the checks of what it gives. Those in Python and the shell
# are run by the files called test_manual.py, and by tests/package/c-and-fortran.
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  return()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  foreach(language cpp c fortran)
    file(READ ${page} rest)
    set(number 0)
    while(rest MATCHES "```${language}\n([^`]+(`[^`]+)*)```(.*)")
      math(EXPR number "${number} + 1")
      set(example "${CMAKE_MATCH_1}")
      set(rest "${CMAKE_MATCH_3}")
      file(CONFIGURE OUTPUT ${name}-${number}.${language}.inc CONTENT "@example@" @ONLY)
      list(APPEND examples ${name}-${number}.${language}.inc)
    endwhile()
  endforeach()
endforeach()
add_test(NAME manual_is_covered WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
         COMMAND bash -c [[for each; do grep -rqF "\"$each\"" . || { echo "nothing includes $each"; exit 1; }; done]] -
                 ${examples})

# Usage: add_examples(NAME SOURCE LIBRARY...)
function(add_examples name source)
  add_executable(manual_${name}_tests ${source})
  target_compile_options(manual_${name}_tests PRIVATE -O0)
  target_include_directories(manual_${name}_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ..)
  target_link_libraries(manual_${name}_tests PRIVATE ${ARGN})
  add_test(NAME manual_${name} COMMAND ${launch} $<TARGET_FILE:manual_${name}_tests>)
  set_tests_properties(manual_${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endfunction()

file(STRINGS ../mpi_environment environment REGEX "^[A-Z]")
list(APPEND environment VEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
add_examples(cpp examples.cpp vexact::vexact vexact_flags GTest::gtest_main)
add_examples(c examples.c vexact::vexact)

set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
if(TARGET vexact::mpi)
  add_examples(ranks ranks.cpp vexact::mpi vexact_flags GTest::gtest)
endif()
if(TARGET vexact::fortran_mpi)
  add_examples(fortran examples.f90 vexact::fortran_mpi)
endif()
