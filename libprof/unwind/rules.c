#include "libprof/unwind/rules.h"

#include "libprof/support/lock.h"

DEFINE_INTERN_TABLE(rules, struct rule, 16 * 1024, 1024 * 1024, "unwound addresses");
/* libunwind has a mutex inside, which nobody must ever wait for. */
static struct lock derivation_lock;
static bool may_derive = true;

/* Each module that has lain at `pc` has a rule of its own, numbered in the second key. */
static const struct rule *find_live(uintptr_t pc, uint64_t *tenant)
{
	for (*tenant = 0;; ++*tenant) {
		const struct rule *rule = intern_find(&rules, pc, *tenant);

		if (!rule || atomic_load_explicit(&rule->module->live, memory_order_relaxed))
			return rule;
	}
}

const struct rule *rule_find(uintptr_t pc)
{
	uint64_t tenant;

	return find_live(pc, &tenant);
}

static const struct rule *add_rule(uintptr_t pc, struct module *module)
{
	uint64_t tenant;
	const struct rule *known = find_live(pc, &tenant);
	struct rule *rule = known ? nullptr : intern_reserve(&rules, pc, tenant);

	if (!rule)
		return known;
	rule->module = module;

	rule->kind = may_derive ? rule_derive(rule, pc) : RULE_MISSING;
	return intern_publish(&rules, &rule->entry);
}

const struct rule *rule_find_or_make(uintptr_t pc, uint64_t patience_ns)
{
	const struct rule *rule = rule_find(pc);

	if (rule)
		return rule;

	struct module *module = module_at(pc);

	if (!module) {
		modules_refresh(patience_ns);
		module = module_at(pc);
	}
	if (!module || !lock_try(&derivation_lock, patience_ns))
		return nullptr;

	rule = add_rule(pc, module);
	lock_release(&derivation_lock);
	return rule;
}

void rules_after_fork(void)
{
	/* A thread that was inside libunwind is gone, and may have taken its mutex along. */
	if (!lock_try(&derivation_lock, PATIENCE_NONE))
		may_derive = false;
	lock_release(&derivation_lock);
}
