/* A library with data of its own. NAME makes its symbols differ between builds. */
#include "work.h"

#ifndef NAME
#define NAME plugin
#endif
#define JOINED(first, second) first##second
#define NAMED(first, second) JOINED(first, second)

static _Alignas(64) char NAMED(NAME, _table)[BIG];
static __thread _Alignas(64) char NAMED(NAME, _local)[BIG];

void use_static(void)
{
	wait_on(NAMED(NAME, _table), BIG, BRIEF);
}

void use_thread_local(void)
{
	wait_on(NAMED(NAME, _local), BIG, BRIEF);
}
