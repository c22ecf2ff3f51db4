! Ten regions, in each of which two threads pass a lock, a critical section and a loop's barrier.
program regions
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: lock
  integer :: round, locked = 0, guarded = 0

  call omp_init_lock(lock)
  do round = 1, 10
    call solve()
  end do
  if (locked /= 20 .or. guarded /= 40) error stop
contains
  subroutine solve()
    integer :: i

    !$omp parallel num_threads(2) ! /* @region */
    call omp_set_lock(lock) ! /* @lock */
    locked = locked + 1
    call omp_unset_lock(lock)
    !$omp do
    do i = 1, 2
      !$omp atomic
      guarded = guarded + 1
    end do
    !$omp critical
    guarded = guarded + 1
    !$omp end critical
    !$omp end parallel
  end subroutine
end program
