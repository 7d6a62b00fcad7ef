find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(vexact_command ${sources})
if(VEXACT_HAS_CUDA)
  target_sources(vexact_command PRIVATE plain_read/gpu.cu)
  vexact_ship_gpu_code(vexact_command)
else()
  target_sources(vexact_command PRIVATE plain_read/absent.cpp)
endif()
target_link_libraries(vexact_command PRIVATE vexact_core vexact_io CLI11::CLI11 Threads::Threads)
set_target_properties(vexact_command PROPERTIES OUTPUT_NAME vexact RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
vexact_precompile(vexact_command filesystem fmt/format.h)

# The command spends its time in the libraries, so it is built for a quick compile, but for its few inner loops.
target_compile_options(vexact_command PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)
set_source_files_properties(bench.cpp histogram.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>
                                                               SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON
                                                   COMPILE_DEFINITIONS VEXACT_VERSION="${PROJECT_VERSION}")

install(TARGETS vexact_command)
