find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module GLOBAL)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(vexact_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(vexact_python PRIVATE vexact_core)
target_compile_definitions(vexact_python PRIVATE VEXACT_VERSION="${PROJECT_VERSION}"
                                                 VEXACT_NVRTC_NAME="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}")
# The frameworks bring CUDA runtimes of their own, which must not meet ours.
target_link_options(vexact_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(vexact_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY vexact)
install(TARGETS vexact_python LIBRARY DESTINATION vexact COMPONENT python EXCLUDE_FROM_ALL)

# With these links the package can be imported from the build tree.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} vexact/*.py vexact/*.pyi vexact/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()
