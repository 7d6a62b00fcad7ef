# Settles VEXACT_HAS_CUDA, and enables the language if so.

set(vexact_oldest_cuda 12.8)  # for cudaLibraryLoadData
set(VEXACT_HAS_CUDA OFF)

if(VEXACT_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit ${vexact_oldest_cuda} QUIET)
elseif(VEXACT_CUDA)
  find_package(CUDAToolkit ${vexact_oldest_cuda} REQUIRED)
endif()

if(NOT VEXACT_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "vexact: building for the CPU only (the GPU needs CUDA ${vexact_oldest_cuda} or later)")
  return()
endif()

set(VEXACT_HAS_CUDA ON)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
endif()

# The PTX of the toolkit's oldest architecture runs on every GPU that it supports, after a one-off compilation by the
# driver. Machine code for the H100 spares it that.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-arch OUTPUT_VARIABLE vexact_architectures
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" vexact_architectures "${vexact_architectures}")
  list(SORT vexact_architectures COMPARE NATURAL)
  list(GET vexact_architectures 0 vexact_oldest_architecture)
  set(CMAKE_CUDA_ARCHITECTURES ${vexact_oldest_architecture}-virtual 90-real)
endif()

enable_language(CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # Debian 12's CMake 3.25.1 does not know the flag
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
