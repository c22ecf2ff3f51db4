module grid
  use barrier
  implicit none

  type flux_type
    real(8), allocatable :: east(:), west(:)
    real(8), pointer :: north(:) => null()
  end type

  type cell_type
    real(8), allocatable :: v(:)
  end type

  type chunk_type
    type(flux_type) :: faces
  end type

  type field_type
    real(8), allocatable :: values(:)
  contains
    procedure :: init => field_init
  end type

  real(8), allocatable :: x(:), y(:, :)
  type(chunk_type) :: chunk
  integer :: lookup(4096) = 1

contains

  subroutine field_init(self, n)
    class(field_type), intent(inout) :: self
    integer, intent(in) :: n

    allocate(self%values(n))
    self%values = 0
  end subroutine

  subroutine make_flux(f, n)
    type(flux_type), intent(out) :: f
    integer, intent(in) :: n

    allocate(f%east(n))
  end subroutine

  subroutine reserve(array, n)
    real(8), allocatable, intent(out) :: array(:)
    integer, intent(in) :: n
    integer :: status

    allocate(array(n), stat=status)
    if (status /= 0) stop 1
  end subroutine

  function new_buffer(n) result(buffer)
    integer, intent(in) :: n
    real(8), pointer :: buffer(:)

    allocate(buffer(n))
  end function

  function ramp(n) result(line)
    integer, intent(in) :: n
    real(8), allocatable :: line(:)

    allocate(line(n))
    line = 1
    call keep(line)
  end function

  function total(terms)
    real(8), intent(in) :: terms(:)
    real(8) :: total

    call keep(terms(1))
    total = terms(1)
  end function
end module
