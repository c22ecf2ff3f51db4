! Problem: Fortran stores arrays by column, and the inner loop here runs along a row.
! Fix (run with the argument "fixed"): make the first index the inner loop.
program loop_order
  implicit none
  integer, parameter :: rows = 1024, columns = 16384, sweeps = 6
  real(8), allocatable :: field(:, :)
  character(len=8) :: argument
  integer :: sweep

  call get_command_argument(1, argument)
  allocate (field(rows, columns))
  field = 1
  do sweep = 1, sweeps
    if (argument == "fixed") then
      call relax_by_column(field)
    else
      call relax_by_row(field)
    end if
  end do
  print '(f0.1)', sum(field)
  deallocate (field)

contains

  subroutine relax_by_row(values)
    real(8), intent(inout) :: values(:, :)
    integer :: i, j

    do i = 1, size(values, 1)
      do j = 1, size(values, 2)
        values(i, j) = 0.5d0*values(i, j) + 1
      end do
    end do
  end subroutine relax_by_row

  subroutine relax_by_column(values)
    real(8), intent(inout) :: values(:, :)
    integer :: i, j

    do j = 1, size(values, 2)
      do i = 1, size(values, 1)
        values(i, j) = 0.5d0*values(i, j) + 1
      end do
    end do
  end subroutine relax_by_column

end program loop_order
