# Gives vexact::fortran, and with MPI vexact::fortran_mpi, to a project that has enabled Fortran and C. They are built
# from source by that project's own compilers. This file serves the installed package too.

function(vexact_add_fortran sources)
  if(TARGET vexact::fortran OR NOT CMAKE_Fortran_COMPILER_LOADED OR NOT CMAKE_C_COMPILER_LOADED)
    return()
  endif()
  # Earlier releases lose an array's type and bounds on the way to C.
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 12)
    return()
  endif()

  execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=include OUTPUT_VARIABLE own_headers
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  file(REAL_PATH ${CMAKE_Fortran_COMPILER} compiler)
  cmake_path(GET compiler PARENT_PATH bin)
  find_file(VEXACT_FORTRAN_BINDING ISO_Fortran_binding.h NO_DEFAULT_PATH
            PATHS ${own_headers} ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${bin}/../include/flang ${bin}/../include
            DOC "The Fortran compiler's ISO_Fortran_binding.h")
  if(NOT VEXACT_FORTRAN_BINDING)
    return()
  endif()
  # The C compiler must see that header, and none of those that lie beside it.
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/vexact-fortran)
  file(CONFIGURE OUTPUT ${generated}/include/ISO_Fortran_binding.h CONTENT "#include \"${VEXACT_FORTRAN_BINDING}\"\n")

  add_library(vexact_fortran STATIC EXCLUDE_FROM_ALL ${sources}/vexact.f90 ${sources}/descriptors.c)
  add_library(vexact::fortran ALIAS vexact_fortran)
  set_target_properties(vexact_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${generated} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(vexact_fortran PRIVATE ${generated}/include INTERFACE ${generated})
  target_link_libraries(vexact_fortran PUBLIC vexact::vexact)

  find_package(MPI QUIET COMPONENTS C Fortran)
  if(MPI_C_FOUND AND MPI_Fortran_FOUND)
    add_library(vexact_fortran_mpi STATIC EXCLUDE_FROM_ALL ${sources}/mpi.c)
    add_library(vexact::fortran_mpi ALIAS vexact_fortran_mpi)
    set_target_properties(vexact_fortran_mpi PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(vexact_fortran_mpi PRIVATE MPI::MPI_C PUBLIC vexact::fortran INTERFACE MPI::MPI_Fortran)
  endif()
endfunction()
