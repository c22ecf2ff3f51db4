module solver
  implicit none
contains
  subroutine RelaxGrid(total)
    integer, intent(inout) :: total
    total = total + 1
  end subroutine
end module

subroutine Legacy(total)
  integer, intent(inout) :: total
  total = 2 * total
end subroutine

program main
  use solver
  implicit none
  integer :: total = 0, i
  do i = 1, 7
    call RelaxGrid(total)
  end do
  call Legacy(total)
  print *, total
end program
