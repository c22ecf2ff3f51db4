/* A library that opens regions, and fails if they go to a runtime other than its own. */
#include "work.h"

int omp_get_thread_num(void);

static _Atomic int members;

KEEP void check_team(void)
{
	members = 0;
#pragma omp parallel num_threads(2)
	members += 1 << 4 * omp_get_thread_num();
	MUST(members == 0x11);
}

#ifdef IN_CONSTRUCTOR
/* A worker opens its first region while the main thread holds the loader's lock. */
__attribute__((constructor)) static void on_load(void)
{
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num() == 1) {
#pragma omp parallel
		members++;
	}
}
#endif

void solve(void)
{
	check_team();
#pragma omp parallel num_threads(2)
	wait_on(malloc(BIG), BIG, BRIEF / 6);
	NO_TAIL_CALL;
}
