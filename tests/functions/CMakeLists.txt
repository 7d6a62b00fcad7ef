# The reference does most of the work here, so unlike the tests it is optimised.
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(vexact_function_trials STATIC ${sources})
target_compile_options(vexact_function_trials PRIVATE -O2 ${vexact_not_sanitized})
target_link_libraries(vexact_function_trials PUBLIC vexact_test_support)

vexact_add_tests(functions vexact_function_trials)

add_executable(check_functions long/check_functions.cpp)
target_compile_options(check_functions PRIVATE -O0)
target_link_libraries(check_functions PRIVATE vexact_function_trials)
set_target_properties(check_functions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(VEXACT_PYTHON)
  add_test(NAME function_constants COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/scripts/function_constants.py --check)
endif()
