if(NOT VEXACT_PYTHON)
  return()
endif()

add_test(NAME python COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;VEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
