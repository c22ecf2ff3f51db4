! Tells the memwhere profiler what a range of memory is called, and which parts of a run to sample;
! see memwhere_name(3) and memwhere_pause(3).
! Compile this file with the program. Without the profiler these calls do nothing.
module memwhere
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: memwhere_name, memwhere_forget, memwhere_pause, memwhere_resume

  ! call memwhere_name(c_loc(x), bytes, "name")
  interface memwhere_name
    module procedure name_long, name_short
  end interface

  ! call memwhere_forget(c_loc(x), bytes)
  interface memwhere_forget
    module procedure forget_long, forget_short
  end interface

  ! As in memwhere.h, which explains them.
  integer(c_size_t), parameter :: request_mark = int(z'6d656d7768657265', c_size_t)
  integer(c_int), parameter :: request_advice = 4
  integer(c_size_t), parameter :: request_name = 1, request_pause = 2, request_resume = 3

  type, bind(c) :: request
    integer(c_size_t) :: operation
    type(c_ptr) :: address
    integer(c_size_t) :: bytes
    type(c_ptr) :: name
  end type

  interface
    integer(c_int) function advise(message, mark, advice) bind(c, name="posix_madvise")
      import :: c_int, c_ptr, c_size_t
      type(c_ptr), value :: message
      integer(c_size_t), value :: mark
      integer(c_int), value :: advice
    end function
  end interface

contains

  recursive subroutine send(what)
    type(request), intent(in) :: what
    type(request), target :: message
    integer(c_int) :: ignored

    message = what
    ignored = advise(c_loc(message), request_mark, request_advice)
  end subroutine

  recursive subroutine memwhere_pause()
    call send(request(request_pause, c_null_ptr, 0, c_null_ptr))
  end subroutine

  recursive subroutine memwhere_resume()
    call send(request(request_resume, c_null_ptr, 0, c_null_ptr))
  end subroutine

  recursive subroutine name_long(address, bytes, name)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: bytes
    character(*), intent(in) :: name
    character(kind=c_char), target :: text(256)
    integer :: i, length

    length = min(len_trim(name), size(text) - 1)
    do i = 1, length
      text(i) = name(i:i)
    end do
    text(length + 1) = c_null_char
    call send(request(request_name, address, bytes, c_loc(text)))
  end subroutine

  recursive subroutine name_short(address, bytes, name)
    type(c_ptr), intent(in) :: address
    integer(c_int32_t), intent(in) :: bytes
    character(*), intent(in) :: name

    call name_long(address, int(bytes, c_int64_t), name)
  end subroutine

  recursive subroutine forget_long(address, bytes)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: bytes

    call name_long(address, bytes, "")
  end subroutine

  recursive subroutine forget_short(address, bytes)
    type(c_ptr), intent(in) :: address
    integer(c_int32_t), intent(in) :: bytes

    call name_short(address, bytes, "")
  end subroutine
end module
