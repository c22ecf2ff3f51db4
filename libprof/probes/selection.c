#include "libprof/probes/selection.h"

#include <fnmatch.h>
#include <string.h>

#include "common/function_glob.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define MAX_SELECTORS (512 * 1024)

/* The first with a name, by the hash of that in lower case. */
struct exact_name {
	struct interned entry;
	struct selector *first;
};

/* The modules in which some selectors want probes. */
struct scope {
	struct interned entry;
	const char *glob;
	size_t selectors;
};

DEFINE_INTERN_TABLE(scopes, struct scope, 256, MAX_SELECTORS, "libraries in probe globs");
DEFINE_INTERN_TABLE(selectors, struct selector, 16 * 1024, MAX_SELECTORS, "probe globs");
DEFINE_INTERN_TABLE(exact_names, struct exact_name, 16 * 1024, MAX_SELECTORS, "probed names");
static struct selector *with_wildcards;
static uint64_t last_turn;
static bool needs_names, needs_parameters;

static uint64_t caseless_hash(const char *text)
{
	uint64_t hash = 0;

	for (; *text; text++)
		hash = hash * 33 + (uint8_t)(*text | ('a' ^ 'A'));
	return hash;
}

static bool link_selector(struct selector *selector, const char *text)
{
	char *glob = (char *)permanent_string(text), *at = strrchr(glob, '@');
	struct selector **list = &with_wildcards;

	if (!*glob)
		return false;
	if (at) {
		*at = '\0';
		selector->module_glob = at + 1;
	}
	selector->glob = glob;
	selector->is_exact = !glob_has_wildcards(glob);
	if (selector->is_exact) {
		struct exact_name *name = intern(&exact_names, caseless_hash(glob), 0);

		if (!name)
			return false;
		list = &name->first;
	}
	selector->next = *list;
	*list = selector;
	needs_names |= !selector->is_mangled && strcmp(glob, "*") != 0;
	needs_parameters |= strchr(glob, '(') != nullptr;
	return true;
}

static void set_scope(struct selector *selector, const char *library)
{
	const char *glob = selector->module_glob ? selector->module_glob : library ? library : "*";

	if (selector->scope)
		selector->scope->selectors--;
	selector->scope =
		selector->wanted == PROBE_OFF ? nullptr : intern(&scopes, text_hash(glob, 0), 0);
	if (selector->scope && !selector->scope->glob)
		selector->scope->glob = permanent_string(glob);
	if (selector->scope)
		selector->scope->selectors++;
}

struct selector *selection_add(const struct probe_file_rule *rule)
{
	struct selector *selector = intern(&selectors, text_hash(rule->glob, 0), rule->is_mangled);

	if (!selector)
		return nullptr;
	selector->is_mangled = rule->is_mangled;
	if (!selector->turn && !link_selector(selector, rule->glob))
		return nullptr;
	selector->wanted = rule->wanted;
	selector->turn = ++last_turn;
	set_scope(selector, rule->library);
	return selector;
}

bool selection_concerns(const struct module *module)
{
	intern_for_each(struct scope, scope, &scopes) {
		if (scope->selectors && fnmatch(scope->glob, text_file_name(module->path), 0) == 0)
			return true;
	}
	return false;
}

uint64_t selection_reserve_turn(void)
{
	return ++last_turn;
}

uint64_t selection_turn(void)
{
	return last_turn;
}

const struct selector *selector_after(const struct selector *previous)
{
	return intern_next(&selectors, previous);
}

static bool matches(const struct selector *selector, const struct function_names *names,
		    const struct module *module)
{
	if (selector->module_glob &&
	    fnmatch(selector->module_glob, text_file_name(module->path), 0) != 0)
		return false;
	return selector->is_mangled
		       ? glob_matches_name(selector->glob, selector->is_exact, names->symbol, false)
		       : glob_matches_function(selector->glob, selector->is_exact, names);
}

static void consider(struct selector *selector, const struct function_names *names,
		     const struct module *module, const struct selector **best)
{
	for (; selector; selector = selector->next) {
		if (selector->turn <= module->probed_to_turn || !matches(selector, names, module))
			continue;
		selector->matches++;
		if (!*best || selector->turn > (*best)->turn)
			*best = selector;
	}
}

const struct selector *selection_match(const char *symbol, const struct module *module,
				       bool without_wildcards)
{
	const struct selector *best = nullptr;
	struct function_name_buffers buffers;
	struct function_names names =
		compute_function_names(symbol, needs_names, needs_parameters, &buffers);

	consider(without_wildcards ? nullptr : with_wildcards, &names, module, &best);

	uint64_t hashes[] = {caseless_hash(symbol), caseless_hash(names.plain),
			     caseless_hash(names.bare), caseless_hash(names.full)};
	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++) {
		const struct exact_name *name = intern_find(&exact_names, hashes[i], 0);

		for (size_t earlier = 0; earlier < i; earlier++)
			name = hashes[earlier] == hashes[i] ? nullptr : name;
		if (name)
			consider(name->first, &names, module, &best);
	}
	return best;
}
