#include "libprof/probes/insertion.h"

#include <fnmatch.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/probe_file.h"
#include "common/symbol_name.h"
#include "common/system_paths.h"
#include "libprof/arch/function_traits.h"
#include "libprof/arch/jump_search.h"
#include "libprof/arch/prologue.h"
#include "libprof/probes/figures.h"
#include "libprof/probes/filter.h"
#include "libprof/probes/hooks.h"
#include "libprof/probes/notes.h"
#include "libprof/probes/patching.h"
#include "libprof/probes/roll_call.h"
#include "libprof/probes/selection.h"
#include "libprof/process/thread.h"
#include "libprof/sources/sample.h"

struct insertion {
	struct catalog catalog;
	struct code code;
	enum module_age age;
	uint64_t cpu_ns;
	bool is_core;
	bool may_be_selected;
	bool is_filtered; /* a Score-P filter has yet to be applied */
	bool is_unwatched; /* no other thread can be in the module now */
	struct probe_outcome *outcome;
	struct site *batch;
};

static bool is_any_of(const char *name, const char *const *globs)
{
	for (; *globs; globs++) {
		if (fnmatch(*globs, name, 0) == 0)
			return true;
	}
	return false;
}

static bool reads_its_caller(const char *symbol)
{
	static const char *const globs[] = {"dl_iterate_phdr", "*setjmp",	 "*vfork",
					    "getcontext",      "swapcontext",	 "_Unwind_*",
					    "*unw_*",	       "_U*_getcontext", "*mcount",
					    "__fentry__",      nullptr};

	return is_any_of(symbol, globs);
}

typedef void handler(void);

/* Of the functions that the runtime watches for its own sake; otherwise nullptr. */
static handler *own_handler_of(const struct insertion *insertion, const char *symbol)
{
	static const char *const unwinding[] = {"_Unwind_RaiseException", "_Unwind_Resume",
						"_Unwind_ForcedUnwind", nullptr};
	/* They go by their caller, which after a timed tail call would be a gate. */
	static const char *const loading[] = {"dlopen", "dlmopen", "dlsym", "dlvsym", nullptr};

	if (*symbol == '_' && symbol[1] == 'U' && is_any_of(symbol, unwinding))
		return stub_jump_handler;
	if (!RETURN_SLOT_BYTES && strcmp(symbol, "__cxa_begin_catch") == 0)
		return stub_landing_handler;
	return insertion->is_core && *symbol == 'd' && is_any_of(symbol, loading) ? stub_gate_leaver
										  : nullptr;
}

static bool watches_catches_in(const struct module *module)
{
	return !RETURN_SLOT_BYTES &&
	       (strstr(module->path, "/libstdc++.") || strstr(module->path, "/libc++abi."));
}

/* Code that the compiler has split off, or that stands in for an instruction. */
static bool is_no_function(const char *symbol)
{
	return strstr(symbol, ".cold") || strncmp(symbol, "__x86_", strlen("__x86_")) == 0 ||
	       strncmp(symbol, "__llvm_retpoline", strlen("__llvm_retpoline")) == 0;
}

static void refuse(struct insertion *insertion, struct site *site, enum probe_state refusal)
{
	struct probe_outcome *outcome = insertion->outcome;

	if (site->own_handler && refusal != PROBE_IN_C_LIBRARY)
		return;
	site->past_states |= 1U << refusal;
	if (!outcome->refused++) {
		outcome->refused_function = site->object->name;
		outcome->refusal = refusal;
	}
}

static enum probe_state examine(const struct insertion *insertion, struct site *site,
				const struct function *function)
{
	const struct catalog *catalog = &insertion->catalog;

	site->end = function->size ? function->start + function->size
				   : catalog_start_after(catalog, function->start);
	site->calls_hooks =
		catalog->entry_hook_slot &&
		function_calls_slot(&insertion->code, function, catalog->entry_hook_slot);
	/* Otherwise its hooks are those of inlined code, or may get another address. */
	site->has_hooks = site->calls_hooks && hooks_are_ours() &&
			  (function->is_weak || strchr(function->symbol, '.') ||
			   function_takes_own_address(&insertion->code, function));
	if (site->has_hooks)
		return PROBE_OFF;
	if (catalog->has_foreign_stacks)
		return PROBE_FOREIGN_STACKS;
	if (gates_obstacle())
		return gates_obstacle();
	if (function->start == getauxval(AT_ENTRY) || catalog_is_fragment(catalog, function->start))
		return PROBE_NOT_CALLED;
	/* Only `ctl` changes a probe once it is in. */
	return prologue_find(&site->prologue, catalog, &insertion->code, function,
			     !insertion->is_unwatched || settings.is_controlled);
}

/* What stands against this change, but may not against another. */
static enum probe_state check_change(const struct insertion *insertion,
				     const struct function *function, enum probe_state wanted)
{
	if (wanted == PROBE_TIMED && reads_its_caller(function->symbol))
		return PROBE_READS_CALLER;
	/* The thread that patches needs these itself. */
	if (insertion->is_core && (function->has_variants || !insertion->is_unwatched))
		return PROBE_IN_C_LIBRARY;
	return function->has_variants && insertion->age != MODULE_FROM_START ? PROBE_UNRESOLVED
									     : PROBE_OFF;
}

/* `own_handler` is nullptr for the user's probes. */
static void request(struct insertion *insertion, struct function function, enum probe_state wanted,
		    uint64_t turn, handler *own_handler)
{
	struct module *module = insertion->catalog.module;
	char title[GLOB_MAX_SIZE];

	if (function.has_variants && insertion->age == MODULE_FROM_START) {
		function.start = cpu_pick_variant(function.start);
		function.size = 0;
	}

	struct site *site = site_at(function.start);
	if (function.start < insertion->code.start || function.start >= insertion->code.end ||
	    (!site && wanted == PROBE_OFF))
		return;
	if (!site) {
		symbol_title(function.symbol, title, sizeof(title));
		site = site_add(module, function.start, title);
	}
	if (!site) {
		sample_count_loss(LOSS_PROBES);
		return;
	}

	if (site->own_handler && !own_handler)
		return;

	/* A function may have several names. */
	bool is_in_batch = site->turn > module->probed_to_turn;
	enum probe_state refusal =
		own_handler ? PROBE_OFF : check_change(insertion, &function, wanted);
	if (is_in_batch && site->turn >= turn && !refusal)
		return;
	if (!site->is_examined && !refusal) {
		site->refusal = examine(insertion, site, &function);
		site->is_examined = true;
	}
	if (wanted == PROBE_TIMED && !refusal && !own_handler && !site->calls_hooks &&
	    !site->refusal &&
	    function_reads_return_address(&insertion->code, site->start, site->end))
		refusal = PROBE_READS_CALLER;
	if (!refusal && !site->refusal && !site->has_hooks && wanted != site->state &&
	    !insertion->is_unwatched && threads_have_multiplied() &&
	    !prologue_suits_threads(&site->prologue))
		refusal = PROBE_NEEDS_PATCHABLE_ENTRY;
	site->own_handler = own_handler;
	site->protection = insertion->code.protection;
	site->wanted = refusal ? refusal : wanted;
	site->turn = turn;
	if (!is_in_batch) {
		site->next_in_batch = insertion->batch;
		insertion->batch = site;
	}
}

static bool needs_stub(const struct site *site)
{
	return !site->stub && !site->has_hooks && !site->refusal &&
	       (site->wanted == PROBE_COUNTED || site->wanted == PROBE_TIMED);
}

/* That jump's victim among those that need a stub; or nullptr. */
static struct site *site_jumped_into(uintptr_t from, uintptr_t to)
{
	for (size_t back = 0; back < PATCH_MAX_OFFSET + PATCH_BYTES; back++) {
		struct site *site = site_at(to - back);

		if (site && needs_stub(site) && to < site_patch(site) + PATCH_BYTES)
			return back || (from >= site->start && from < site->end) ? site : nullptr;
	}
	return nullptr;
}

static bool jump_matters(uintptr_t from, uintptr_t to, bool is_call)
{
	const struct site *site = site_jumped_into(from, to);

	return site && !(is_call && to == site->start);
}

static void note_jump(uintptr_t from, uintptr_t to)
{
	struct site *site = site_jumped_into(from, to);

	site->refusal = to > site_patch(site) ? PROBE_JUMPED_INTO : PROBE_LOOPS_TO_ENTRY;
}

static bool check_jumps(const struct insertion *insertion)
{
	struct jump_search search = {&insertion->catalog, &insertion->code, jump_matters, note_jump,
				     nullptr};

	for (struct site *site = insertion->batch; site; site = site->next_in_batch) {
		if (!needs_stub(site))
			continue;
		if (!search.marks && !jump_search_begin(&search))
			return false;
		jump_search_mark(&search, site->start, site->prologue.offset + PATCH_BYTES);
	}
	if (search.marks)
		jump_search_run(&search);
	return true;
}

static void make_stubs(const struct insertion *insertion)
{
	bool has_room = check_jumps(insertion);

	for (struct site *site = insertion->batch; site; site = site->next_in_batch) {
		if (!needs_stub(site))
			continue;

		uint8_t *stub = has_room ? stub_alloc(site->module, site) : nullptr;
		struct stub_plan plan = figures_plan(site);

		has_room = stub;

		site->refusal = stub ? prologue_move(&site->prologue, &insertion->code, site->start,
						     stub, &plan)
				     : PROBE_NO_ROOM;
		if (!site->refusal)
			site->stub = (uintptr_t)stub;
	}
	stubs_seal();
}

static void settle(struct insertion *insertion, struct site *site)
{
	if (site->has_hooks)
		hooks_expect(site->start);
	else if (site->state == PROBE_OVER_BUDGET)
		stub_set_bypass(site, false);
	site_set_state(site, site->wanted, insertion->cpu_ns);
	insertion->outcome->changed += !site->own_handler;
}

static void carry_out(struct insertion *insertion)
{
	struct site *to_patch = nullptr;

	make_stubs(insertion);
	for (struct site *site = insertion->batch, *next; site; site = next) {
		next = site->next_in_batch;
		if (site->wanted == site->state)
			continue;
		if (probe_is_refused(site->wanted) || site->refusal) {
			refuse(insertion, site, site->refusal ? site->refusal : site->wanted);
		} else if (site->has_hooks) {
			settle(insertion, site);
		} else {
			site->next_in_batch = to_patch;
			to_patch = site;
		}
	}
	insertion->batch = nullptr;

	enum probe_state refusal =
		to_patch ? patching_apply(to_patch, insertion->is_unwatched) : PROBE_OFF;
	for (struct site *site = to_patch; site; site = site->next_in_batch) {
		if (refusal)
			refuse(insertion, site, refusal);
		else
			settle(insertion, site);
	}
}

/* Of the globs and the filter, the one with the later turn holds. */
static const struct selector *find_selector(const struct insertion *insertion,
					    const struct filter_table *table,
					    const struct function *function)
{
	const struct module *module = insertion->catalog.module;
	const struct selector *of_glob =
		selection_match(function->symbol, module, insertion->is_core);
	const struct selector *of_filter = filter_table_find(table, module, function);

	return of_filter && (!of_glob || of_filter->turn > of_glob->turn) ? of_filter : of_glob;
}

/* Most libraries have nothing to do, and are not worth sorting. */
static bool select_functions(struct insertion *insertion)
{
	struct catalog *catalog = &insertion->catalog;
	struct filter_table table = insertion->is_filtered ? filter_table_open(catalog->module)
							   : (struct filter_table){};
	bool has_work = false;

	for (struct function *function = catalog->functions;
	     function < catalog->functions + catalog->count; function++) {
		if (own_handler_of(insertion, function->symbol))
			has_work |= !site_at(function->start) ||
				    site_at(function->start)->state != PROBE_TIMED;
		if (insertion->may_be_selected && !is_no_function(function->symbol))
			function->selector = find_selector(insertion, &table, function);
		has_work |=
			function->selector && (function->selector->wanted != PROBE_OFF ||
					       function->has_variants || site_at(function->start));
	}
	filter_table_close(&table);
	if (has_work)
		catalog_sort(catalog);
	return has_work;
}

static void consider(struct insertion *insertion, const struct function *function)
{
	if (function->start < insertion->code.start || function->start >= insertion->code.end)
		return;

	handler *own_handler = own_handler_of(insertion, function->symbol);
	const struct selector *selector = function->selector;
	if (own_handler)
		request(insertion, *function, PROBE_TIMED, selection_turn(), own_handler);
	else if (selector)
		request(insertion, *function, selector->wanted, selector->turn, nullptr);
	if (own_handler && selector && selector->is_exact && selector->wanted != PROBE_OFF &&
	    site_at(function->start))
		refuse(insertion, site_at(function->start), PROBE_IN_C_LIBRARY);
}

void insertion_update(struct module *module, enum module_age age, uint64_t cpu_ns,
		      struct probe_outcome *outcome)
{
	if (module->probed_to_turn == selection_turn())
		return;

	bool is_filtered = filter_concerns(module);
	struct insertion insertion = {
		.age = age,
		.cpu_ns = cpu_ns,
		.is_core = is_core_library(module->path),
		.may_be_selected = module == module_in_list(0) || module->has_sites ||
				   is_filtered || selection_concerns(module),
		.is_filtered = is_filtered,
		.outcome = outcome,
	};
	const struct catalog *catalog = &insertion.catalog;
	bool is_ours = address_in_runtime(module->start) || module->bias == _r_debug.r_ldbase;

	if (!is_ours &&
	    (insertion.may_be_selected || insertion.is_core || watches_catches_in(module)) &&
	    catalog_open(&insertion.catalog, module)) {
		bool has_work = select_functions(&insertion);

		insertion.is_unwatched =
			has_work && (age == MODULE_LOADING || roll_call_is_alone());

		for (size_t i = 0; has_work && catalog_code(catalog, i, &insertion.code); i++) {
			for (size_t j = 0; j < catalog->count; j++)
				consider(&insertion, &catalog->functions[j]);
			carry_out(&insertion);
		}
		catalog_close(&insertion.catalog);
	} else if (!is_ours && is_filtered && !is_system_binary(module->path)) {
		add_probe_note(PROBE_NOTE_UNRESOLVED, module->path, 1);
	}
	module->probed_to_turn = selection_turn();
}

void insertion_watch_loader(void (*function)(void))
{
	struct insertion insertion = {.is_unwatched = roll_call_is_alone(),
				      .outcome = &(struct probe_outcome){}};
	struct module *loader = module_at(_r_debug.r_brk);

	if (!loader || !catalog_open(&insertion.catalog, loader))
		return;
	catalog_sort(&insertion.catalog);
	for (size_t i = 0; catalog_code(&insertion.catalog, i, &insertion.code); i++) {
		request(&insertion,
			(struct function){.start = _r_debug.r_brk, .symbol = "_dl_debug_state"},
			PROBE_TIMED, UINT64_MAX, function);
		carry_out(&insertion);
	}
	catalog_close(&insertion.catalog);
}
