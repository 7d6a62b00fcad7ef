# Each source file is a program, bench_<name>. Peers get their best form: tuned for this CPU, and free to contract.

find_package(OpenMP REQUIRED COMPONENTS CXX)
set(VEXACT_PEER_CPU native CACHE STRING "The -march of the CPU peers")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(VEXACT_HAS_CUDA)
  file(GLOB gpu_sources CONFIGURE_DEPENDS *.cu)
  list(APPEND sources ${gpu_sources})
endif()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(bench_${name} PRIVATE $<LINK_ONLY:vexact_core> OpenMP::OpenMP_CXX)
  target_compile_options(bench_${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-march=${VEXACT_PEER_CPU}>"
                                               $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
endforeach()
