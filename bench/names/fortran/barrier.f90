! The files of this directory compile in alphabetical order.
module barrier
  implicit none
  ! Elements in a KiB: of real(8), and of integer or real(4).
  integer, parameter :: kd = 128, kf = 256
  integer, parameter :: steps = 8000000

  interface
    subroutine keep(block) bind(c)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: block
      type(*), dimension(*) :: block
    end subroutine
  end interface
end module
