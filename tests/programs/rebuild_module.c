/* The test renames these symbols for each version of a program, a library and a plugin. */
#include "work.h"

static _Alignas(64) char version_kind_table[BIG];
struct node *version_kind_block;

void run_kind(void)
{
	version_kind_block = malloc(BIG); /* @allocation */
	wait_on(version_kind_block, BIG, 0.06);
	wait_on(version_kind_table, BIG, 0.06);
}
