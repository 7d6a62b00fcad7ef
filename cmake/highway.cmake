# Gives vexact_highway: the installed Highway, or else a pinned release.

include(FetchContent)
foreach(part CONTRIB EXAMPLES INSTALL TESTS)
  set(HWY_ENABLE_${part} OFF CACHE BOOL "")
endforeach()
set(HWY_FORCE_STATIC_LIBS ON CACHE BOOL "")
FetchContent_Declare(hwy GIT_REPOSITORY https://github.com/google/highway.git GIT_TAG 1.2.0 GIT_SHALLOW ON SYSTEM
                     FIND_PACKAGE_ARGS 1.0.3 GLOBAL)
FetchContent_MakeAvailable(hwy)

add_library(vexact_highway INTERFACE)
if(TARGET hwy::hwy)
  target_link_libraries(vexact_highway INTERFACE hwy::hwy)
else()
  set_target_properties(hwy PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(vexact_highway INTERFACE hwy)
endif()
