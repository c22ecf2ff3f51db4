/* The calls that map and unmap. Those made inside the allocator are its own business. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "libprof/objects/blocks.h"
#include "libprof/objects/mappings.h"
#include "libprof/objects/named_ranges.h"
#include "libprof/process/thread.h"
#include "libprof/support/interpose.h"
#include "libprof/support/lock.h"
#include "libprof/support/text.h"

#define FILE_NAME_SIZE 512

DEFINE_NEXT(mmap);
DEFINE_NEXT(munmap);
DEFINE_NEXT(mremap);
DEFINE_NEXT(shmat);
DEFINE_NEXT(shmdt);
DEFINE_NEXT(sbrk);

void mapping_hooks_init(void)
{
	NEXT_RESOLVE(mmap);
	NEXT_RESOLVE(munmap);
	NEXT_RESOLVE(mremap);
	NEXT_RESOLVE(shmat);
	NEXT_RESOLVE(shmdt);
	NEXT_RESOLVE(sbrk);
}

static size_t whole_pages(size_t size)
{
	return (size + PAGE_BYTES - 1) & ~(PAGE_BYTES - 1);
}

static void remember(struct usage *usage, const void *start, size_t size)
{
	uintptr_t address = (uintptr_t)start;

	struct block stale;

	if (!usage)
		return;
	if (size >= PAGE_BYTES && block_find(address + size / 2, &stale) && stale.start >= address)
		blocks_forget_within(&(struct block){address, size, 0});
	if (!range_table_add(
		    &mappings,
		    &(struct range){address, address + size, address, usage->object, false},
		    PATIENCE_HOOK) &&
	    size)
		COUNT_LIMIT_HIT("time or memory to record a mapping");
	usage_add(usage, size);
}

/* nullptr if the mapping goes untracked. */
static struct object *note_mapping(const struct frame_record *caller, void *start, size_t size,
				   const char *name)
{
	struct thread *thread = thread_enter_hook();

	if (!thread)
		return nullptr;
	named_ranges_forget((uintptr_t)start, size, PATIENCE_HOOK);

	struct usage *usage = usage_by_walking(thread, caller, OBJECT_MAPPING, name, 0);
	remember(usage, start, size);
	thread_leave_hook(thread);
	return usage ? usage->object : nullptr;
}

static void note_unmapping(const void *start, size_t size)
{
	struct thread *thread = thread_enter_hook();

	if (thread)
		faults_settle(thread, size);
	named_ranges_forget((uintptr_t)start, size, PATIENCE_HOOK);
	if (!thread)
		return;
	range_table_remove(&mappings, (uintptr_t)start, (uintptr_t)start + size, PATIENCE_HOOK);
	thread_leave_hook(thread);
}

static const char *file_name_of(int fd, char name[FILE_NAME_SIZE])
{
	char link[48] = "/proc/thread-self/fd/";

	text_append_number(link, sizeof(link), (uint64_t)fd);

	long length = sys(readlinkat, AT_FDCWD, link, name, FILE_NAME_SIZE - 1);
	if (length <= 0)
		return nullptr;
	name[length] = '\0';
	return name;
}

EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *start = NEXT(mmap)(address, size, protection, flags, fd, offset);
	char name[FILE_NAME_SIZE];

	if (start == MAP_FAILED)
		return start;

	struct object *object =
		note_mapping(CALLER, start, whole_pages(size),
			     flags & MAP_ANONYMOUS ? nullptr : file_name_of(fd, name));
	if (protection != PROT_NONE && !(flags & MAP_NORESERVE))
		faults_expect(object, (uintptr_t)start, size);
	return start;
}

EXPORT typeof(mmap) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *start, size_t size)
{
	/* First, since another thread may map the same place at once. */
	if ((uintptr_t)start % PAGE_BYTES == 0)
		note_unmapping(start, whole_pages(size));
	return NEXT(munmap)(start, size);
}

EXPORT void *mremap(void *old_start, size_t old_size, size_t size, int flags, ...)
{
	struct thread *thread = thread_enter_hook();
	struct range old;
	bool was_known =
		thread && range_table_find(&mappings, (uintptr_t)old_start, &old, PATIENCE_HOOK);
	va_list arguments;

	va_start(arguments, flags);
	void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(arguments, void *) : nullptr;
	va_end(arguments);
	if (thread)
		faults_settle(thread, old_size);

	void *start = NEXT(mremap)(old_start, old_size, size, flags, wanted);
	if (start != MAP_FAILED) {
		size_t kept = start == old_start ? whole_pages(MIN(size, old_size)) : 0;

		named_ranges_forget((uintptr_t)old_start + kept, whole_pages(old_size) - kept,
				    PATIENCE_HOOK);
		named_ranges_forget((uintptr_t)start + kept, whole_pages(size) - kept,
				    PATIENCE_HOOK);
	}
	if (start != MAP_FAILED && was_known) {
		range_table_remove(&mappings, (uintptr_t)old_start,
				   (uintptr_t)old_start + whole_pages(old_size), PATIENCE_HOOK);
		if (!old.from_kernel)
			remember(usage_of(&thread->usage, old.object->entry.id), start,
				 whole_pages(size));
	}
	if (thread)
		thread_leave_hook(thread);
	return start;
}

EXPORT void *shmat(int segment, const void *address, int flags)
{
	void *start = NEXT(shmat)(segment, address, flags);
	struct shmid_ds status = {};

	if (start != MAP_FAILED && sys(shmctl, segment, IPC_STAT, &status) == 0)
		note_mapping(CALLER, start, whole_pages(status.shm_segsz), nullptr);
	return start;
}

EXPORT int shmdt(const void *start)
{
	struct range mapping;

	if (range_table_find(&mappings, (uintptr_t)start, &mapping, PATIENCE_NONE) &&
	    mapping.origin == (uintptr_t)start)
		note_unmapping(start, mapping.end - mapping.origin);
	return NEXT(shmdt)(start);
}

EXPORT void *sbrk(intptr_t change)
{
	char *old_end = NEXT(sbrk)(change);

	if (old_end != MAP_FAILED && change > 0)
		note_mapping(CALLER, old_end, (size_t)change, nullptr);
	else if (old_end != MAP_FAILED && change < 0)
		note_unmapping(old_end + change, (size_t)-change);
	return old_end;
}
