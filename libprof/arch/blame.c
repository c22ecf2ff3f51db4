#include "libprof/arch/blame.h"

#include <string.h>

#include "libprof/probes/sites.h"

/* Decoding that starts anywhere falls into step within a few instructions. */
#define LOOK_BACK 96
#define JUMP_SEARCH 512

/* Straight-line code, ending with the last instruction that ran before the interrupt. */
struct approach {
	size_t length;
	const struct instruction *instructions[BLAME_HISTORY];
	bool follows_undecodable; /* the code before instructions[0] could not be decoded */
};

struct landing {
	struct interned entry;
	struct approach falling, looping, jumping;
};

DEFINE_INTERN_TABLE(landings, struct landing, 4 * 1024, 64 * 1024, "sampled instructions");

enum sweep_result {
	SWEEP_UNDECODABLE,
	SWEEP_MISALIGNED, /* the last instruction extends past `size` */
	SWEEP_ALIGNED,
};

/*
 * `code` is a copy of `size` bytes at `address`, from which it removes the probes' patches. Stores
 * the offsets of the instructions from `from` on in `starts`, and their number in `count`.
 */
static enum sweep_result sweep(uint8_t *code, uintptr_t address, size_t from, size_t size,
			       uint8_t starts[LOOK_BACK], size_t *count)
{
	for (*count = 0; from < size;) {
		sites_undo_patches(code + from, address + from, size - from);

		size_t length = instruction_length(code + from, size - from);

		if (!length)
			return SWEEP_UNDECODABLE;
		starts[(*count)++] = (uint8_t)from;
		from += length;
	}
	return from == size ? SWEEP_ALIGNED : SWEEP_MISALIGNED;
}

static void find_approach(struct module *module, uintptr_t function, uintptr_t end,
			  struct approach *approach)
{
	uintptr_t start =
		MAX(function && function <= end ? function : module->start, end - LOOK_BACK);
	/* Past a known boundary, a sweep would skip an unknown prefix and misread the operands. */
	size_t start_offsets = start == function ? 1 : INSTRUCTION_MAX_SIZE;
	uint8_t code[LOOK_BACK], starts[LOOK_BACK];
	size_t size = end - start, count = 0;
	enum sweep_result best = SWEEP_UNDECODABLE;

	if (guarded_copy(code, start, size)) {
		for (size_t from = 0; best != SWEEP_ALIGNED && from < MIN(size, start_offsets);
		     from += INSTRUCTION_ALIGNMENT) {
			enum sweep_result result = sweep(code, start, from, size, starts, &count);

			best = MAX(best, result);
		}
	}
	*approach = (struct approach){.follows_undecodable = size && best == SWEEP_UNDECODABLE};
	if (best != SWEEP_ALIGNED)
		return;

	for (size_t i = count - MIN(count, BLAME_HISTORY); i < count; i++) {
		const struct instruction *instruction =
			instruction_at(module, start + starts[i], nullptr);

		if (instruction && instruction->flow <= FLOW_BRANCH)
			approach->instructions[approach->length++] = instruction;
		else
			*approach = (struct approach){
				.follows_undecodable = !instruction || instruction->is_undecodable};
	}
}

/* Searching the bytes is far cheaper than decoding them, and a match is then checked. */
static void find_jump(const struct instruction *to, uintptr_t function, bool is_backward,
		      struct approach *approach)
{
	uintptr_t target = to->address;
	uintptr_t from = is_backward ? target : target - JUMP_SEARCH;
	uint8_t code[JUMP_SEARCH + BRANCH_MAX_SIZE];

	if (!guarded_copy(code, from, sizeof(code)))
		return;
	for (size_t i = 0; i < JUMP_SEARCH && !approach->length; i += INSTRUCTION_ALIGNMENT) {
		size_t length = branch_length(code + i, (intptr_t)(target - from - i));

		if (!length)
			continue;
		find_approach(cached(to)->module, function, from + i + length, approach);
		/* After undecodable bytes the match cannot be checked, and is taken for a branch.
		 */
		if (!approach->length && approach->follows_undecodable && from + i >= function) {
			approach->instructions[0] =
				instruction_at(cached(to)->module, from + i, nullptr);
			approach->length = approach->instructions[0] != nullptr;
		}
		if (approach->length &&
		    (approach->instructions[approach->length - 1]->flow != FLOW_BRANCH ||
		     (uintptr_t)approach->instructions[approach->length - 1]->immediate != target))
			approach->length = 0;
	}
}

/* What precedes a loop's head ran long ago, and would give the first iteration's address. */
static void cut_at_loop_head(struct approach *approach, uintptr_t function)
{
	for (size_t head = approach->length; head-- > 1;) {
		struct approach back_edge = {};

		find_jump(approach->instructions[head], function, true, &back_edge);
		if (back_edge.length) {
			approach->length -= head;
			approach->follows_undecodable = false;
			memmove(approach->instructions, approach->instructions + head,
				approach->length * sizeof(const struct instruction *));
			return;
		}
	}
}

static const struct landing *landing_at(const struct instruction *at, uintptr_t function)
{
	struct landing *landing = intern_find(&landings, cached(at)->entry.id, 0);

	if (landing)
		return landing;
	landing = intern_reserve(&landings, cached(at)->entry.id, 0);
	if (!landing)
		return nullptr;
	find_approach(cached(at)->module, function, at->address, &landing->falling);
	find_jump(at, function, true, &landing->looping);
	find_jump(at, function, false, &landing->jumping);
	cut_at_loop_head(&landing->falling, function);
	cut_at_loop_head(&landing->looping, function);
	cut_at_loop_head(&landing->jumping, function);
	return intern_publish(&landings, &landing->entry);
}

/* The flags are still those that a last branch saw, so they tell which way it went. */
static bool is_possible(const struct approach *approach, bool taken, const struct machine *machine)
{
	if (!approach->length)
		return false;

	const struct instruction *last = approach->instructions[approach->length - 1];
	return last->flow != FLOW_BRANCH || machine_condition_holds(machine, last) == taken;
}

static struct blame blame_on(const struct approach *approach)
{
	size_t position = approach->length - 1;

	/* A comparison and its branch retire as one. */
	if (position && approach->instructions[position]->flow == FLOW_BRANCH &&
	    approach->instructions[position - 1]->sets_flags)
		position--;
	if (!instruction_touches_data(approach->instructions[position]))
		return (struct blame){.is_unanalyzed =
					      approach->follows_undecodable && !position &&
					      approach->instructions[0]->flow == FLOW_BRANCH};
	return (struct blame){approach->instructions[position], approach->instructions,
			      approach->length, position, false};
}

static struct blame blame_before(const struct instruction *at, uintptr_t function,
				 const struct machine *machine)
{
	const struct landing *landing = landing_at(at, function);

	if (!landing)
		return (struct blame){.is_unanalyzed = true};
	if (is_possible(&landing->looping, true, machine))
		return blame_on(&landing->looping);

	struct blame blame = {.is_unanalyzed = !landing->falling.length &&
					       landing->falling.follows_undecodable};
	if (is_possible(&landing->falling, false, machine))
		blame = blame_on(&landing->falling);
	if (blame.instruction || !is_possible(&landing->jumping, true, machine))
		return blame;

	struct blame after_jump = blame_on(&landing->jumping);
	return after_jump.instruction || after_jump.is_unanalyzed ? after_jump : blame;
}

struct blame blame_find(const struct instruction *at, uintptr_t function,
			const struct machine *machine)
{
	/* A repeated string instruction is interrupted in its middle. */
	if (at->is_bulk)
		return (struct blame){.instruction = at};

	struct blame blame = blame_before(at, function, machine);
	if (INTERRUPT_MAY_LAND_AT_ACCESS && !blame.instruction && instruction_touches_data(at))
		blame.instruction = at;
	blame.is_unanalyzed = !blame.instruction && (blame.is_unanalyzed || at->is_undecodable);
	return blame;
}

void blame_rewind(const struct blame *blame, size_t start, struct machine *machine)
{
	for (size_t i = blame->history_length; i-- > start;) {
		const struct instruction *undone = blame->history[i];
		uint64_t lost = undone->clobbers;

		if (undone->base_step) {
			machine->registers[undone->base].bits -= (uint64_t)undone->base_step;
			lost &= ~(1ULL << undone->base);
		}
		for (; lost; lost &= lost - 1)
			machine->registers[__builtin_ctzll(lost)].known = false;
		if (undone->operation == OP_PUSH || undone->uses_stack)
			machine->registers[REGISTER_SP].known = false;
	}
}

struct value blame_base(const struct blame *blame, const struct machine *machine)
{
	const struct instruction *instruction = blame->instruction;
	uint8_t place = instruction->base;

	/* Unscaled, either register may be the pointer. */
	if (place < MACHINE_REGISTERS && instruction->clobbers >> place & 1 &&
	    instruction->scale == 1)
		place = instruction->index;
	if (place == OPERAND_NONE)
		return value_known(0);
	/* Where the load has replaced its own pointer, that is most often the next of a list. */
	return place < MACHINE_REGISTERS ? machine->registers[place] : (struct value){};
}
