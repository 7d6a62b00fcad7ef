if(NOT VEXACT_HAS_CUDA)
  add_test(NAME labs COMMAND ${CMAKE_COMMAND} -E echo "Skipped: the labs need the CUDA toolkit")
  set_tests_properties(labs PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

find_program(VEXACT_MAKE NAMES gmake make REQUIRED)

set(nvcc ${CMAKE_CUDA_COMPILER_LAUNCHER} ${CMAKE_CUDA_COMPILER})
if(VEXACT_WARNINGS_AS_ERRORS)
  list(APPEND nvcc --Werror=all-warnings -Xcompiler=-Werror)
endif()
list(JOIN nvcc " " nvcc)

set(labs ${PROJECT_SOURCE_DIR}/labs)
set(counting ${CMAKE_CURRENT_BINARY_DIR}/gpu/counting.o)

# Each folder is built by its own Makefile, which knows when there is nothing to do. One target each lets them share
# the cores.
add_custom_target(labs ALL)
function(vexact_add_lab backend folder)
  cmake_path(GET folder FILENAME name)
  add_custom_target(lab_${name}_${backend}
    COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS ${VEXACT_MAKE} -s -C ${labs}/${folder} NVCC=${nvcc}
            BACKEND=${backend} BIN=${CMAKE_CURRENT_BINARY_DIR}/${backend} ${ARGN}
    COMMENT "Making labs/${folder} for the ${backend}" VERBATIM)
  add_dependencies(labs lab_${name}_${backend})
endfunction()

foreach(folder thrust/01_memory_model thrust/03_data_statistics thrust/04_max_difference magnitude)
  vexact_add_lab(cpu ${folder})
  vexact_add_lab(gpu ${folder})
endforeach()
foreach(folder thrust/02_my_first_kernel dot_product vector_add)
  vexact_add_lab(gpu ${folder})
endforeach()
vexact_add_lab(gpu words VEXACT_LIBRARY=$<TARGET_LINKER_FILE:vexact_library> BYPRODUCTS ${counting})
add_dependencies(lab_words_gpu vexact_library)

vexact_add_tests(labs ${counting} CUDA::cudart_static)
add_dependencies(labs_tests labs)
target_include_directories(labs_tests PRIVATE ${labs})
target_compile_definitions(labs_tests PRIVATE LABS_SOURCE="${labs}" LABS_BINARY="${CMAKE_CURRENT_BINARY_DIR}")
