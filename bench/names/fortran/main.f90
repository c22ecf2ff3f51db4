program main
  use idioms
  implicit none
  real(8), allocatable :: solution(:)
  type(flux_type) :: boundary

  allocate(solution(150*kd)) ! name: solution | main::solution
  call make_flux(boundary, 151*kd) ! name: boundary%east | main::boundary%east
  call locals()
  call module_arrays()
  call components()
  call dummies()
  call automatic(152*kd, 153*kd) ! name: work; spare
  call assignments()
  call reset_workspace(300*kd)
  call reset_workspace(400*kd)
  call parallel()
  call traps(320*kd)
  call statics()
  call legacy()
  call keep(solution)
  call keep(boundary%east)
end program
