find_package(Threads REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/highway.cmake)

# The command, the Python module and the tests link this archive. Users link the shared library made from it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS c/*.cpp core/*.cpp cpu/*.cpp engine/*.cpp)
add_library(vexact_core STATIC ${sources})
target_include_directories(vexact_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(vexact_core PUBLIC vexact_flags PRIVATE vexact_highway Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(vexact_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(vexact_core PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition;-fopenmp-simd>"
                                           $<$<CONFIG:Sanitize>:-O1>)
vexact_precompile(vexact_core)
# Otherwise GCC works out apart what a clamped argument gives, and choosing that costs `erf` and `tanh` a quarter of their time.
set_source_files_properties(cpu/functions.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-pre;-fno-thread-jumps>")

if(VEXACT_HAS_CUDA)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  list(FILTER sources EXCLUDE REGEX "/absent.cpp$")

  # What NVRTC compiles: the kernel templates, and the headers of core/ that they include.
  file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cuda/kernels/*)
  file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} core/exact/*.hpp core/functions/*.hpp
       core/*/portable_*.hpp)
  list(APPEND embedded ${folders} ../include/vexact/detail/names.hpp)
  foreach(name convert differences division elementwise extremes finish floats pairs portable work)
    list(APPEND embedded core/${name}.hpp)
  endforeach()
  add_custom_command(
    OUTPUT embedded.cpp
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded.cpp -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DHEADERS=${embedded}"
            -DTOOLKIT_LIBRARIES=${CUDAToolkit_LIBRARY_DIR} "-DARCHITECTURES=${vexact_built_architectures}"
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)

  target_sources(vexact_core PRIVATE ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
  target_link_libraries(vexact_core PRIVATE CUDA::cudart_static)
  vexact_ship_gpu_code(vexact_core)
else()
  target_sources(vexact_core PRIVATE cuda/absent.cpp)
endif()

# It keeps CUDA and Highway to itself, so a user needs only a C++20 compiler.
add_library(vexact_library SHARED $<TARGET_OBJECTS:vexact_core>)
add_library(vexact::vexact ALIAS vexact_library)
target_link_libraries(vexact_library PRIVATE $<LINK_ONLY:vexact_core>)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
# Its threads outlive a dlclose, so its code must too.
target_link_options(vexact_library PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions
                                           LINKER:-z,nodelete)
target_compile_features(vexact_library INTERFACE cxx_std_20)
target_include_directories(vexact_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The headers build the library's own structures in the user's code, so binaries agree only within a minor release.
set_target_properties(vexact_library PROPERTIES
  OUTPUT_NAME vexact EXPORT_NAME vexact LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
