find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(vexact_command ${sources})
target_link_libraries(vexact_command PRIVATE vexact_core vexact_io CLI11::CLI11 Threads::Threads)
set_target_properties(vexact_command PROPERTIES OUTPUT_NAME vexact RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Parsing a command line takes no time, and optimising CLI11 takes a lot.
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS -O0
                                                   COMPILE_DEFINITIONS VEXACT_VERSION="${PROJECT_VERSION}")

install(TARGETS vexact_command)
