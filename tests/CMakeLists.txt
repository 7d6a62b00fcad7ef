find_package(GTest REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

# The sanitizers are for the library. Code that only calls it, or computes what to expect, compiles and runs far quicker
# without them.
set(vexact_not_sanitized $<$<CONFIG:Sanitize>:-fno-sanitize=all>)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(vexact_test_support STATIC ${sources})
target_compile_options(vexact_test_support PRIVATE -O1 ${vexact_not_sanitized})
target_include_directories(vexact_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(vexact_test_support PUBLIC vexact_core vexact_highway GTest::gtest_main PkgConfig::mpfr)
vexact_precompile(vexact_test_support gtest/gtest.h)

# Tests spend their time in the library, so they are built for a quick compile, and share their precompiled headers.
file(CONFIGURE OUTPUT headers.cpp CONTENT "")
add_library(vexact_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/headers.cpp)
target_compile_options(vexact_test_headers PRIVATE -O0 ${vexact_not_sanitized})
target_link_libraries(vexact_test_headers PRIVATE vexact_test_support)
vexact_precompile(vexact_test_headers random gtest/gtest.h vexact/vexact.hpp)

# The sources of one folder, as one test program, with any further libraries. Those that are SANITIZED instantiate the
# library's own code. A program that skips every test, for want of a GPU, is reported as skipped.
function(vexact_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given SANITIZED "" "")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_compile_options(${name}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  if(NOT given_SANITIZED OR NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
    target_compile_options(${name}_tests PRIVATE ${vexact_not_sanitized})
    target_precompile_headers(${name}_tests REUSE_FROM vexact_test_headers)
  endif()
  target_link_libraries(${name}_tests PRIVATE vexact_test_support ${given_UNPARSED_ARGUMENTS})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 tests"
                                          ENVIRONMENT VEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
