#include <math.h>

#include "attrib/database/file.h"
#include "attrib/thread_totals.h"
#include "profile/writer.h"

struct encoder {
	struct writer writer;
	GHashTable *string_numbers, *type_numbers;
	bool is_share;
};

/* To a GString, since a GByteArray ends at 4 GiB. */
static int append_bytes(void *string, const void *bytes, size_t size)
{
	g_string_append_len(string, bytes, (gssize)size);
	return 0;
}

/* Writes the string's record on its first use, so never in the middle of another record. */
static uint64_t string_number(struct encoder *encoder, const char *string)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(encoder->string_numbers, string));

	if (number || !*string)
		return number;
	number = g_hash_table_size(encoder->string_numbers) + 1;
	g_hash_table_insert(encoder->string_numbers, (void *)string, GUINT_TO_POINTER(number));
	writer_put_string(&encoder->writer, string);
	writer_commit(&encoder->writer, RECORD_STRING);
	return number;
}

static void write_process(void *entity, void *context)
{
	process_info_write(&((struct db_process *)entity)->info, context);
}

static void write_problem(void *problem, void *writer)
{
	writer_put_string(writer, problem);
	writer_commit(writer, RECORD_PROBLEM);
}

static void write_module(void *entity, void *context)
{
	const struct db_module *module = entity;
	struct encoder *encoder = context;
	struct writer *writer = &encoder->writer;

	writer_put(writer, module->number);
	writer_put_string(writer, module->path);
	writer_put_string(writer, module->build_id);
	writer_put(writer, module->file_size);
	writer_put(writer, module->file_time);
	writer_put(writer, module->status);
	if (encoder->is_share && (module->binary || module->copy_failure)) {
		writer_put_string(writer, module->last_searched);
		writer_put_string(writer, module->copy_directory ? module->copy_directory : "");
	}
	writer_commit(writer, RECORD_MODULE);
}

static void write_address(void *entity, void *context)
{
	const struct db_address *address = entity;
	struct encoder *encoder = context;
	struct writer *writer = &encoder->writer;
	uint64_t fields[INLINE_MAX_DEPTH][4];

	for (size_t i = 0; i < address->position_count; i++) {
		const struct position *position = &address->positions[i];

		fields[i][0] = string_number(encoder, position->function);
		fields[i][1] = string_number(encoder, position->file);
		fields[i][2] = position->line;
		fields[i][3] = string_number(encoder, position->source);
	}
	writer_put(writer, NUMBER_OF(address->module));
	writer_put(writer, address->offset);
	writer_put(writer, address->is_resolved);
	writer_put(writer, address->position_count);
	for (size_t i = 0; i < address->position_count; i++) {
		for (size_t field = 0; field < ARRAY_SIZE(fields[i]); field++)
			writer_put(writer, fields[i][field]);
	}
	writer_commit(writer, RECORD_ADDRESS);
}

static void write_frame(void *entity, void *writer)
{
	const struct db_frame *frame = entity;

	writer_put(writer, NUMBER_OF(frame->parent));
	writer_put(writer, frame->address->number);
	writer_commit(writer, RECORD_FRAME);
}

static void write_object(void *entity, void *writer)
{
	const struct db_object *object = entity;

	writer_put(writer, object->kind);
	writer_put(writer, NUMBER_OF(object->path));
	writer_put(writer, NUMBER_OF(object->module));
	writer_put(writer, object->offset);
	writer_put_string(writer, object->name);
	writer_put(writer, object->allocations);
	writer_put(writer, object->total_bytes);
	writer_put(writer, object->peak_bytes);
	writer_commit(writer, RECORD_OBJECT);
}

/* Like a string, on its first use. */
static uint64_t type_number(struct encoder *encoder, const struct data_type *type)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(encoder->type_numbers, type));
	struct writer *writer = &encoder->writer;

	if (number || !type)
		return number;
	number = g_hash_table_size(encoder->type_numbers) + 1;
	g_hash_table_insert(encoder->type_numbers, (void *)type, GUINT_TO_POINTER(number));
	for (size_t i = 0; i < type->field_count; i++)
		string_number(encoder, type->fields[i].name);
	writer_put(writer, string_number(encoder, type->name));
	writer_put(writer, type->size);
	writer_put(writer, type->field_count);
	for (size_t i = 0; i < type->field_count; i++) {
		writer_put(writer, string_number(encoder, type->fields[i].name));
		writer_put(writer, type->fields[i].offset);
		writer_put(writer, type->fields[i].size);
	}
	writer_commit(writer, RECORD_TYPE);
	return number;
}

static void write_naming(struct encoder *encoder, enum record_kind kind, uint32_t of,
			 const struct naming *naming)
{
	const char *texts[] = {naming->name, naming->member_name, naming->owner,
			       naming->declaration};
	uint64_t type = type_number(encoder, naming->type);
	struct writer *writer = &encoder->writer;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		string_number(encoder, texts[i]);
	writer_put(writer, of);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		writer_put(writer, string_number(encoder, texts[i]));
	writer_put(writer, naming->is_settled);
	writer_put(writer, naming->start);
	writer_put(writer, naming->site);
	writer_put(writer, naming->end);
	writer_put(writer, type);
	writer_put_signed(writer, naming->origin);
	writer_put(writer, naming->shape);
	writer_commit(writer, kind);
}

static void write_object_namings(void *entity, void *encoder)
{
	const struct db_object *object = entity;

	for (size_t i = 0; i < object->naming_count; i++)
		write_naming(encoder, RECORD_OBJECT_NAMING, object->number, &object->namings[i]);
}

static void write_pointer_naming(void *entity, void *encoder)
{
	const struct db_frame *frame = entity;

	if (frame->pointer)
		write_naming(encoder, RECORD_POINTER_NAMING, frame->number, frame->pointer);
}

static void write_offsets(void *entity, void *writer)
{
	const struct db_offsets *offsets = entity;

	writer_put(writer, offsets->instruction->number);
	writer_put(writer, offsets->object->number);
	writer_put(writer, offsets->count);
	for (size_t i = 0; i < offsets->count; i++) {
		writer_put(writer, offsets->kept[i].offset);
		writer_put(writer, offsets->kept[i].weight);
	}
	writer_commit(writer, RECORD_OFFSETS);
}

static void put_amounts(struct writer *writer, const struct db_cell *cell)
{
	writer_put(writer, cell->detail << METRIC_BITS | cell->metric);
	writer_put(writer, cell->count);
	writer_put_signed(writer, cell->sum);
}

static void write_cell(void *entity, void *writer)
{
	const struct db_cell *cell = entity;

	writer_put(writer, NUMBER_OF(cell->frame));
	writer_put(writer, NUMBER_OF(cell->object));
	put_amounts(writer, cell);
	writer_commit(writer, RECORD_CELL);
}

static void write_spread(struct writer *writer, enum record_kind kind,
			 const struct db_object *object, const struct db_spread *spread)
{
	if (!spread)
		return;
	writer_put(writer, object->number);
	writer_put(writer, spread->members);
	writer_put(writer, spread->deviation);
	writer_put(writer, spread->least);
	writer_put(writer, spread->least_at);
	writer_put(writer, spread->most);
	writer_put(writer, spread->most_at);
	writer_put(writer, spread->group_count);
	for (size_t i = 0; i < spread->group_count; i++) {
		writer_put(writer, spread->groups[i].first);
		writer_put(writer, spread->groups[i].mean);
	}
	if (object_is_timer(object->kind))
		writer_put(writer, (uint64_t)llround(MIN(spread->seconds * NS_PER_SECOND, 9e18)));
	writer_commit(writer, kind);
}

static void write_spreads(void *entity, void *writer)
{
	const struct db_object *object = entity;

	write_spread(writer, RECORD_SPREAD, object, object->spread);
	write_spread(writer, RECORD_THREAD_SPREAD, object, object->thread_spread);
	for (guint i = 0; object->thread_times && i < object->thread_times->len; i++) {
		const struct db_thread_time *time =
			&g_array_index(object->thread_times, struct db_thread_time, i);

		writer_put(writer, object->number);
		writer_put(writer, time->thread);
		writer_put_signed(writer, time->ns);
		writer_put_signed(writer, time->wait_ns);
		writer_commit(writer, RECORD_THREAD_TIME);
	}
}

static void put_cells(struct writer *writer, const struct db_cell *cells, size_t count)
{
	int64_t object = 0;

	writer_put(writer, count);
	for (const struct db_cell *cell = cells; cell < cells + count; cell++) {
		writer_put_signed(writer, NUMBER_OF(cell->object) - object);
		object = NUMBER_OF(cell->object);
		put_amounts(writer, cell);
	}
}

static void write_subtotal(void *entity, void *writer)
{
	const struct db_subtotal *subtotal = entity;

	writer_put(writer, subtotal->process->number);
	writer_put(writer, subtotal->thread);
	writer_put(writer, NUMBER_OF(subtotal->top));
	writer_put(writer, subtotal->stall_ns);
	put_cells(writer, subtotal->cells, subtotal->cell_count);
	writer_commit(writer, RECORD_SUBTOTAL);
}

static void write_thread_cells(struct writer *writer, const struct database *database)
{
	g_autoptr(GArray) totals = g_array_new(false, false, sizeof(struct db_cell));

	writer_set_section(writer, SECTION_THREADS);
	for (guint i = 0; i < database->processes.list->len; i++) {
		process_totals(database, database->processes.list->pdata[i], totals);

		const struct db_cell *cells = (const void *)totals->data;
		for (guint start = 0, end = 0; start < totals->len; start = end) {
			while (end < MIN(totals->len, start + RECORD_MAX_CELLS) &&
			       cells[end].thread == cells[start].thread)
				end++;
			writer_put(writer, i + 1);
			writer_put(writer, cells[start].thread);
			put_cells(writer, cells + start, end - start);
			writer_commit(writer, RECORD_THREAD_CELLS);
		}
	}
}

GBytes *database_encode(const struct database *database, bool is_share, GError **error)
{
	g_autoptr(GString) bytes = g_string_new(nullptr);
	g_autoptr(GHashTable) string_numbers = g_hash_table_new(nullptr, nullptr);
	g_autoptr(GHashTable) type_numbers = g_hash_table_new(nullptr, nullptr);
	g_autofree struct encoder *encoder = g_new(struct encoder, 1);
	struct writer *writer = &encoder->writer;

	encoder->string_numbers = string_numbers;
	encoder->type_numbers = type_numbers;
	encoder->is_share = is_share;
	writer_start(writer, FILE_DATABASE, append_bytes, bytes);
	g_ptr_array_foreach(database->processes.list, write_process, writer);
	g_ptr_array_foreach(database->problems.list, write_problem, writer);
	g_ptr_array_foreach(database->modules.list, write_module, encoder);
	g_ptr_array_foreach(database->addresses.list, write_address, encoder);
	g_ptr_array_foreach(database->frames.list, write_frame, writer);
	g_ptr_array_foreach(database->objects.list, write_object, writer);
	g_ptr_array_foreach(database->objects.list, write_object_namings, encoder);
	g_ptr_array_foreach(database->frames.list, write_pointer_naming, encoder);
	g_ptr_array_foreach(database->offsets.list, write_offsets, writer);
	g_ptr_array_foreach(database->cells.list, write_cell, writer);
	g_ptr_array_foreach(database->objects.list, write_spreads, writer);
	for (int kind = 0; kind < SUBTOTAL_KIND_COUNT; kind++) {
		writer_set_section(writer, subtotal_section(kind));
		g_ptr_array_foreach(database->subtotals[kind], write_subtotal, writer);
	}
	write_thread_cells(writer, database);

	int result = writer_finish(writer);
	if (result == 0)
		return g_string_free_to_bytes(g_steal_pointer(&bytes));
	(void)fail(error, "cannot encode the database: %s", g_strerror(-result));
	return nullptr;
}
