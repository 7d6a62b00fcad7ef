! It runs on two ranks, which have the same data.
program examples
  use, intrinsic :: iso_fortran_env
  use mpi_f08
  use vexact
  implicit none

  integer, parameter :: nx = 2, ny = 2
  type(vexact_ranks) :: everyone
  real(real64) :: fields(0:nx + 1, 0:ny + 1, 5, 2), totals(2), energy, spread, mean(nx, ny)
  real(real64) :: u(2) = [3, 4], t(3, 3) = reshape([0, 2, 4, 6, 8, 10, 12, 14, 16], [3, 3])
  logical :: is_sea(nx, ny) = reshape([.true., .true., .false., .true.], [nx, ny])
  integer(int8), allocatable :: bytes(:)
  integer :: stat

  call MPI_Init
  fields(:, :, :, 1) = 1
  fields(:, :, :, 2) = 7
  block
    include "c-and-fortran-1.fortran.inc"
  end block
  if (any(totals /= [30, 210]) .or. energy /= 25 .or. spread /= 30) error stop "the reductions are wrong"
  block
    include "c-and-fortran-2.fortran.inc"
  end block
  if (any(mean /= t(1:nx, 1:ny)) .or. size(bytes) == 0) error stop "the accumulator is wrong"
  call MPI_Finalize
end program
