! Each thread of a region allocates and sweeps an array of its own.
module sweeps
  implicit none
contains
  subroutine sweep(total)
    real(8), intent(inout) :: total
    real(8), allocatable :: field(:)
    integer :: pass
    allocate (field(786432))
    field = 1
    do pass = 1, 100
      field(pass) = 2
      total = total + sum(field)
    end do
  end subroutine

  subroutine solve(total)
    real(8), intent(inout) :: total
    integer :: i
    !$omp parallel do num_threads(2) schedule(dynamic) reduction(+:total)
    do i = 1, 2
      call sweep(total)
    end do
  end subroutine
end module

program workers
  use sweeps
  implicit none
  real(8) :: total = 0
  call solve(total)
  if (nint(total) /= 2*(100*786432 + 5050)) error stop
end program
