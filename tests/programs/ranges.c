/* Ranges that are named through memwhere.h. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../include/memwhere.h"
#include "work.h"

static char *map(void *address, int flags)
{
	void *memory = mmap(address, BIG, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

/* By a call that no wrapper sees, so that only the end of the old memory can end its name. */
static void *map_unseen(uintptr_t address)
{
	long memory = syscall(SYS_mmap, address & ~4095UL, BIG, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	MUST(memory != -1);
	return (void *)memory;
}

KEEP void name_and_wait(void *memory, const char *name, double seconds)
{
	memwhere_name(memory, BIG, name); /* @naming */
	wait_on(memory, BIG, seconds);
	NO_TAIL_CALL;
}

KEEP void pool(void)
{
	char *memory = malloc(3 * BIG);

	name_and_wait(memory, "light", BRIEF);
	name_and_wait(memory + BIG, "heavy", 1.5 * BRIEF);
	name_and_wait(memory + 2 * BIG, "heavy", 1.5 * BRIEF);
}

KEEP void in_mapping(void)
{
	name_and_wait(map(NULL, 0), "named", BRIEF);
}

KEEP void in_static(void)
{
	static struct node table[BIG / sizeof(struct node)];

	name_and_wait(table, "named", BRIEF);
}

KEEP void in_stack(void)
{
	struct node table[BIG / sizeof(struct node)];

	name_and_wait(table, "named", BRIEF);
}

KEEP void renamed(void)
{
	char *memory = malloc(3 * BIG);

	memwhere_name(memory, 3 * BIG, "outer");
	name_and_wait(memory + BIG, "middle", BRIEF);
	wait_on(memory + 2 * BIG, BIG, BRIEF);
}

KEEP void forgotten(void)
{
	char *memory = malloc(BIG);

	memwhere_name(memory, BIG, "gone");
	memwhere_forget(memory, BIG);
	wait_on(memory, BIG, BRIEF);
}

KEEP void freed(void)
{
	char *memory = malloc(BIG);
	volatile uintptr_t old = (uintptr_t)memory;

	memwhere_name(memory + 64, BIG - 64, "gone");
	free(memory);
	wait_on(map_unseen(old), BIG, BRIEF);
}

KEEP void unmapped(void)
{
	char *memory = map(NULL, 0);

	memwhere_name(memory, BIG, "gone");
	munmap(memory, BIG);
	wait_on(map_unseen((uintptr_t)memory), BIG, BRIEF);
}

KEEP void mapped_over(void)
{
	char *memory = map(NULL, 0);

	memwhere_name(memory, BIG, "gone");
	wait_on(map(memory, MAP_FIXED), BIG, BRIEF);
}

KEEP void moved(void)
{
	char *memory = map(NULL, 0);

	memwhere_name(memory, BIG, "gone");
	MUST(mremap(memory, BIG, BIG, MREMAP_MAYMOVE | MREMAP_FIXED, map(NULL, 0)) != MAP_FAILED);
	wait_on(map_unseen((uintptr_t)memory), BIG, BRIEF);
}

KEEP void unloaded(void)
{
	void *library = dlopen(program_arguments[2], RTLD_NOW);
	char *table = ((char *(*)(void))dlsym(library, "name_table"))();

	dlclose(library);
	wait_on(map_unseen((uintptr_t)table), BIG, BRIEF);
}

static void *use_stack(void *name)
{
	struct node table[BIG / sizeof(struct node)];

	if (name)
		memwhere_name(table, BIG, name);
	else
		wait_on(table, BIG, BRIEF);
	return NULL;
}

/* The second thread gets the first one's stack. */
KEEP void thread_ended(void)
{
	pthread_attr_t attributes;
	pthread_t id;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 2 * BIG);
	for (int i = 0; i < 2; i++) {
		MUST(pthread_create(&id, &attributes, use_stack, i ? NULL : "gone") == 0);
		pthread_join(id, NULL);
	}
}

KEEP void many(void)
{
	size_t count = strtoul(program_arguments[2], NULL, 10);
	struct node *nodes = malloc(count * sizeof(*nodes));

	for (size_t i = 0; i < count; i++)
		memwhere_name(&nodes[i], sizeof(*nodes), i % 2 ? "odd" : "even");
	wait_on(nodes, BIG, BRIEF);
	free(nodes);
}

static void *churn(void *unused)
{
	for (int i = 0; i < 50000; i++) {
		char *block = malloc(256);

		memwhere_name(block, 128, "churned");
		free(block);
	}
	return unused;
}

KEEP void threads(void)
{
	pthread_t ids[4];

	for (int i = 0; i < 4; i++)
		MUST(pthread_create(&ids[i], NULL, churn, NULL) == 0);
	in_mapping();
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

KEEP void odd_input(void)
{
	char *memory = malloc(3 * BIG), long_name[1001] = "";

	for (int i = 0; i < 1000; i++)
		long_name[i] = "\xc3\xa9"[i % 2];
	errno = 0;
	memwhere_name(NULL, BIG, "null");
	memwhere_name(memory, 0, "empty");
	memwhere_name(memory, SIZE_MAX, "endless");
	memwhere_name(memory, BIG, NULL);
	memwhere_name(memory + BIG, BIG, long_name);
	memwhere_name(memory + 2 * BIG, BIG, "a\033[0m\n\xff\xc3");
	MUST(errno == 0);
	MUST(posix_madvise(memory + 1, 1, POSIX_MADV_RANDOM) == EINVAL);
}

SCENARIO_MAIN(SCENARIO(pool), SCENARIO(in_mapping), SCENARIO(in_static), SCENARIO(in_stack),
	      SCENARIO(renamed), SCENARIO(forgotten), SCENARIO(freed), SCENARIO(unmapped),
	      SCENARIO(mapped_over), SCENARIO(moved), SCENARIO(unloaded), SCENARIO(thread_ended),
	      SCENARIO(many), SCENARIO(threads), SCENARIO(odd_input))
