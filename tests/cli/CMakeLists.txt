if(NOT TARGET vexact_command)
  return()
endif()

function(vexact_has_pytest accepted python)
  execute_process(COMMAND ${python} -c "import numpy, pytest" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(VEXACT_PYTEST_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/build/venv/bin VALIDATOR vexact_has_pytest REQUIRED
             DOC "A Python with NumPy and pytest")

add_test(NAME command COMMAND ${VEXACT_PYTEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(command PROPERTIES
  ENVIRONMENT "VEXACT_COMMAND=$<TARGET_FILE:vexact_command>;VEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
