find_package(OpenMP REQUIRED COMPONENTS CXX)
include(${PROJECT_SOURCE_DIR}/cmake/highway.cmake)

# The command, the Python module and the tests link this archive; users link the shared library made from it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp cpu/*.cpp engine/*.cpp)
add_library(vexact_core STATIC ${sources})
target_include_directories(vexact_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(vexact_core PUBLIC vexact_flags PRIVATE vexact_highway OpenMP::OpenMP_CXX)
set_target_properties(vexact_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

if(VEXACT_HAS_CUDA)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  target_sources(vexact_core PRIVATE ${sources})
  target_link_libraries(vexact_core PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
