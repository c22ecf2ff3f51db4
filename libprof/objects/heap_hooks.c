#include "libprof/objects/heap_hooks.h"

#include <errno.h>
#include <malloc.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/copies/module_copies.h"
#include "libprof/objects/blocks.h"
#include "libprof/objects/named_ranges.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/support/interpose.h"

/* Blocks of one size from one path, in a row, that earn a tag class. */
#define BULK_REPEATS 256
/* From this size, glibc takes a block from the kernel or gives it back. */
#define FRESH_BLOCK_BYTES (128 * 1024UL)

DEFINE_NEXT(malloc);
DEFINE_NEXT(calloc);
DEFINE_NEXT(realloc);
DEFINE_NEXT(free);
DEFINE_NEXT(posix_memalign);
DEFINE_NEXT(aligned_alloc);
DEFINE_NEXT(memalign);
DEFINE_NEXT(valloc);
DEFINE_NEXT(pvalloc);

/* Blocks are tracked, and nothing has been named: one test on the way through free(). */
static atomic_bool has_only_blocks;

/* dlsym() may allocate while it looks up the allocator. */
static alignas(16) char bootstrap[4096];
static size_t bootstrap_used;

static bool is_bootstrap(const void *pointer)
{
	return (uintptr_t)pointer - (uintptr_t)bootstrap < sizeof(bootstrap);
}

static void *bootstrap_alloc(size_t size)
{
	if (size >= sizeof(bootstrap) - bootstrap_used)
		return nullptr;

	void *pointer = bootstrap + bootstrap_used;
	bootstrap_used += (size + 16) & ~15UL;
	return pointer;
}

/* False while the lookup is under way. */
static bool resolve_allocator(void)
{
	static bool started;

	if (!started) {
		started = true;
		NEXT_RESOLVE(free);
		NEXT_RESOLVE(realloc);
		NEXT_RESOLVE(calloc);
		NEXT_RESOLVE(posix_memalign);
		NEXT_RESOLVE(aligned_alloc);
		NEXT_RESOLVE(memalign);
		NEXT_RESOLVE(valloc);
		NEXT_RESOLVE(pvalloc);
		NEXT_RESOLVE(malloc);
	}
	return next_malloc != nullptr;
}

void heap_hooks_init(void)
{
	resolve_allocator();
	blocks_init(is_in_c_library((void *)next_malloc) ? 4 * sizeof(size_t) : sizeof(size_t));
	has_only_blocks = true;
}

void heap_hooks_expect_names(void)
{
	if (has_only_blocks)
		has_only_blocks = false;
}

/* The thread, marked as inside the allocator; nullptr if this call goes untracked. */
ALWAYS_INLINE struct thread *enter(const struct frame_record *caller)
{
	if (UNLIKELY(!this_thread) && resolve_allocator())
		lifecycle_meet_thread(caller->return_address);
	return thread_enter_hook();
}

ALWAYS_INLINE uint8_t class_of(struct usage *usage, size_t size)
{
	if (UNLIKELY(size != usage->repeated_size)) {
		if (usage->block_class == BLOCK_CLASS_WIDE) {
			usage->repeated_size = (uint16_t)size;
			usage->repeats = 0;
		}
		return BLOCK_CLASS_WIDE;
	}
	if (UNLIKELY(usage->repeats < BULK_REPEATS) && ++usage->repeats == BULK_REPEATS)
		usage->block_class = block_class_for(usage->object_id, size);
	return usage->block_class;
}

static __attribute__((noinline)) void add_large_block(const struct block *block)
{
	large_block_add(block);
	if (block->size >= FRESH_BLOCK_BYTES)
		faults_expect(object_by_id(block->object), block->start, block->size);
	if (block->size >= FOOTPRINT_LARGE_BYTES)
		footprint_note_block(block);
}

ALWAYS_INLINE void add_block(struct usage *usage, void *pointer, size_t size)
{
	struct block block = {(uintptr_t)pointer, size, usage->object_id};

	if (size < SMALL_BLOCK_LIMIT)
		small_block_add(&block, class_of(usage, size));
	else
		add_large_block(&block);
}

static __attribute__((noinline)) void note_any_block(struct thread *thread,
						     const struct frame_record *caller,
						     struct usage *usage, void *pointer,
						     size_t size)
{
	uint64_t key = path_cache_key(caller, 0);

	if (!usage)
		usage = path_cache_find(&thread->usage.paths, &key);
	if (!usage)
		usage = usage_by_walking(thread, caller, OBJECT_HEAP, nullptr, key);
	if (!usage)
		return;
	usage_add(usage, size);
	add_block(usage, pointer, size);
}

/* Small blocks that come in bulk from a known path take no call. */
ALWAYS_INLINE void note_block(struct thread *thread, const struct frame_record *caller,
			      void *pointer, size_t size)
{
	struct usage *usage =
		path_cache_find_quickly(&thread->usage.paths, path_cache_key(caller, 0));
	uint8_t *tag = small_block_tag((uintptr_t)pointer);

	if (UNLIKELY(!usage || !tag || size != usage->repeated_size ||
		     usage->block_class == BLOCK_CLASS_WIDE)) {
		note_any_block(thread, caller, usage, pointer, size);
		return;
	}
	*tag = small_block_tag_of((uintptr_t)pointer, usage->block_class);
	usage_add(usage, size);
}

ALWAYS_INLINE void *leave(struct thread *thread, const struct frame_record *caller, void *pointer,
			  size_t size)
{
	if (UNLIKELY(!thread))
		return pointer;
	if (LIKELY(pointer))
		note_block(thread, caller, pointer, size);
	thread_leave_hook(thread);
	return pointer;
}

static void before_large_block_goes(const struct block *block)
{
	if (block->size < 2 * PAGE_BYTES)
		return;
	faults_settle(this_thread, block->size);
	if (block->size >= FOOTPRINT_LARGE_BYTES)
		footprint_check_block(this_thread, block);
}

/* Before the real call: afterwards, another thread may already own the address. */
static __attribute__((noinline)) bool forget(struct thread *thread, void *pointer,
					     struct block *block)
{
	if (!small_blocks.granule_bits ||
	    (!small_block_remove((uintptr_t)pointer, block) &&
	     !large_block_remove((uintptr_t)pointer, block,
				 thread ? before_large_block_goes : nullptr)))
		return false;
	usage_remove(thread ? &thread->usage : nullptr, block->object, block->size);
	if (!atomic_load_explicit(&has_only_blocks, memory_order_relaxed))
		named_ranges_forget(block->start, block->size, PATIENCE_HOOK);
	return true;
}

/* The same for a small block, where that takes no call. False if it has done nothing. */
ALWAYS_INLINE bool forget_quickly(struct thread *thread, void *pointer)
{
	struct block block;

	if (UNLIKELY(!thread || !atomic_load_explicit(&has_only_blocks, memory_order_relaxed) ||
		     !small_block_remove((uintptr_t)pointer, &block)))
		return false;
	usage_remove(&thread->usage, block.object, block.size);
	return true;
}

EXPORT void *malloc(size_t size)
{
	struct thread *thread = enter(CALLER);

	if (UNLIKELY(!next_malloc))
		return bootstrap_alloc(size);
	return leave(thread, CALLER, next_malloc(size), size);
}

EXPORT void *calloc(size_t count, size_t size)
{
	struct thread *thread = enter(CALLER);

	if (UNLIKELY(!next_malloc))
		return bootstrap_alloc(count * size);
	module_copies_detect_dlopen(thread, CALLER->return_address);
	return leave(thread, CALLER, next_calloc(count, size), count * size);
}

EXPORT void free(void *pointer)
{
	struct block block;

	if (!pointer || UNLIKELY(is_bootstrap(pointer)))
		return;

	struct thread *thread = thread_enter_hook();
	if (UNLIKELY(!forget_quickly(thread, pointer)))
		forget(thread, pointer, &block);
	NEXT(free)(pointer);
	if (LIKELY(thread))
		thread_leave_hook(thread);
}

static void *move_from_bootstrap(const char *pointer, size_t size)
{
	void *moved = malloc(size);

	if (moved && pointer)
		memcpy(moved, pointer,
		       MIN(size, (size_t)(bootstrap + sizeof(bootstrap) - pointer)));
	return moved;
}

EXPORT void *realloc(void *pointer, size_t size)
{
	if (UNLIKELY(is_bootstrap(pointer) || !resolve_allocator()))
		return move_from_bootstrap(pointer, size);

	struct thread *thread = enter(CALLER);
	struct block old;
	bool was_tracked = pointer && forget(thread, pointer, &old);
	void *moved = next_realloc(pointer, size);

	if (UNLIKELY(!moved) && size && was_tracked && thread) {
		struct usage *usage = usage_of(&thread->usage, old.object);

		if (usage) {
			usage_change(usage, (int64_t)old.size);
			add_block(usage, pointer, old.size);
		}
	}
	return leave(thread, CALLER, moved, size);
}

/* Some allocators have their own, which does not go through realloc(). */
EXPORT void *reallocarray(void *pointer, size_t count, size_t size)
{
	size_t total;

	if (ckd_mul(&total, count, size)) {
		errno = ENOMEM;
		return nullptr;
	}
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI) */
	return realloc(pointer, total);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
	struct thread *thread = enter(CALLER);
	int error = next_posix_memalign(result, alignment, size);

	leave(thread, CALLER, error ? nullptr : *result, size);
	return error;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	struct thread *thread = enter(CALLER);

	return leave(thread, CALLER, next_aligned_alloc(alignment, size), size);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
	struct thread *thread = enter(CALLER);

	return leave(thread, CALLER, next_memalign(alignment, size), size);
}

EXPORT void *valloc(size_t size)
{
	struct thread *thread = enter(CALLER);

	return leave(thread, CALLER, next_valloc(size), size);
}

EXPORT void *pvalloc(size_t size)
{
	struct thread *thread = enter(CALLER);

	return leave(thread, CALLER, next_pvalloc(size), size);
}
