! The same calls through each of Fortran's three bindings. See mpi_calls.c for the comments.
program calls
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
#elif defined(MODULE)
  use mpi
  implicit none
  integer :: requests(2)
#else
  implicit none
  include 'mpif.h'
  integer :: requests(2)
#endif
  integer :: rank, other, e, i, out(100), in(100)

  out = 1
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  other = 1 - rank
  do i = 1, 10
    if (rank == 0) then
      call MPI_Send(out, 25, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, e) ! = 10 1000 0 10
    else
      call MPI_Recv(in, 99, MPI_INTEGER, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e) ! = 10 0 1000 10
    end if
  end do
  call MPI_Irecv(in, 99, MPI_INTEGER, other, 0, MPI_COMM_WORLD, requests(1), e) ! = 2 0 0 0
  call MPI_Isend(out, 4, MPI_INTEGER, other, 0, MPI_COMM_WORLD, requests(2), e) ! = 2 32 0 2
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e) ! = 2 0 32 2
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INTEGER, MPI_COMM_WORLD, e) ! = 2 16 32 4
  call MPI_Barrier(MPI_COMM_WORLD, e) ! = 2 0 0 0
  call MPI_Finalize(e)
  if (e /= MPI_SUCCESS) stop 1
end program
