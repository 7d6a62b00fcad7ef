! The data are small whole numbers, whose intrinsic sums are exact, unless a test is about rounding.
program module_tests
  use, intrinsic :: ieee_arithmetic
  use, intrinsic :: iso_fortran_env
  use vexact
  implicit none

  real(real64) :: grid(0:5, -1:3, 4), total
  integer :: failures = 0, i

  grid = reshape([(real(modulo(37*i*i, 101) - 50, real64), i=1, size(grid))], shape(grid))
  if (command_argument_count() > 0) call vexact_reduce(vexact_sum, grid(:, 0, 1), total, dim=2)

  call sections
  call types
  call every_reduction
  call dimensions
  call accumulators
  call errors
  if (failures > 0) error stop "some checks failed"

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (holds) return
    print *, "failed: ", what, "; the last error was: ", vexact_last_error()
    failures = failures + 1
  end subroutine

  real(real64) function reduced(reduction, x, y)
    integer, intent(in) :: reduction
    type(*), intent(in) :: x(..)
    type(*), intent(in), optional :: y(..)

    reduced = -999
    call vexact_reduce(reduction, x, reduced, y)
  end function

  subroutine sections
    type :: cell
      real(real64) :: heat
      integer :: kind
      real(real64) :: salt
    end type
    type(cell), target :: cells(7)
    real(real64), pointer :: salt(:)
    real(real64) :: deep(2, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3)
    integer :: none

    call expect(reduced(vexact_sum, grid) == sum(grid), "a whole array")
    call expect(reduced(vexact_sum, grid(1:4, 0:2, :)) == sum(grid(1:4, 0:2, :)), "without a halo")
    call expect(reduced(vexact_sum, grid(5:0:-2, 1, ::3)) == sum(grid(5:0:-2, 1, ::3)), "steps")
    call expect(reduced(vexact_sum, grid([4, 1], 1, :)) == sum(grid([4, 1], 1, :)), "a vector subscript")
    call expect(reduced(vexact_sum, 3*grid + 1) == sum(3*grid + 1), "an expression")
    call expect(reduced(vexact_sum, grid(2, 2, 2)) == grid(2, 2, 2), "a scalar")
    do none = -4, 0, 4
      call expect(reduced(vexact_sum, grid(:, :, 1:none)) == 0, "an empty section")
    end do
    cells = [(cell(i, i, 10*i), i=1, size(cells))]
    salt => cells%salt
    call expect(reduced(vexact_sum, cells%salt) == 280 .and. reduced(vexact_sum, salt(::2)) == 160, "a component")
    deep = reshape(grid(:, 0:1, 1), shape(deep))
    call expect(reduced(vexact_sum, deep) == sum(grid(:, 0:1, 1)), "fifteen dimensions")
  end subroutine

  subroutine types
    integer(int64) :: whole
    real(real32) :: single
    integer :: largest

    call expect(reduced(vexact_sum, [1e100_real64, 1.0_real64, -1e100_real64]) == 1, "cancellation")
    call vexact_reduce(vexact_sum, [1.0_real64, 2.0_real64**(-24), 2.0_real64**(-100)], single)
    call expect(single == 1 + epsilon(single), "one rounding, past a tie")
    call expect(reduced(vexact_sum, [2.0_real32**24, 1.0_real32]) == 2**24 + 1, "real32 to real64")
    call expect(reduced(vexact_sum, [-1_int8, 127_int8]) + reduced(vexact_sum, [-300_int16]) == -174, "short integers")
    call vexact_reduce(vexact_sum, [huge(1), huge(1)], whole)
    call expect(whole == 2_int64*huge(1), "a sum of default integers")
    call vexact_reduce(vexact_sum, [2_int64**62, 1_int64], whole)
    call expect(whole == 2_int64**62 + 1, "a sum of int64")
    call vexact_reduce(vexact_max, [3, 9, -20], largest)
    call expect(largest == 9, "an integer extreme")
  end subroutine

  subroutine every_reduction
    real(real64), parameter :: x(*) = [1, 7, -1, 5], y(*) = [-2, -14, 2, -10]
    integer(int64) :: whole

    call expect(reduced(vexact_mean, x) == 3 .and. reduced(vexact_mean, x, [0, 1, 3, 0]) == 1, "means")
    call expect(reduced(vexact_norm, x) == sqrt(76.0_real64), "norm")
    call expect(reduced(vexact_variance, x) == 10 .and. reduced(vexact_stdev, x) == sqrt(10.0_real64), "spreads")
    call expect(reduced(vexact_min, x) == -1 .and. reduced(vexact_max, x) == 7, "extremes")
    call expect(reduced(vexact_dot, x, y) == -152 .and. reduced(vexact_max_abs_diff, x, y) == 21, "dot and distance")
    call expect(reduced(vexact_covariance, x, y) == -20 .and. reduced(vexact_correlation, x, y) == -1, "pairs")
    call vexact_reduce(vexact_variance, x, total, ddof=2, threads=1)
    call expect(total == 20, "ddof")
    call vexact_reduce(vexact_argmin, x, whole)
    call expect(whole == 3, "argmin")
    call vexact_reduce(vexact_argmax, grid, whole)
    call expect(whole == maxloc(reshape(grid, [size(grid)]), 1), "argmax, in the order of array elements")
    call vexact_reduce(vexact_count, [x, ieee_value(total, ieee_quiet_nan)], whole, skip_nan=.true.)
    call expect(whole == 4, "count, and skip_nan")
  end subroutine

  subroutine dimensions
    real(real64) :: plane(6, 4), kept(6, 1, 4), levels(8)
    integer(int64) :: places(6, 5)
    logical :: is_sea(6, 5)

    call vexact_reduce(vexact_sum, grid, plane, dim=2)
    call vexact_reduce(vexact_sum, grid, kept, dim=2)
    call expect(all(plane == sum(grid, 2)) .and. all(kept(:, 1, :) == plane), "one dimension")
    call vexact_reduce(vexact_argmax, grid, places, dim=3, mask=grid < -20)
    call expect(all(places == maxloc(grid, 3, mask=grid < -20)) .and. any(places == 0), "maxloc")

    is_sea = grid(:, :, 1) > 0
    levels = 0.5
    call vexact_reduce(vexact_sum, grid, levels(8:1:-2), dim=[2, 1], mask=is_sea)
    call expect(all(levels(8:1:-2) == [(sum(grid(:, :, i), mask=is_sea), i=1, 4)]), "a mask for every level")
    call expect(all(levels(1::2) == 0.5), "the gaps in a result")
    call vexact_reduce(vexact_sum, grid, total, mask=logical(is_sea, int8))
    call expect(total == sum(levels(2::2)), "a mask of bytes")
    call vexact_reduce(vexact_sum, grid, total, mask=merge(256, 0, is_sea))
    call expect(total == sum(levels(2::2)), "a mask of integers")
  end subroutine

  subroutine accumulators
    type(vexact_accumulator) :: first, second
    integer(int8), allocatable :: bytes(:)
    real(real64) :: plane(6, 5)
    integer(int64) :: place
    integer :: stat

    call first%create()
    call second%create()
    call first%add(grid(:, :, 1))
    call second%add(grid(:, :, 2:))
    call second%add_products(grid, grid, mask=grid > 0)
    call first%merge(second)
    call first%result(vexact_variance, total, ddof=0)
    call expect(total == reduced(vexact_variance, grid), "a merged variance")
    call first%result(vexact_dot, total)
    call expect(total == sum(grid**2, mask=grid > 0), "products")
    call first%result(vexact_argmin, place)
    call expect(place == minloc(reshape(grid, [size(grid)]), 1), "a merged index")

    call first%create(shape(plane))
    call first%add(grid(:, :, 1))
    call first%add(grid(:, :, 2:), dim=3)
    call first%to_bytes(bytes)
    call second%from_bytes(bytes)
    call second%from_bytes(bytes(2:), stat)
    call expect(stat == vexact_value_error, "damaged bytes")
    call second%result(vexact_mean, plane)
    call expect(all(plane == sum(grid, 3)/4), "restored means")

    call first%destroy()
    call second%destroy()
    call second%destroy()
    call second%add(grid, stat=stat)
    call expect(refused(stat, vexact_value_error, "the accumulator is null"), "one that was destroyed")
  end subroutine

  logical function refused(stat, wanted, text)
    integer, intent(in) :: stat, wanted
    character(*), intent(in) :: text

    refused = index(vexact_last_error(), text) > 0
    refused = refused .and. stat == wanted
  end function

  subroutine errors
    type(vexact_ranks) :: nobody
    real(real64) :: wrong(4, 6)
    integer(int64) :: whole
    integer :: stat

    total = 7
    call vexact_reduce(vexact_sum, [(1.0, 2.0)], total, stat=stat)
    call expect(refused(stat, vexact_type_error, "sum: x: its elements"), "complex")
    call vexact_reduce(vexact_sum, grid, total, mask=grid, stat=stat)
    call expect(refused(stat, vexact_type_error, "a condition"), "a mask of reals")
    call vexact_reduce(vexact_sum, grid, wrong, dim=2, stat=stat)
    call expect(refused(stat, vexact_value_error, "has shape (4, 6) and the result (6, 4)"), "shapes as declared")
    call vexact_reduce(vexact_sum, grid, total, dim=0, stat=stat)
    call expect(refused(stat, vexact_value_error, "dimension 0 is not from 1 to 3"), "dimension 0")
    call vexact_reduce(vexact_sum, [huge(whole), 1_int64], whole, stat=stat)
    call expect(stat == vexact_overflow_error, "overflow")
    call vexact_reduce(vexact_sum, grid, total, device=vexact_cuda(1000), stat=stat)
    call expect(stat == vexact_device_error, "a missing GPU")
    call vexact_reduce(vexact_sum, grid, total, ranks=nobody, stat=stat)
    call expect(refused(stat, vexact_value_error, "vexact_mpi_ranks"), "ranks that were never set")
    call assumed_size(grid, stat)
    call expect(refused(stat, vexact_value_error, "assumed size") .and. total == 7, "an assumed size")
    call vexact_reduce(vexact_sum, grid, total, stat=stat)
    call expect(stat == vexact_ok .and. index(vexact_version(), ".") > 1, "success")
  end subroutine

  subroutine assumed_size(x, stat)
    real(real64), intent(in) :: x(*)
    integer, intent(out) :: stat

    call vexact_reduce(vexact_sum, x, total, stat=stat)
  end subroutine
end program
