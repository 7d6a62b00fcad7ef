# Never linked here: this keeps the fuzz target compiling and gives clang-tidy its flags. run.py builds and runs it.
if(TARGET vexact_io)
  add_library(vexact_fuzz_target OBJECT parsers.cpp)
  target_include_directories(vexact_fuzz_target PRIVATE ${PROJECT_SOURCE_DIR}/cli)
  target_compile_options(vexact_fuzz_target PRIVATE -O0)
  target_link_libraries(vexact_fuzz_target PRIVATE vexact_io)
endif()
