/* What -finstrument-functions calls, and the jumps that leave timed calls. */
#include "libprof/probes/hooks.h"

#include <setjmp.h>

#include "libprof/probes/sites.h"
#include "libprof/probes/timing.h"
#include "libprof/process/thread.h"
#include "libprof/support/interpose.h"

#define FILTER_BITS 16

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);
[[noreturn]] void __longjmp_chk(jmp_buf place, int value);

DEFINE_NEXT(__cyg_profile_func_enter);
DEFINE_NEXT(__cyg_profile_func_exit);
DEFINE_NEXT(longjmp);
DEFINE_NEXT(__longjmp_chk);

/* By a function's address: whether its hooks may have anything to do. */
static bool may_be_live[1 << FILTER_BITS];
/* Until start-up has found that the next ones are the C library's, which do nothing. */
static bool may_have_other_tool = true;
static bool are_ours;

static inline bool *filter_for(uintptr_t function)
{
	return &may_be_live[function / 16 % (1 << FILTER_BITS)];
}

void hooks_init(void)
{
	NEXT_RESOLVE(longjmp);
	NEXT_RESOLVE(__longjmp_chk);
	NEXT_RESOLVE(__cyg_profile_func_enter);
	NEXT_RESOLVE(__cyg_profile_func_exit);
	may_have_other_tool = !is_in_c_library((void *)next___cyg_profile_func_enter);
	are_ours = address_in_runtime((uintptr_t)dlsym(RTLD_DEFAULT, "__cyg_profile_func_enter"));
}

bool hooks_are_ours(void)
{
	return are_ours;
}

void hooks_expect(uintptr_t function)
{
	*filter_for(function) = true;
}

static __attribute__((noinline)) void enter(void *function, void *caller)
{
	const struct site *site = site_at((uintptr_t)function);
	enum probe_state state = site && site->has_hooks ? site->state : PROBE_OFF;

	if (state == PROBE_TIMED)
		timing_enter_hooked(site->entry.id, CALLER_SP);
	else if (state == PROBE_COUNTED)
		timing_count(site->entry.id);
	if (may_have_other_tool)
		NEXT(__cyg_profile_func_enter)(function, caller);
}

static __attribute__((noinline)) void leave(void *function, void *caller)
{
	const struct site *site = site_at((uintptr_t)function);

	/* Also once it is off, since a call may still be open. */
	if (site && site->has_hooks && site->past_states >> PROBE_TIMED & 1)
		timing_exit_hooked(site->entry.id);
	if (may_have_other_tool)
		NEXT(__cyg_profile_func_exit)(function, caller);
}

EXPORT void __cyg_profile_func_enter(void *function, void *caller)
{
	if (UNLIKELY(*filter_for((uintptr_t)function) | may_have_other_tool))
		enter(function, caller);
}

EXPORT void __cyg_profile_func_exit(void *function, void *caller)
{
	if (UNLIKELY(*filter_for((uintptr_t)function) | may_have_other_tool))
		leave(function, caller);
}

static void note_jump(const uintptr_t *stack_pointer, const jmp_buf place)
{
	if (this_thread && place->__mask_was_saved)
		signal_masks_restore_by_jump(this_thread);
	timing_note_jump(stack_pointer - 1);
	if (!RETURN_SLOT_BYTES && this_threads_figures)
		timing_note_landing((const uintptr_t *)jump_stack_pointer(place) - 1);
}

EXPORT void longjmp(jmp_buf place, int value)
{
	note_jump(CALLER_SP, place);
	NEXT(longjmp)(place, value);
	unreachable();
}

/* The C library's are one function too. */
EXPORT typeof(longjmp) _longjmp __attribute__((alias("longjmp"), nothrow, noreturn));
EXPORT typeof(longjmp) siglongjmp __attribute__((alias("longjmp"), nothrow, noreturn));

EXPORT void __longjmp_chk(jmp_buf place, int value)
{
	note_jump(CALLER_SP, place);
	NEXT(__longjmp_chk)(place, value);
	unreachable();
}
/* NOLINTEND(bugprone-reserved-identifier) */
