/* Blocks whose names hold line numbers. The test edits this file and builds it again. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORDS (1 << 20)
/* Leaves no pointer to name a block by. */
#define HIDE(block) (~(uintptr_t)(block))

static __attribute__((noinline)) void use(uintptr_t hidden)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 10;

	memset((void *)~hidden, 1, WORDS * sizeof(long));
	for (uint32_t at = 0; clock() < end;) {
		for (int i = 0; i < 100000; i++)
			at = at * 1664525 + (uint32_t)((volatile long *)~hidden)[at % WORDS];
	}
}

static __attribute__((noinline)) void shared(void)
{
	use(HIDE(aligned_alloc(64, WORDS * sizeof(long))));
	__asm__ volatile("");
}

int main(void)
{
	long *table = malloc(WORDS * sizeof(long));

	use(HIDE(table));
	use(HIDE(malloc(WORDS * sizeof(long)))); /* @first */
	use(HIDE(calloc(WORDS, sizeof(long)))); /* @second */
	shared(); /* @early */
	shared(); /* @late */
	use(HIDE(malloc(WORDS * 9))); /* @resized */
	free(table);
	return 0;
}
