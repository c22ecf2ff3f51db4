#include "attrib/merge/process_file.h"

#include "attrib/database/decode.h"
#include "attrib/merge/cell_split.h"
#include "attrib/merge/copied_binaries.h"
#include "attrib/merge/resolve.h"
#include "attrib/naming/parts.h"
#include "attrib/thread_totals.h"

/* The file's entities, by the numbers that the process gave them. */
struct decoder {
	struct database *database;
	const struct load_options *options;
	GPtrArray *modules, *frames, *objects;
	GPtrArray *unsplit; /* owns the objects that stand for several variables */
	GHashTable *threads;
	uint32_t last_thread;
	GArray *thread_cells;
};

static uint32_t take_number(struct record *record)
{
	return record_take_below(record, MAX_ENTITY_NUMBER + 1);
}

static void set_entity(GPtrArray *entities, uint32_t number, void *entity)
{
	if (number >= entities->len)
		g_ptr_array_set_size(entities, (gint)(2 * number + 1));
	entities->pdata[number] = number ? entity : nullptr;
}

/* nullptr for number 0. */
ALWAYS_INLINE void *take_entity(struct record *record, const GPtrArray *entities)
{
	uint64_t number = record_take(record);
	void *entity = number < entities->len ? entities->pdata[number] : nullptr;

	record->malformed |= number && !entity;
	return entity;
}

static void read_module(struct decoder *decoder, struct record *record)
{
	uint32_t number = take_number(record);
	struct db_module like = decode_module(record);

	if (record->malformed)
		return;

	struct db_module *module = database_module(decoder->database, &like);
	/* Now, since the same build may lie under several paths of which only this one is left. */
	module_find_binary(module, like.path, decoder->options);
	if (decoder->options->copy_directory)
		module_find_copy(module, like.path, decoder->options->copy_directory);
	set_entity(decoder->modules, number, module);
}

static void read_frame(struct decoder *decoder, struct record *record)
{
	uint32_t number = take_number(record);
	struct db_frame *parent = take_entity(record, decoder->frames);
	struct db_module *module = take_entity(record, decoder->modules);
	uint64_t offset = record_take(record);

	if (record->malformed)
		return;

	struct db_frame *frame = database_frame_at(decoder->database, parent, module, offset);
	record->malformed |= !frame;
	set_entity(decoder->frames, number, frame);
}

static void read_object(struct decoder *decoder, struct record *record)
{
	struct database *database = decoder->database;
	uint32_t number = take_number(record);
	struct db_object object = {.kind = record_take_below(record, OBJECT_KIND_COUNT)};

	object.path = take_entity(record, decoder->frames);
	object.module = take_entity(record, decoder->modules);
	decode_object_tail(record, &object);
	if (record->malformed)
		return;

	if (object.kind == OBJECT_STACK && object.module) {
		object.path = database_frame_at(database, nullptr, object.module, object.offset);
		object.module = nullptr;
		object.offset = 0;
	}
	if (object_has_parts(&object)) {
		g_ptr_array_add(decoder->unsplit, g_memdup2(&object, sizeof(object)));
		set_entity(decoder->objects, number,
			   decoder->unsplit->pdata[decoder->unsplit->len - 1]);
	} else {
		set_entity(decoder->objects, number, database_add_object(database, &object));
	}
}

static void read_cell(struct decoder *decoder, struct record *record)
{
	struct db_cell cell = {.thread = record_take_below(record, UINT32_MAX)};
	struct offset_range ranges[CELL_MAX_RANGES];
	struct sparse_strips strips;

	cell.frame = take_entity(record, decoder->frames);
	cell.object = take_entity(record, decoder->objects);

	decode_amounts(record, &cell);
	size_t range_count = record_take_below(record, CELL_MAX_RANGES + 1);
	for (size_t i = 0; i < range_count; i++) {
		ranges[i].low = record_take_signed(record);
		ranges[i].high = (int64_t)((uint64_t)ranges[i].low + record_take(record));
		ranges[i].count = record_take(record);
	}
	strips_decode(&strips,
		      cell.metric == METRIC_TIME && cell.object ? record : &(struct record){});
	if (record->malformed)
		return;

	bool is_of_thread = !metric_is_of_pages(cell.metric);
	/* A stray fault would make a variable of every table that a system library reads. */
	if (!is_of_thread && cell.object && cell.object->module && cell.object->module->is_system)
		return;
	if (is_of_thread && cell.metric != METRIC_COUNTER && cell.thread != decoder->last_thread)
		g_hash_table_add(decoder->threads,
				 GUINT_TO_POINTER(decoder->last_thread = cell.thread));
	database_add_ranges(decoder->database, decoder->thread_cells, &cell, ranges, range_count,
			    &strips);
}

static void read_records(struct decoder *decoder, struct reader *reader, struct record *record)
{
	while (reader_next(reader, record)) {
		if (record->kind == RECORD_MODULE)
			read_module(decoder, record);
		else if (record->kind == RECORD_RAW_FRAME)
			read_frame(decoder, record);
		else if (record->kind == RECORD_RAW_OBJECT)
			read_object(decoder, record);
		else if (record->kind == RECORD_RAW_CELL && decoder->thread_cells)
			read_cell(decoder, record);
	}
}

static bool read_description(struct reader *reader, struct record *record,
			     struct process_info *info)
{
	if (!reader_next(reader, record))
		return false;
	process_info_read(info, record);
	record->malformed |= record->kind != RECORD_PROCESS;
	/* Reading on makes the reader note the damage. */
	return !record->malformed || reader_next(reader, record);
}

void process_file_read(struct database *database, struct reader *reader,
		       const struct load_options *options)
{
	struct record record = {};
	struct process_info info;

	if (!read_description(reader, &record, &info) || database_has_process(database, &info))
		return;

	g_autoptr(GPtrArray) modules = g_ptr_array_new();
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	g_autoptr(GPtrArray) objects = g_ptr_array_new();
	g_autoptr(GHashTable) threads = g_hash_table_new(nullptr, nullptr);
	g_autoptr(GPtrArray) unsplit = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) totals = g_array_new(false, false, sizeof(struct db_cell));
	struct decoder decoder = {database, options, modules,	 frames, objects,
				  unsplit,  threads, UINT32_MAX, totals};
	struct db_process *process = database_add_process(database, &info);

	read_records(&decoder, reader, &record);
	process->info.threads = g_hash_table_size(threads);
	process_add_totals(process, totals);
}

bool process_file_read_timers(struct database *database, struct reader *reader,
			      const struct load_options *options, struct process_info *info,
			      GPtrArray *timers)
{
	g_autoptr(GPtrArray) modules = g_ptr_array_new();
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	g_autoptr(GPtrArray) unsplit = g_ptr_array_new_with_free_func(g_free);
	struct record record = {};

	if (!read_description(reader, &record, info))
		return false;
	info->host = intern_text(info->host);
	info->command = intern_text(info->command);
	info->source_note = info->cpu_model = info->forbidden_syscalls = info->reached_limits = "";
	read_records(&(struct decoder){.database = database,
				       .options = options,
				       .modules = modules,
				       .frames = frames,
				       .objects = timers,
				       .unsplit = unsplit},
		     reader, &record);
	for (guint i = 0; i < timers->len; i++) {
		const struct db_object *object = timers->pdata[i];

		if (object && !object_is_timer(object->kind))
			timers->pdata[i] = nullptr;
	}
	return true;
}
