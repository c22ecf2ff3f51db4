! Names the halves of one array, with both kinds of integer.
program ranges
  use, intrinsic :: iso_c_binding
  use memwhere
  implicit none
  integer, parameter :: half = 786432
  real(8), allocatable, target :: pool(:)
  character(20) :: padded = "flux%east"

  allocate (pool(2*half))
  call memwhere_name(c_loc(pool(1)), 8*half, padded)
  call memwhere_name(c_loc(pool(half + 1)), 8_c_size_t*half, "flux%west")
  call memwhere_forget(c_loc(pool(1)), 8*half)
  call memwhere_name(c_loc(pool(1)), 8*half, padded)
end program
