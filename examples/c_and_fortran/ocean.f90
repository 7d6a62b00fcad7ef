! Sums the fields of a 3-D grid over the sea, without their halos. The ranks share the grid in slabs, and any number of
! them prints the same bits.
program ocean
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08
  use vexact
  implicit none

  integer, parameter :: nx = 48, ny = 37, nz = 12
  character(*), parameter :: names(*) = [character(8) :: "heat", "salt", "momentum"]
  real(real64), allocatable :: fields(:, :, :, :)
  logical, allocatable :: is_sea(:, :)
  real(real64) :: totals(size(names)), profile(nz), spread
  type(vexact_ranks) :: everyone
  integer :: rank, ranks, first, last, i, j, k

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  everyone = vexact_mpi_ranks(MPI_COMM_WORLD)

  first = 1 + ny*rank/ranks
  last = ny*(rank + 1)/ranks
  ! A halo that found its way into a sum would be plain to see.
  allocate (fields(0:nx + 1, first - 1:last + 1, nz, size(names)), source=1e300_real64)
  allocate (is_sea(nx, first:last))
  do j = first, last
    do i = 1, nx
      is_sea(i, j) = (i - 30)**2 + (j - 15)**2 > 80
      do k = 1, nz
        fields(i, j, k, :) = [290 - k + noise(i, j, k), 35 + noise(j, k, i)/8, 1e6_real64*noise(k, i, j)]
      end do
    end do
  end do

  ! The mask has two dimensions, and so holds for every level and field.
  call vexact_reduce(vexact_sum, fields(1:nx, first:last, :, :), totals, dim=[1, 2, 3], mask=is_sea, ranks=everyone)
  call vexact_reduce(vexact_mean, fields(1:nx, first:last, :, 1), profile, dim=[1, 2], mask=is_sea, ranks=everyone)
  call vexact_reduce(vexact_stdev, fields(1:nx, first:last, :, 2), spread, mask=is_sea, ranks=everyone)

  if (rank == 0) then
    do i = 1, size(names)
      call show("total "//names(i), totals(i))
    end do
    call show("heat at the top", profile(1))
    call show("heat at the bed", profile(nz))
    call show("stdev of salt", spread)
  end if
  call MPI_Finalize()

contains

  !> From -0.5 to 0.5, and the same whichever rank has the point.
  pure real(real64) function noise(a, b, c)
    integer, intent(in) :: a, b, c

    noise = real(modulo((7919_int64*a + 104729_int64*b + 1299709_int64*c)**2, 1000003_int64) - 500001, real64)/1000003
  end function

  subroutine show(name, value)
    character(*), intent(in) :: name
    real(real64), intent(in) :: value

    print "(a, t16, es24.16, z18)", name, value, transfer(value, 0_int64)
  end subroutine
end program
