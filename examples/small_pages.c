/*
 * Problem: random lookups in a table of 131,072 small pages miss the TLB nearly every time.
 * Fix (run with the argument "fixed"): ask for huge pages, of which it needs 256.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ENTRIES (64 << 20)
#define LOOKUPS 4000000
#define HUGE_PAGE (2 << 20)

static uint64_t follow(const uint64_t *table)
{
	uint64_t key = 0;

	for (uint64_t i = 0; i < LOOKUPS; i++)
		key = table[(key + i) % ENTRIES];
	return key;
}

int main(int argc, char **argv)
{
	int is_fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
	uint64_t *table = aligned_alloc(HUGE_PAGE, ENTRIES * sizeof(*table));

	if (!table)
		return EXIT_FAILURE;
	/* Some machines give huge pages unasked, and would hide the problem. */
	madvise(table, ENTRIES * sizeof(*table), is_fixed ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	for (uint64_t i = 0; i < ENTRIES; i++)
		table[i] = i * 0x9e3779b97f4a7c15 >> 32;
	printf("%llu\n", (unsigned long long)follow(table));
	free(table);
	return EXIT_SUCCESS;
}
