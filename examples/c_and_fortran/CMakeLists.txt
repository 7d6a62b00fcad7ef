# A project of its own, which uses an installed vexact.
cmake_minimum_required(VERSION 3.25)
project(c_and_fortran C Fortran)

find_package(vexact REQUIRED COMPONENTS mpi fortran_mpi)

add_executable(sums sums.c)
target_link_libraries(sums PRIVATE vexact::vexact)

add_executable(series_mpi series_mpi.c)
target_link_libraries(series_mpi PRIVATE vexact::mpi)

add_executable(ocean ocean.f90)
target_link_libraries(ocean PRIVATE vexact::fortran_mpi)
