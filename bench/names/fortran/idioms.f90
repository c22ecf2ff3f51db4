module idioms
  use barrier
  use grid
  implicit none
  real(8), allocatable :: workspace(:)
  integer :: tally(1024)
  !$omp threadprivate(tally)

contains

  subroutine locals()
    real(8), allocatable :: weights(:), a(:), b(:), c(:), first(:), second(:), third(:)
    real(8), allocatable :: cube(:, :, :), copied(:), shouted(:), guarded(:)
    integer, allocatable :: owners(:)
    real(8), pointer :: view(:)
    integer :: status

    allocate(weights(101*kd)) ! name: weights
    allocate(a(102*kd), b(103*kd), c(104*kd)) ! name: a; b; c
    allocate(first(105*kd), & ! name: first
             second(106*kd), & ! name: second
             ! A comment may interrupt a statement.
             & third(107*kd)) ! name: third
    allocate(cube(0:1, 2, 108*kd/4), owners(109*kf), stat=status) ! name: cube; owners
    if (status /= 0) stop 1
    allocate(copied(110*kd), source=1d0) ! name: copied
    ALLOCATE (SHOUTED(111*KD)) ! name: shouted
    if (.not. allocated(guarded)) allocate(guarded(112*kd)) ! name: guarded
    allocate(view(113*kd)) ! name: view
    call keep(weights)
    call keep(a)
    call keep(b)
    call keep(c)
    call keep(first)
    call keep(second)
    call keep(third)
    call keep(cube)
    call keep(owners)
    call keep(copied)
    call keep(shouted)
    call keep(guarded)
    call keep(view(1))
    deallocate(view)
  end subroutine

  subroutine module_arrays()
    allocate(x(114*kd), y(2, 115*kd/2)) ! name: x; y
    allocate(chunk%faces%west(116*kd)) ! name: chunk%faces%west
    call keep(x)
    call keep(y)
    call keep(chunk%faces%west)
  end subroutine

  subroutine components()
    type(flux_type) :: flux
    type(cell_type), allocatable :: cells(:)
    integer :: i

    allocate(flux%east(117*kd), flux%west(118*kd)) ! name: flux%east; flux%west
    allocate(flux % north(119*kd)) ! name: flux%north
    allocate(cells(64))
    do i = 1, 64
      allocate(cells(i)%v(72*kd)) ! name: cells()%v
      call keep(cells(i)%v)
    end do
    call keep(flux%east)
    call keep(flux%west)
    call keep(flux%north(1))
    deallocate(flux%north)
  end subroutine

  subroutine dummies()
    type(field_type) :: pressure, velocity
    type(flux_type) :: inflow, outflow
    real(8), allocatable :: left(:), right(:), named(:)
    real(8), pointer :: halo(:)

    call pressure%init(120*kd) ! name: pressure%values
    call velocity%init(121*kd) ! name: velocity%values
    call make_flux(inflow, 122*kd) ! name: inflow%east
    call make_flux(outflow, 123*kd) ! name: outflow%east
    call reserve(left, 124*kd) ! name: left
    call reserve(right, 125*kd) ! name: right
    call reserve(n=126*kd, array=named) ! name: named
    halo => new_buffer(127*kd) ! name: halo
    call keep(pressure%values)
    call keep(velocity%values)
    call keep(inflow%east)
    call keep(outflow%east)
    call keep(left)
    call keep(right)
    call keep(named)
    call keep(halo(1))
    deallocate(halo)
  end subroutine

  subroutine automatic(n, m)
    integer, intent(in) :: n, m
    real(8) :: work(n)
    real(8) :: spare(m)

    work(1) = 0
    spare(1) = 0
    call keep(work)
    call keep(spare)
  end subroutine

  subroutine assignments()
    real(8), allocatable :: original(:), backup(:), staging(:), destination(:)

    allocate(original(300*kd)) ! name: original
    original = 1
    call keep(original)
    backup = original ! name: backup
    call keep(backup)
    allocate(staging(130*kd)) ! name: destination | staging
    call move_alloc(staging, destination)
    call keep(destination)
  end subroutine

  subroutine reset_workspace(n)
    integer, intent(in) :: n

    if (allocated(workspace)) deallocate(workspace)
    allocate(workspace(n)) ! name: workspace
    call keep(workspace)
  end subroutine

  subroutine parallel()
    real(8), allocatable :: scratch(:)

    !$omp parallel private(scratch)
    allocate(scratch(256*kd)) ! name: scratch
    call keep(scratch)
    !$omp barrier
    deallocate(scratch)
    !$omp end parallel
  end subroutine

  subroutine traps(n)
    integer, intent(in) :: n
    real(8), allocatable :: u(:)
    real(8) :: norm

    norm = total(ramp(140*kd)) ! name: - | terms | line
    allocate(u(n)) ! name: u
    u = norm
    call keep(u)
    norm = total(u + 1) ! name: - | terms
    call keep(norm)
    u = u(n:1:-1) ! name: -
    call keep(u)
  end subroutine

  subroutine statics()
    integer, save :: cache(4096)
    integer :: window(4096)
    integer :: at, step

    cache = 1
    window = 1
    tally = 1
    call keep(lookup)
    call keep(cache)
    call keep(window)
    call keep(tally)
    at = 1
    do step = 1, steps; at = lookup(at); end do ! static: grid::lookup
    do step = 1, steps; at = cache(at); end do ! static: statics::cache | idioms::statics::cache
    do step = 1, steps; at = window(at); end do ! stack: window
    do step = 1, steps; at = tally(at); end do ! tls: idioms::tally
    call keep(window(at))
  end subroutine
end module
