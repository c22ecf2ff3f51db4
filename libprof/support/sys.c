#include "libprof/support/sys.h"

#include <dirent.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "libprof/support/limits.h"
#include "libprof/support/text.h"

#define ARENA_SIZE (256 * 1024UL)

/* Later ones go unrecorded, and mlockall() then takes them for the program's. */
#define MAX_RECORDED_MAPPINGS 16384

static _Atomic size_t mapped_bytes, mapping_count;
static struct {
	uintptr_t start;
	size_t size;
} recorded_mappings[MAX_RECORDED_MAPPINGS];
static atomic_bool are_new_mappings_locked;

bool pages_within_share(size_t size, unsigned divisor)
{
	return mapped_bytes + size <= sys_limit(RLIMIT_AS, RLIM_INFINITY) / divisor;
}

static long map_pages(size_t size, int protection)
{
	return sys(mmap, 0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* Only the first page counts against RLIMIT_MEMLOCK, for a moment. The rest inherits its state. */
static long map_unlocked_pages(size_t size)
{
	long page = map_pages(PAGE_BYTES, PROT_NONE);

	if (sys_failed(page))
		return page;
	sys(munlock, page, PAGE_BYTES);
	sys(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE);

	long pages = sys(mremap, page, PAGE_BYTES, size, MREMAP_MAYMOVE);
	if (sys_failed(pages))
		sys(munmap, page, PAGE_BYTES);
	return pages;
}

void *pages_alloc(size_t size)
{
	long result = -ENOMEM;

	if (pages_within_share(size, ADDRESS_SPACE_DIVISOR))
		result = are_new_mappings_locked ? map_unlocked_pages(size)
						 : map_pages(size, PROT_READ | PROT_WRITE);
	if (sys_failed(result)) {
		COUNT_LIMIT_HIT("memory for tables, as under `ulimit -v`");
		return nullptr;
	}
	mapped_bytes += size;
	/* Our tables are sparse, and neighbours merge into areas large enough for huge pages. */
	sys(madvise, result, size, MADV_NOHUGEPAGE);

	size_t index = mapping_count++;
	if (index < MAX_RECORDED_MAPPINGS)
		recorded_mappings[index] = (typeof(*recorded_mappings)){(uintptr_t)result, size};
	return (void *)result;
}

/* The size of the recorded mapping that holds `address`; nullptr if there is none. */
static size_t *find_mapping_size(uintptr_t address)
{
	for (size_t i = MIN(mapping_count, MAX_RECORDED_MAPPINGS); i--;) {
		if (address - recorded_mappings[i].start < recorded_mappings[i].size)
			return &recorded_mappings[i].size;
	}
	return nullptr;
}

void pages_free(void *pages, size_t size)
{
	size_t *recorded_size = find_mapping_size((uintptr_t)pages);

	if (recorded_size)
		*recorded_size = 0;
	sys(munmap, pages, size);
	mapped_bytes -= size;
}

bool pages_hold(uintptr_t address)
{
	return find_mapping_size(address) != nullptr;
}

void pages_expect_locking(void)
{
	are_new_mappings_locked = true;
}

void *pages_ensure(void *_Atomic *slot, size_t size)
{
	void *present = atomic_load_explicit(slot, memory_order_acquire);

	if (present)
		return present;

	void *fresh = pages_alloc(size);
	if (!fresh || atomic_compare_exchange_strong(slot, &present, fresh))
		return fresh;
	pages_free(fresh, size);
	return present;
}

struct arena {
	_Atomic size_t used;
	alignas(16) char bytes[];
};

void *permanent_alloc(size_t size)
{
	static void *_Atomic current;

	size = (size + 15) & ~15UL;
	for (;;) {
		void *pages = pages_ensure(&current, ARENA_SIZE);
		struct arena *arena = pages;

		if (!arena)
			return nullptr;

		size_t start = atomic_fetch_add(&arena->used, size);
		if (start + size <= ARENA_SIZE - sizeof(*arena))
			return arena->bytes + start;
		atomic_compare_exchange_strong(&current, &pages, nullptr);
	}
}

const char *permanent_string(const char *string)
{
	size_t size = strlen(string) + 1;
	char *copy = permanent_alloc(size);

	return copy ? memcpy(copy, string, size) : "";
}

size_t sys_read_file(const char *path, char *text, size_t size)
{
	int fd = sys_open(path, O_RDONLY);
	long length = 0;

	if (fd >= 0) {
		length = sys(read, fd, text, size - 1);
		length = MAX(length, 0);
		sys(close, fd);
	}
	text[length] = '\0';
	return (size_t)length;
}

bool sys_list_ids(const char *directory, void (*take)(pid_t id, void *context), void *context)
{
	alignas(struct dirent64) char entries[4096];
	int fd = sys_open(directory, O_RDONLY | O_DIRECTORY);
	long size;

	if (fd < 0)
		return false;
	while ((size = sys(getdents64, fd, entries, sizeof(entries))) > 0) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			pid_t id = (pid_t)text_take_number(&(const char *){entry->d_name}, 10);

			if (id)
				take(id, context);
			at += entry->d_reclen;
		}
	}
	sys(close, fd);
	return size == 0;
}
