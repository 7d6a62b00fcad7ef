find_package(OpenMP REQUIRED COMPONENTS CXX)
vexact_add_tests(engine $<LINK_ONLY:OpenMP::OpenMP_CXX>)
set_source_files_properties(beside_openmp.cpp soak.cpp PROPERTIES COMPILE_FLAGS ${OpenMP_CXX_FLAGS} SKIP_PRECOMPILE_HEADERS ON)
target_compile_definitions(engine_tests PRIVATE VEXACT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
