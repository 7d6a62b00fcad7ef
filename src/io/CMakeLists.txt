find_package(FastFloat REQUIRED GLOBAL)
find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
find_library(VEXACT_CSV_LIBRARY csv REQUIRED)
find_path(VEXACT_PEGTL_INCLUDE tao/pegtl.hpp REQUIRED)

# The readers use the library's vocabulary and none of its code, so a fuzzer needs this archive alone.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(vexact_io STATIC ${sources})
target_include_directories(vexact_io PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(vexact_io SYSTEM PUBLIC ${VEXACT_PEGTL_INCLUDE})
target_link_libraries(vexact_io PUBLIC vexact_flags fmt::fmt nlohmann_json::nlohmann_json FastFloat::fast_float
                                PRIVATE PkgConfig::libzip ZLIB::ZLIB ${VEXACT_CSV_LIBRARY})
vexact_precompile(vexact_io filesystem fmt/format.h)

# These read headers, so a quick compile is worth more than quick code.
set_source_files_properties(foreign.cpp index.cpp npy.cpp npz.cpp open.cpp safetensors.cpp shards.cpp text/dialect.cpp
                            text/opening.cpp text/sample.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_PRECOMPILE_HEADERS ON)
