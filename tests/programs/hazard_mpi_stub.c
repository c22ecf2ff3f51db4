/* An MPI whose launcher, like MPICH's, kills the rank that aborts; and a user of it. */
#include <signal.h>

#include "work.h"

__attribute__((weak)) int MPI_Abort(int communicator, int status)
{
	MUST(communicator == 7 && status == 5);
	return raise(SIGKILL);
}

void give_up(void)
{
	MPI_Abort(7, 5);
	NO_TAIL_CALL;
}
