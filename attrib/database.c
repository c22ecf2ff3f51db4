#include "attrib/database.h"

#include "attrib/database/deferred.h"
#include "attrib/naming/program.h"
#include "attrib/system_code.h"

/* Defines type_identity(), and type_slot() for finding one that is like another. */
#define DEFINE_IDENTITY(type, ...)                                                 \
	static inline struct identity type##_identity(const void *entity)          \
	{                                                                          \
		const struct type *it = entity;                                    \
		return (struct identity){{__VA_ARGS__}};                           \
	}                                                                          \
	ALWAYS_INLINE struct table_slot *type##_slot(const struct db_table *table, \
						     const struct type *like)      \
	{                                                                          \
		return table_slot(table, type##_identity(like), type##_identity);  \
	}

/* The entity of the slot, after putting a copy of `like` there if it is empty. */
#define FOUND_OR_COPIED(table, slot, like) \
	((slot)->entity ? (slot)->entity   \
			: table_fill(table, slot, g_memdup2(like, sizeof(*(like)))))

#define WORD(pointer) ((uintptr_t)(pointer))

DEFINE_IDENTITY(db_module, WORD(it->build_id), *it->build_id ? 0 : WORD(it->path), it->file_size,
		it->file_time)
DEFINE_IDENTITY(db_address, WORD(it->module), it->offset)
DEFINE_IDENTITY(db_frame, WORD(it->parent), WORD(it->address->module), it->address->offset)
DEFINE_IDENTITY(db_object, WORD(it->path), WORD(it->module) + it->kind, it->offset, WORD(it->name))
DEFINE_IDENTITY(db_cell, WORD(it->frame), WORD(it->object), it->metric, it->detail)
DEFINE_IDENTITY(db_offsets, WORD(it->instruction), WORD(it->object))
DEFINE_IDENTITY(db_process, it->info.run, WORD(it->info.host), it->info.pid, it->info.exec_number)

static void module_free(void *entity)
{
	struct db_module *module = entity;

	g_clear_pointer(&module->program, program_free);
	g_clear_pointer(&module->binary, binary_close);
	g_free(module);
}

static void address_free(void *entity)
{
	g_free(((struct db_address *)entity)->positions);
	g_free(entity);
}

static void frame_free(void *entity)
{
	g_free(((struct db_frame *)entity)->pointer);
	g_free(entity);
}

void object_forget_spreads(struct db_object *object)
{
	g_clear_pointer(&object->spread, g_free);
	g_clear_pointer(&object->thread_spread, g_free);
	g_clear_pointer(&object->thread_times, g_array_unref);
}

static void object_free(void *entity)
{
	object_forget_spreads(entity);
	g_free(((struct db_object *)entity)->namings);
	g_free(entity);
}

static void process_free(void *entity)
{
	g_byte_array_unref(((struct db_process *)entity)->totals);
	g_free(entity);
}

struct database *database_new(void)
{
	struct database *database = g_new0(struct database, 1);

	database->modules = table_new(module_free);
	database->addresses = table_new(address_free);
	database->frames = table_new(frame_free);
	database->objects = table_new(object_free);
	database->offsets = table_new(g_free);
	database->processes = table_new(process_free);
	database->problems = table_new(nullptr);
	database->cells = table_new(g_free);
	database->arrivals = g_ptr_array_new();
	g_ptr_array_add(database->arrivals, nullptr);
	for (int kind = 0; kind < SUBTOTAL_KIND_COUNT; kind++)
		database->subtotals[kind] = g_ptr_array_new_with_free_func(g_free);
	return database;
}

void database_free(struct database *database)
{
	table_destroy(&database->modules);
	table_destroy(&database->addresses);
	table_destroy(&database->frames);
	table_destroy(&database->objects);
	table_destroy(&database->cells);
	table_destroy(&database->offsets);
	table_destroy(&database->processes);
	table_destroy(&database->problems);
	g_ptr_array_unref(database->arrivals);
	for (int kind = 0; kind < SUBTOTAL_KIND_COUNT; kind++)
		g_ptr_array_unref(database->subtotals[kind]);
	g_clear_pointer(&database->deferred, deferred_free);
	g_free(database->known_parts);
	g_free(database);
}

struct db_module *database_module(struct database *database, const struct db_module *like)
{
	struct table_slot *slot = db_module_slot(&database->modules, like);
	bool is_new = !slot->entity;
	struct db_module *module = FOUND_OR_COPIED(&database->modules, slot, like);

	if (is_new || strcmp(like->path, module->path) < 0) {
		module->path = like->path;
		module->is_system = is_system_library(module->path);
		module->is_python_package = is_python_package(module->path);
	}
	module->status = MIN(module->status, like->status);
	return module;
}

struct db_address *database_address(struct database *database, struct db_module *module,
				    uint64_t offset)
{
	struct db_address like = {.module = module, .offset = offset};
	struct table_slot *slot = db_address_slot(&database->addresses, &like);

	return FOUND_OR_COPIED(&database->addresses, slot, &like);
}

struct db_frame *database_frame_at(struct database *database, struct db_frame *parent,
				   struct db_module *module, uint64_t offset)
{
	struct db_frame like = {.depth = parent ? parent->depth + 1 : 1,
				.parent = parent,
				.address =
					&(struct db_address){.module = module, .offset = offset}};
	struct table_slot *slot = db_frame_slot(&database->frames, &like);

	if (slot->entity || like.depth > PATH_MAX_DEPTH)
		return slot->entity;
	like.address = database_address(database, module, offset);
	return table_fill(&database->frames, slot, g_memdup2(&like, sizeof(like)));
}

struct db_frame *database_frame(struct database *database, struct db_frame *parent,
				struct db_address *address)
{
	return database_frame_at(database, parent, address->module, address->offset);
}

struct db_object *database_add_object(struct database *database, const struct db_object *object)
{
	struct table_slot *slot = db_object_slot(&database->objects, object);
	struct db_object *total = slot->entity;

	if (total) {
		total->allocations += object->allocations;
		total->total_bytes += object->total_bytes;
		total->peak_bytes = MAX(total->peak_bytes, object->peak_bytes);
		return total;
	}
	total = table_fill(&database->objects, slot, g_memdup2(object, sizeof(*object)));
	total->arrival = database->arrivals->len;
	g_ptr_array_add(database->arrivals, total);
	return total;
}

void database_add_cell(struct database *database, const struct db_cell *cell)
{
	struct table_slot *slot = db_cell_slot(&database->cells, cell);

	if (slot->entity)
		cell_add_amounts(slot->entity, cell);
	else
		((struct db_cell *)FOUND_OR_COPIED(&database->cells, slot, cell))->thread = 0;
}

/* Keeping the offsets that hash lowest picks at random, yet alike in every merge. */
static int offset_order(uint64_t a, uint64_t b)
{
	THEN(COMPARE(hash_step(0, a), hash_step(0, b)));
	return COMPARE(a, b);
}

static struct table_slot *offsets_slot(const struct database *database, const struct db_cell *cell)
{
	struct db_offsets like;

	like.instruction = cell->frame->address;
	like.object = cell->object;
	return db_offsets_slot(&database->offsets, &like);
}

void database_add_offset(struct database *database, const struct db_cell *cell, uint64_t offset,
			 uint64_t weight)
{
	if (!weight || !cell->frame)
		return;

	struct table_slot *slot = offsets_slot(database, cell);
	struct db_offsets *offsets =
		FOUND_OR_COPIED(&database->offsets, slot,
				(&(struct db_offsets){.instruction = cell->frame->address,
						      .object = cell->object}));
	struct weighted_offset *kept = offsets->kept;
	size_t at = offsets->count;

	/* From the end, since most are soon too high. */
	while (at && offset_order(kept[at - 1].offset, offset) >= 0)
		at--;
	if (at < offsets->count && kept[at].offset == offset) {
		kept[at].weight += weight;
	} else if (at < OFFSETS_KEPT) {
		offsets->count = MIN(offsets->count + 1, OFFSETS_KEPT);
		memmove(&kept[at + 1], &kept[at], (offsets->count - 1 - at) * sizeof(*kept));
		kept[at] = (struct weighted_offset){offset, weight};
	}
}

const struct db_offsets *database_offsets(const struct database *database,
					  const struct db_cell *cell)
{
	return offsets_slot(database, cell)->entity;
}

static struct identity text_identity(const void *text)
{
	return (struct identity){{WORD(text)}};
}

void database_add_problem(struct database *database, const char *problem)
{
	const char *text = intern_text(problem);
	struct table_slot *slot =
		table_slot(&database->problems, text_identity(text), text_identity);

	if (!slot->entity)
		table_fill(&database->problems, slot, (void *)text);
}

bool database_has_process(const struct database *database, const struct process_info *info)
{
	struct db_process like = {.info = *info};

	like.info.host = intern_text(info->host);
	return db_process_slot(&database->processes, &like)->entity;
}

struct db_process *database_add_process(struct database *database, const struct process_info *info)
{
	struct db_process *process = g_new0(struct db_process, 1);

	process->info = *info;
	process->info.host = intern_text(info->host);
	process->info.command = intern_text(info->command);
	process->info.forbidden_syscalls =
		intern_text(info->forbidden_syscalls ? info->forbidden_syscalls : "");
	process->info.reached_limits =
		intern_text(info->reached_limits ? info->reached_limits : "");
	process->info.source_note = intern_text(info->source_note);
	process->info.cpu_model = intern_text(info->cpu_model);
	process->totals = g_byte_array_new();
	return table_fill(&database->processes, db_process_slot(&database->processes, process),
			  process);
}
