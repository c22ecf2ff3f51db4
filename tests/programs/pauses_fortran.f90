program pauses
  use memwhere
  implicit none

  call spin(0.2)
  call memwhere_resume()
  call spin(0.1)
  call memwhere_pause()
  call spin(0.2)

contains

  subroutine spin(seconds)
    real, intent(in) :: seconds
    real :: start, now

    call cpu_time(start)
    now = start
    do while (now < start + seconds)
      call cpu_time(now)
    end do
  end subroutine
end program
