#include "libprof/unwind/paths.h"

#include "profile/format.h"

DEFINE_INTERN_TABLE(nodes, struct path_node, 64 * 1024, 4096 * 1024, "call paths");

static uint32_t child_of(uint32_t parent, uint64_t module, uint64_t offset)
{
	const struct path_node *node =
		parent == PATH_LOST ? nullptr : intern(&nodes, module << 32 | parent, offset);

	return node ? node->entry.id : PATH_LOST;
}

uint32_t path_extend(uint32_t parent, const struct module *module, uintptr_t pc)
{
	/* Addresses in generated code mean nothing later, so they are all one. */
	return module ? child_of(parent, module->entry.id, pc - module->bias)
		      : child_of(parent, 0, 0);
}

uint32_t path_partial(void)
{
	return child_of(PATH_ROOT, 0, PARTIAL_PATH_OFFSET);
}

static uint32_t start_of(const struct call_stack *stack)
{
	if (stack->partial)
		return path_partial();
	if (stack->origin != PATH_ROOT && stack->shows_body)
		return path_node_parent(path_node(stack->origin));
	return stack->origin;
}

uint32_t path_of_stack(struct call_stack *stack, size_t skipped)
{
	uint32_t path = start_of(stack);

	for (size_t level = 0; level + skipped < stack->own_depth; level++) {
		const struct frame *frame = &stack->frames[stack->own_depth - 1 - level];
		struct path_step *step = &stack->last_steps[level];

		if (step->parent != path || step->pc != frame->pc ||
		    step->module != frame->module || step->path == PATH_ROOT)
			*step = (struct path_step){frame->pc, frame->module, path,
						   path_extend(path, frame->module, frame->pc)};
		path = step->path;
	}
	return path;
}

struct path_node *path_node(uint32_t path)
{
	return intern_get(&nodes, path);
}
