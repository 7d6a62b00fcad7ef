if(NOT VEXACT_PYTHON)
  return()
endif()

add_test(NAME torch COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
# pytest exits with 5 when it has collected nothing, as it does without PyTorch.
set_tests_properties(torch PROPERTIES SKIP_RETURN_CODE 5
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;VEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
