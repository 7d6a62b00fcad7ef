# The sanitizers' run-time libraries would have to be linked by the Fortran compiler, and tests/c covers the same code.
if(NOT TARGET vexact::fortran OR CMAKE_BUILD_TYPE STREQUAL Sanitize)
  add_test(NAME fortran COMMAND ${CMAKE_COMMAND} -E echo "skipped: no Fortran compiler was found, or it is not wanted")
  set_tests_properties(fortran PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

set(warnings "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-Wno-compare-reals>"
             "$<$<COMPILE_LANGUAGE:C>:-std=c99;-pedantic;-Wall;-Wextra>")
target_compile_options(vexact_fortran PRIVATE ${warnings})

add_executable(fortran_tests module.f90)
target_compile_options(fortran_tests PRIVATE ${warnings} -O0)
target_link_libraries(fortran_tests PRIVATE vexact::fortran)
add_test(NAME fortran COMMAND fortran_tests)
add_test(NAME fortran_stops COMMAND bash -c [[! "$0" stop 2>stop.log && grep 'vexact: sum: dimension 2' stop.log]]
                                    $<TARGET_FILE:fortran_tests>)
