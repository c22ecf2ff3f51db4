#include "libprof/openmp/imports.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>

#include "libprof/openmp/timers.h"
#include "libprof/openmp/wait_hooks.h"
#include "libprof/support/images.h"
#include "libprof/support/lock.h"

/* A library that opens no region of its own is found after about a millisecond of ticks. */
#define CHECK_INTERVAL_TICKS (1UL << 21)

struct pass {
	uint64_t loads;
	bool must_repeat; /* since a library was still being loaded */
};

struct known_body {
	struct interned entry;
	_Atomic uint32_t unloads_after; /* one more than there had been; 0 for a new body */
};

DEFINE_INTERN_TABLE(bodies, struct known_body, 1024, 64 * 1024, nullptr);
static struct lock lock;
static uint64_t diverted_loads;
static _Atomic uint64_t checked_at;

/* A child would find the loader's list locked for ever. */
static void before_fork(void)
{
	lock_try(&lock, PATIENCE_HOOK);
}

static void after_fork(void)
{
	lock_release(&lock);
}

void imports_init(void)
{
	pthread_atfork(before_fork, after_fork, after_fork);
}

/* The kernel adds 0 to the word, atomically. */
static bool is_writable(void *word)
{
	uint32_t no_waiters = 0;

	return sys(futex, &no_waiters, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
		   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

static bool is_sealed(const struct image *image, void **slot)
{
	return (uintptr_t)slot >= image->sealed_start && (uintptr_t)slot < image->sealed_end;
}

/* Another thread may be inside dlopen(). The slot then holds an offset, or is not read-only yet. */
static bool is_loading(const struct image *image, void **slot, const void *target)
{
	if (is_sealed(image, slot))
		return is_writable((void *)slot);
	return image->bias && (uintptr_t)target < image->end - image->bias;
}

static void replace(const struct image *image, void **slot, void *hook)
{
	uintptr_t page = is_sealed(image, slot) ? (uintptr_t)slot & -PAGE_BYTES : 0;

	if (page && sys(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) < 0)
		return;
	__atomic_store_n(slot, hook, __ATOMIC_RELEASE);
	if (page)
		sys(mprotect, page, PAGE_BYTES, PROT_READ);
}

static bool divert_import(const struct image *image, const struct import *import, void *argument)
{
	const struct entry_point *entry = wait_hooks_find(import->name, import->version);
	void *target = *import->slot;
	struct pass *pass = argument;

	if (!entry || address_in_runtime((uintptr_t)target))
		return false;
	if (is_loading(image, import->slot, target)) {
		pass->must_repeat = true;
		return false;
	}

	/* A weak import that nothing defines stays nullptr. */
	void *hook =
		target ? wait_hook_for(entry, import->slot, target, !image_holds(image, target))
		       : nullptr;
	if (hook)
		replace(image, import->slot, hook);
	return false;
}

/* No library is unmapped while this runs. */
static bool divert_image(const struct image *image, void *argument)
{
	struct pass *pass = argument;

	pass->loads = image->loads;
	return image->loads == diverted_loads ||
	       image_find_import(image, name_is_of_openmp, divert_import, pass);
}

void imports_divert(void)
{
	if (!lock_try(&lock, PATIENCE_HOOK))
		return;

	struct pass pass = {};
	image_find(divert_image, &pass, nullptr);
	if (!pass.must_repeat)
		diverted_loads = pass.loads;
	checked_at = cpu_ticks();
	lock_release(&lock);
}

static bool ends_in_barrier(const char *name)
{
	return name_is_of_openmp(name) && (strstr(name, "barrier") || strstr(name, "loop_end") ||
					   strstr(name, "sections_end"));
}

static bool divert_barriers_of(const struct image *image, void *pass)
{
	return image_find_import(image, ends_in_barrier, divert_import, pass);
}

void imports_divert_barriers(void)
{
	image_find(divert_barriers_of, &(struct pass){}, nullptr);
}

void imports_divert_for(uintptr_t body)
{
	if (!openmp_is_timed)
		return;

	struct known_body *known = intern(&bodies, body, 0);
	uint32_t unloads_after = modules_unloads + 1;
	bool is_new = known && known->unloads_after != unloads_after;

	if (is_new || cpu_ticks() - checked_at > CHECK_INTERVAL_TICKS)
		imports_divert();
	if (is_new)
		known->unloads_after = unloads_after;
}
