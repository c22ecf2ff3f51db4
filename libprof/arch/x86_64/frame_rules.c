/*
 * libunwind works a rule out by stepping through a frame of symbolic values. So it never sees the
 * program's stack, the loader's lock or a descriptor.
 */
#include "libprof/arch/x86_64/remote_unwinding.h"
#include "libprof/unwind/eh_frame.h"
#include "libprof/unwind/rules.h"

/* A symbolic value is MARK, the number of its recovery, and an offset around BIAS. */
#define SYMBOL_MARK (1ULL << 62)
#define SYMBOL_SHIFT 40
#define SYMBOL_BIAS (1ULL << (SYMBOL_SHIFT - 1))
#define MAX_SYMBOLS 48
/* An unwind record is a program, and a wrong one may never end. */
#define MAX_READS 200000

struct probe {
	uintptr_t pc;
	struct rule *rule;
	size_t reads, symbol_count;
	struct recovery symbols[MAX_SYMBOLS];
};

static unw_addr_space_t space;

static unw_word_t symbol_value(size_t number)
{
	return SYMBOL_MARK | (uint64_t)number << SYMBOL_SHIFT | SYMBOL_BIAS;
}

static bool recovery_of(const struct probe *probe, unw_word_t value, struct recovery *recovery)
{
	size_t number = (value ^ SYMBOL_MARK) >> SYMBOL_SHIFT;

	if (number >= probe->symbol_count)
		return false;
	*recovery = probe->symbols[number];
	recovery->offsets[recovery->loads] = (int32_t)(value - symbol_value(number));
	return true;
}

static int access_memory([[maybe_unused]] unw_addr_space_t unused, unw_word_t address,
			 unw_word_t *value, int write, void *argument)
{
	struct probe *probe = argument;
	struct recovery loaded;

	if (write || probe->reads++ > MAX_READS)
		return -UNW_EINVAL;
	if (!recovery_of(probe, address, &loaded))
		return guarded_load(address, value) ? 0 : -UNW_EINVAL;
	if (loaded.loads++ == RECOVERY_MAX_LOADS || probe->symbol_count == MAX_SYMBOLS)
		return -UNW_EINVAL;
	probe->symbols[probe->symbol_count] = loaded;
	*value = symbol_value(probe->symbol_count++);
	return 0;
}

static int access_register([[maybe_unused]] unw_addr_space_t unused, unw_regnum_t number,
			   unw_word_t *value, int write, void *argument)
{
	const struct probe *probe = argument;

	if (write || number < 0 || number >= FRAME_REGISTER_COUNT)
		return -UNW_EBADREG;
	*value = number == FRAME_PC ? probe->pc : symbol_value((size_t)number);
	return 0;
}

/* Never -UNW_ENOINFO, upon which libunwind would guess. */
static int find_procedure(unw_addr_space_t address_space, unw_word_t pc, unw_proc_info_t *info,
			  int need_unwind_info, void *argument)
{
	struct rule *rule = ((struct probe *)argument)->rule;
	const struct module *module = rule->module;
	struct eh_frame_header header;

	if (pc < module->start || pc >= module->end ||
	    !guarded_copy(&header, module->eh_frame_header, sizeof(header)) ||
	    !eh_frame_has_table(&header))
		return -UNW_EINVAL;

	unw_dyn_info_t table = {
		.start_ip = module->start,
		.end_ip = module->end,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti.segbase = module->eh_frame_header,
		.u.rti.table_data = module->eh_frame_header + sizeof(header),
		.u.rti.table_len = header.count * sizeof(header.table[0]) / sizeof(unw_word_t),
	};
	if (dwarf_search_unwind_table(address_space, pc, &table, info, need_unwind_info, argument) <
	    0)
		return -UNW_EINVAL;
	rule->function = info->start_ip;
	return 0;
}

static void keep_unwind_info([[maybe_unused]] unw_addr_space_t unused,
			     [[maybe_unused]] unw_proc_info_t *info,
			     [[maybe_unused]] void *argument)
{
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libunwind's signature */
static int no_dynamic_info([[maybe_unused]] unw_addr_space_t unused,
			   [[maybe_unused]] unw_word_t *list, [[maybe_unused]] void *argument)
{
	return -UNW_ENOINFO;
}

bool rules_init(void)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_procedure,
		.put_unwind_info = keep_unwind_info,
		.get_dyn_info_list_addr = no_dynamic_info,
		.access_mem = access_memory,
		.access_reg = access_register,
	};
	struct probe probe = {};
	unw_cursor_t cursor;

	/* The first cursor initialises the library. */
	space = unw_create_addr_space(&accessors, 0);
	return space && unw_init_remote(&cursor, space, &probe) == 0;
}

static bool recover(struct probe *probe, unw_cursor_t *cursor, int number,
		    struct recovery *recovery)
{
	unw_word_t value;

	return unw_get_reg(cursor, number, &value) == 0 && recovery_of(probe, value, recovery);
}

enum rule_kind rule_derive(struct rule *rule, uintptr_t pc)
{
	struct probe probe = {.pc = pc, .rule = rule, .symbol_count = FRAME_REGISTER_COUNT};
	unw_cursor_t cursor;

	for (uint8_t number = 0; number < FRAME_REGISTER_COUNT; number++)
		probe.symbols[number].base = number;
	if (unw_init_remote(&cursor, space, &probe) < 0)
		return RULE_MISSING;

	int stepped = unw_step(&cursor);
	/* The loader's entry point, above every constructor, has no unwind record. */
	if (stepped == 0 || (stepped < 0 && address_in_loader(pc)))
		return RULE_OUTERMOST;
	if (stepped < 0 || !recover(&probe, &cursor, FRAME_SP, &rule->sp) ||
	    !recover(&probe, &cursor, FRAME_PC, &rule->pc))
		return RULE_MISSING;
	for (int i = 0; i < FRAME_BASE_COUNT; i++) {
		if (!recover(&probe, &cursor, frame_bases[i], &rule->bases[i]))
			rule->bases[i] = (struct recovery){.base = frame_bases[i]};
	}
	return rule->sp.base == FRAME_SP && rule->sp.loads ? RULE_SIGNAL : RULE_CALL;
}
