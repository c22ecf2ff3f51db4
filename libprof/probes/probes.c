#include "libprof/probes/probes.h"

#include <errno.h>
#include <link.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>

#include "common/probe_file.h"
#include "libprof/probes/budget.h"
#include "libprof/probes/figures.h"
#include "libprof/probes/filter.h"
#include "libprof/probes/insertion.h"
#include "libprof/probes/notes.h"
#include "libprof/probes/patching.h"
#include "libprof/probes/selection.h"
#include "libprof/process/description.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/support/mapped_file.h"
#include "libprof/unwind/paths.h"

/* The demangler takes much of it, and the caller may have little. */
#define STACK_BYTES (1024 * 1024UL)
#define PATIENCE_NS (20 * NS_PER_SECOND)

static struct lock lock;
static char *stack;
static locale_t plain_locale;
static uint32_t unloads_seen, last_starting_module;

struct task {
	void (*prepare)(struct task *task); /* may be nullptr */
	bool is_in_loader;
	enum probe_state wanted;
	const char *glob;
	uint64_t cpu_ns; /* of a change */
	struct selector *selector;
	struct probe_outcome outcome;
};

static struct selector *add_rule(const struct probe_file_rule *rule)
{
	struct selector *selector = selection_add(rule);

	if (selector && rule->wanted != PROBE_OFF)
		selector->object = object_at_path(OBJECT_PROBE, PATH_ROOT, rule->glob);
	return selector;
}

static void add_file_rule(const struct probe_file_rule *rule, [[maybe_unused]] void *context)
{
	struct selector *selector = add_rule(rule);

	/* An EXCLUDE that matches nothing is reported too. */
	if (selector && !selector->object)
		selector->object = object_at_path(OBJECT_PROBE, PATH_ROOT, rule->glob);
}

/* Returns the length in milliseconds of the run for which the file was chosen, or 0. */
static uint64_t load_probe_file(const char *path)
{
	struct mapped_file file = mapped_file_open(path);
	const char *text = file.bytes ? (const char *)file.bytes : "";
	struct stat status = {};
	bool is_readable =
		file.bytes ? file.size <= PROBE_FILE_MAX_BYTES
			   : sys(newfstatat, AT_FDCWD, path, &status, 0) == 0 && !status.st_size;
	struct probe_file_result result =
		probe_file_parse(text, is_readable ? file.size : 0, nullptr, nullptr);

	if (!is_readable || result.problem) {
		add_probe_note(PROBE_NOTE_UNREADABLE, path, 1);
	} else if (result.needs_resolver) {
		add_probe_note(PROBE_NOTE_SELECTED, path, 0);
		filter_init(text, file.size);
	} else {
		add_probe_note(PROBE_NOTE_SELECTED, path, result.selecting_rule_count);
		probe_file_parse(text, file.size, add_file_rule, nullptr);
	}
	mapped_file_close(&file);
	return result.planned_ms;
}

static void add_list(const char *list, enum probe_state wanted, bool with_wildcards)
{
	for (size_t length; list && *list; list += length + (list[length] != '\0')) {
		char glob[GLOB_MAX_SIZE] = "";

		length = strcspn(list, GLOB_SEPARATOR);
		memcpy(glob, list, MIN(length, sizeof(glob) - 1));
		if (length && glob_has_wildcards(glob) == with_wildcards)
			add_rule(&(struct probe_file_rule){.glob = glob, .wanted = wanted});
	}
}

static void on_loader_event(void);

/* A name outranks a wildcard, and timing outranks counting. */
static void prepare_start([[maybe_unused]] struct task *task)
{
	add_list(settings.counted_globs, PROBE_COUNTED, true);
	budget_init(settings.probe_file ? load_probe_file(settings.probe_file) : 0);
	add_list(settings.timed_globs, PROBE_TIMED, true);
	add_list(settings.counted_globs, PROBE_COUNTED, false);
	add_list(settings.timed_globs, PROBE_TIMED, false);

	for (size_t i = 0; module_in_list(i); i++)
		last_starting_module =
			MAX(last_starting_module, (uint32_t)module_in_list(i)->entry.id);
	insertion_watch_loader(on_loader_event);
}

static void prepare_change(struct task *task)
{
	task->selector =
		add_rule(&(struct probe_file_rule){.glob = task->glob, .wanted = task->wanted});
	task->outcome.matched = task->selector ? task->selector->matches : 0;
}

/* A library that comes back to its old address has its old sites, and fresh code. */
static void forget_unloaded(void)
{
	if (unloads_seen == modules_unloads)
		return;
	unloads_seen = modules_unloads;
	intern_for_each(struct site, site, site_table) {
		if (!site->module->live) {
			site->state = PROBE_OFF;
			site->turn = 0;
		}
		/* Without a build-id, another library may pass for it. */
		if (!site->module->live && !*site->module->build_id) {
			site->is_examined = false;
			site->stub = 0;
		}
	}
}

/* Of two unwinders, the one that was loaded first throws the exceptions. */
static void suit_unwinder(void)
{
	const struct module *module;

	for (size_t i = 0; (module = module_in_list(i)); i++) {
		if (strstr(module->path, "/libgcc_s.so") || strstr(module->path, "/libunwind.so"))
			break;
	}
	gate_frame_skew = module && strstr(module->path, "/libunwind.so") ? 0 : sizeof(uintptr_t);
}

/* As a callback of dl_iterate_phdr(), during which the loader cannot change its list. */
static int update_modules([[maybe_unused]] struct dl_phdr_info *info, [[maybe_unused]] size_t size,
			  void *argument)
{
	struct task *task = argument;
	struct module *module;

	modules_refresh(PATIENCE_NS);

	/* Sampling needs the list of modules too, so that is no cost of the probes. */
	uint64_t start_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	forget_unloaded();
	suit_unwinder();
	if (task->prepare)
		task->prepare(task);
	for (size_t i = 0; (module = module_in_list(i)); i++) {
		enum module_age age = task->is_in_loader ? MODULE_LOADING : MODULE_LATER;

		insertion_update(module,
				 module->entry.id <= last_starting_module ? MODULE_FROM_START : age,
				 task->cpu_ns, &task->outcome);
	}
	if (task->selector)
		task->outcome.matched = task->selector->matches - task->outcome.matched;
	probe_cost.setup_ns += (int64_t)(sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	return true;
}

static void work_on_task(void *task)
{
	/* In another locale, fnmatch() may wait for the very module that is being loaded. */
	locale_t programs = uselocale(plain_locale);

	dl_iterate_phdr(update_modules, task);
	uselocale(programs);
}

static void perform_task(struct task *task)
{
	struct thread *thread = thread_enter_hook();
	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~FAULT_SIGNALS);
	struct figures_aside aside = figures_set_aside();
	int saved_errno = errno;

	if (stack && lock_try(&lock, PATIENCE_NS)) {
		cpu_call_on_stack(work_on_task, task, stack + STACK_BYTES);
		lock_release(&lock);
	}
	errno = saved_errno;
	figures_take_up(aside);
	sys_signal_mask(SIG_SETMASK, mask);
	if (thread)
		thread_leave_hook(thread);
}

/* New libraries are mapped by now, and none of their code has run. */
static void on_loader_event(void)
{
	if (_r_debug.r_state == RT_CONSISTENT)
		perform_task(&(struct task){.is_in_loader = true});
}

void probes_init(void)
{
	if (!probes_are_possible())
		return;
	figures_calibrate();
	if (settings.budget)
		patching_prepare();
	plain_locale = newlocale(LC_ALL_MASK, "C", nullptr);
	stack = pages_alloc(STACK_BYTES);
	perform_task(&(struct task){.prepare = prepare_start});
}

struct probe_outcome probes_change(enum probe_state wanted, const char *glob)
{
	struct task task = {.prepare = prepare_change,
			    .wanted = wanted,
			    .glob = glob,
			    .cpu_ns = description_cpu_ns()};

	perform_task(&task);
	return task.outcome;
}

/* Even an idle stub costs a little. But a later library may be unloaded while it is written. */
static void take_out(struct site *site)
{
	bool is_removed = !site->has_hooks && site->module->entry.id <= last_starting_module &&
			  patching_remove(site);

	if (is_removed || site->has_hooks || stub_set_bypass(site, true))
		site_set_state(site, PROBE_OVER_BUDGET, description_cpu_ns());
	if (is_removed)
		site->state = PROBE_OFF;
}

void probes_take_out(struct site *site)
{
	if (!lock_try(&lock, PATIENCE_NONE))
		return;
	if (site->state == PROBE_TIMED || site->state == PROBE_COUNTED)
		take_out(site);
	lock_release(&lock);
}

uint64_t probes_count(void)
{
	uint64_t count = 0;

	intern_for_each(struct site, site, site_table)
		count += site->past_states &&
			 (site->state == PROBE_COUNTED || site->state == PROBE_TIMED);
	return count;
}

void probes_after_fork(void)
{
	patching_after_fork();
	lock_release(&lock);
	figures_after_fork();
}
