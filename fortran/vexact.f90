! Exact reductions of Fortran arrays and sections, over the C interface. A module file suits only the compiler that made
! it, so this is installed as source.
!
! Arrays have any rank, and are real or integer of up to 64 bits. Results go to host memory. A call that fails sets
! `stat`, or without one stops the program with the message.
module vexact
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: vexact_reduce, vexact_mpi_ranks, vexact_cuda, vexact_last_error, vexact_version

  ! The numbers of vexact.h.
  integer, parameter, public :: vexact_ok = 0, vexact_error = 1, vexact_type_error = 2, vexact_value_error = 3, &
                                vexact_overflow_error = 4, vexact_device_error = 5
  integer, parameter, public :: vexact_sum = 1, vexact_mean = 2, vexact_norm = 3, vexact_variance = 4, &
                                vexact_stdev = 5, vexact_min = 6, vexact_max = 7, vexact_argmin = 8, &
                                vexact_argmax = 9, vexact_count = 10, vexact_dot = 11, vexact_covariance = 12, &
                                vexact_correlation = 13, vexact_max_abs_diff = 14
  integer, parameter, public :: vexact_cpu = 0

  !> The processes of a job, from `vexact_mpi_ranks`.
  type, bind(C), public :: vexact_ranks
    private
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: communicator = 0
    integer(c_int32_t) :: rank = 0, count = 0
    type(c_funptr) :: all_reduce = c_null_funptr
  end type

  !> A handle to exact sums that are rounded only when asked for. Assignment copies the handle, and not the sums.
  type, public :: vexact_accumulator
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create, destroy, add, add_products, all_reduce, to_bytes, from_bytes
    procedure :: merge => merge_later
    procedure :: result => write_result
  end type

  !> The optional arguments that are no arrays, as descriptors.c takes them.
  type, bind(C) :: settings
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int64_t) :: ddof = 0
    integer(c_int32_t) :: device = vexact_cpu, threads = 0, skip_nan = 0
  end type

  interface
    !> Takes the integer of `use mpi`, or the `type(MPI_Comm)` of `use mpi_f08`. It is in mpi.c.
    type(vexact_ranks) function vexact_mpi_ranks(communicator) bind(C, name="vexact_fortran_mpi_ranks")
      import
      type(*), intent(in) :: communicator
    end function

    integer(c_int) function c_reduce(reduction, x, y, result, dim, mask, ranks, given) &
      bind(C, name="vexact_fortran_reduce")
      import
      integer(c_int), value :: reduction
      type(*), intent(in) :: x(..)
      type(*), intent(in), optional :: y(..), dim(..), mask(..)
      type(*), intent(inout) :: result(..)
      type(vexact_ranks), intent(in), optional :: ranks
      type(settings), intent(in) :: given
    end function

    integer(c_int) function c_create(rank, shape, made) bind(C, name="vexact_fortran_create")
      import
      integer(c_int), value :: rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_create_plain(made) bind(C, name="vexact_accumulator_create")
      import
      type(c_ptr), intent(out) :: made
    end function

    subroutine c_destroy(handle) bind(C, name="vexact_accumulator_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function c_add(handle, x, y, dim, mask, given) bind(C, name="vexact_fortran_add")
      import
      type(c_ptr), value :: handle
      type(*), intent(in) :: x(..)
      type(*), intent(in), optional :: y(..), dim(..), mask(..)
      type(settings), intent(in) :: given
    end function

    integer(c_int) function c_merge(handle, later, options) bind(C, name="vexact_accumulator_merge")
      import
      type(c_ptr), value :: handle, later, options
    end function

    integer(c_int) function c_all_reduce(handle, ranks, options) bind(C, name="vexact_accumulator_all_reduce")
      import
      type(c_ptr), value :: handle, options
      type(vexact_ranks), intent(in) :: ranks
    end function

    integer(c_int) function c_result(handle, reduction, result, given) bind(C, name="vexact_fortran_result")
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: reduction
      type(*), intent(inout) :: result(..)
      type(settings), intent(in) :: given
    end function

    integer(c_int) function c_to_bytes(handle, bytes, capacity, size) bind(C, name="vexact_accumulator_to_bytes")
      import
      type(c_ptr), value :: handle
      integer(c_int8_t), intent(out), optional :: bytes(*)
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(inout) :: size
    end function

    integer(c_int) function c_from_bytes(bytes, size, made) bind(C, name="vexact_accumulator_from_bytes")
      import
      integer(c_int8_t), intent(in) :: bytes(*)
      integer(c_size_t), value :: size
      type(c_ptr), intent(out) :: made
    end function

    type(c_ptr) function c_last_error() bind(C, name="vexact_last_error")
      import
    end function

    type(c_ptr) function c_version() bind(C, name="vexact_version")
      import
    end function

    integer(c_size_t) function strlen(text) bind(C)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  !> Writes a reduction of `x`, or of `x` and `y`, to `result`, rounded once to its type. `dim` is one dimension or a
  !> list. `mask` and `y` broadcast from the first dimension. With `ranks`, each of those must make the same call.
  subroutine vexact_reduce(reduction, x, result, y, dim, mask, skip_nan, ddof, ranks, device, stream, threads, stat)
    integer, intent(in) :: reduction
    type(*), intent(in) :: x(..)
    type(*), intent(inout) :: result(..)
    type(*), intent(in), optional :: y(..), mask(..)
    integer, intent(in), optional :: dim(..), ddof, device, threads
    logical, intent(in), optional :: skip_nan
    type(vexact_ranks), intent(in), optional :: ranks
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat

    call report(c_reduce(int(reduction, c_int), x, y, result, dim, mask, ranks, &
                         settings_of(skip_nan, ddof, device, stream, threads)), stat)
  end subroutine

  !> Starts it afresh. With a `shape` it keeps a sum for each element, and without one every reduction of all the data.
  subroutine create(self, shape, stat)
    class(vexact_accumulator), intent(inout) :: self
    integer, intent(in), optional :: shape(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: made
    integer(c_int) :: status

    if (present(shape)) then
      status = c_create(size(shape, kind=c_int), int(shape, c_int64_t), made)
    else
      status = c_create_plain(made)
    end if
    call adopt(self, made, status, stat)
  end subroutine

  subroutine destroy(self)
    class(vexact_accumulator), intent(inout) :: self

    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  !> For one with a shape, `x` has that shape, or `dim` leaves it.
  subroutine add(self, x, dim, mask, skip_nan, device, stream, threads, stat)
    class(vexact_accumulator), intent(inout) :: self
    type(*), intent(in) :: x(..)
    type(*), intent(in), optional :: mask(..)
    integer, intent(in), optional :: dim(..), device, threads
    logical, intent(in), optional :: skip_nan
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat

    call report(c_add(self%handle, x, dim=dim, mask=mask, &
                      given=settings_of(skip_nan, device=device, stream=stream, threads=threads)), stat)
  end subroutine

  !> Adds the exact products to `vexact_dot`, and to nothing else.
  subroutine add_products(self, x, y, mask, skip_nan, device, stream, threads, stat)
    class(vexact_accumulator), intent(inout) :: self
    type(*), intent(in) :: x(..), y(..)
    type(*), intent(in), optional :: mask(..)
    integer, intent(in), optional :: device, threads
    logical, intent(in), optional :: skip_nan
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat

    call report(c_add(self%handle, x, y, mask=mask, &
                      given=settings_of(skip_nan, device=device, stream=stream, threads=threads)), stat)
  end subroutine

  !> As if `later`'s data were added after this one's.
  subroutine merge_later(self, later, stat)
    class(vexact_accumulator), intent(inout) :: self
    class(vexact_accumulator), intent(in) :: later
    integer, intent(out), optional :: stat

    call report(c_merge(self%handle, later%handle, c_null_ptr), stat)
  end subroutine

  !> Leaves in each rank's accumulator what all of them hold.
  subroutine all_reduce(self, ranks, stat)
    class(vexact_accumulator), intent(inout) :: self
    type(vexact_ranks), intent(in) :: ranks
    integer, intent(out), optional :: stat

    call report(c_all_reduce(self%handle, ranks, c_null_ptr), stat)
  end subroutine

  !> As `vexact_reduce` of all that was added. With a shape it gives sums, means and counts.
  subroutine write_result(self, reduction, result, ddof, stat)
    class(vexact_accumulator), intent(in) :: self
    integer, intent(in) :: reduction
    type(*), intent(inout) :: result(..)
    integer, intent(in), optional :: ddof
    integer, intent(out), optional :: stat

    call report(c_result(self%handle, int(reduction, c_int), result, settings_of(ddof=ddof)), stat)
  end subroutine

  !> A form for restart files, which is the same on every machine.
  subroutine to_bytes(self, bytes, stat)
    class(vexact_accumulator), intent(in) :: self
    integer(c_int8_t), allocatable, intent(out) :: bytes(:)
    integer, intent(out), optional :: stat
    integer(c_size_t) :: needed
    integer(c_int) :: status

    needed = 0
    status = c_to_bytes(self%handle, capacity=0_c_size_t, size=needed)
    allocate (bytes(needed))
    if (status == vexact_ok) status = c_to_bytes(self%handle, bytes, size(bytes, kind=c_size_t), needed)
    call report(status, stat)
  end subroutine

  !> Starts it afresh, as the accumulator that was saved.
  subroutine from_bytes(self, bytes, stat)
    class(vexact_accumulator), intent(inout) :: self
    integer(c_int8_t), intent(in) :: bytes(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: made
    integer(c_int) :: status

    status = c_from_bytes(bytes, size(bytes, kind=c_size_t), made)
    call adopt(self, made, status, stat)
  end subroutine

  !> The `device` of arrays in the memory of a GPU, which CUDA numbers from 0.
  pure integer function vexact_cuda(index)
    integer, intent(in) :: index

    vexact_cuda = merge(1 + index, index, index >= 0)
  end function

  !> Why this thread's latest failed call failed.
  function vexact_last_error() result(text)
    character(:), allocatable :: text

    call copy_text(c_last_error(), text)
  end function

  function vexact_version() result(text)
    character(:), allocatable :: text

    call copy_text(c_version(), text)
  end function

  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: characters(:)

    call c_f_pointer(address, characters, [strlen(address)])
    allocate (character(size(characters)) :: text)
    text(:) = transfer(characters, text)
  end subroutine

  type(settings) function settings_of(skip_nan, ddof, device, stream, threads) result(given)
    logical, intent(in), optional :: skip_nan
    integer, intent(in), optional :: ddof, device, threads
    type(c_ptr), intent(in), optional :: stream

    given = settings()
    if (present(skip_nan)) given%skip_nan = merge(1_c_int32_t, 0_c_int32_t, skip_nan)
    if (present(ddof)) given%ddof = ddof
    if (present(device)) given%device = int(device, c_int32_t)
    if (present(stream)) given%stream = stream
    if (present(threads)) given%threads = int(threads, c_int32_t)
  end function

  !> An accumulator that could not be made leaves the old one as it was.
  subroutine adopt(self, made, status, stat)
    class(vexact_accumulator), intent(inout) :: self
    type(c_ptr), intent(in) :: made
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat

    if (status == vexact_ok) then
      call c_destroy(self%handle)
      self%handle = made
    end if
    call report(status, stat)
  end subroutine

  subroutine report(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat

    if (present(stat)) then
      stat = status
    else if (status /= vexact_ok) then
      error stop "vexact: "//vexact_last_error()
    end if
  end subroutine
end module
