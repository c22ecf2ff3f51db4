#include "attrib/database/decode.h"
#include "attrib/database/deferred.h"
#include "attrib/database/file.h"
#include "attrib/merge/copied_binaries.h"
#include "attrib/merge/resolve.h"
#include "attrib/thread_totals.h"

/* The file's entities, by their numbers. Number 0 is none. */
struct decoder {
	struct database *database;
	GPtrArray *strings, *modules, *addresses, *frames, *objects, *processes, *types;
	GArray *cells; /* of one record */
	const struct load_options *share_options; /* nullptr unless it is a share */
	/* An object's namings are adjacent, and count as one account of it. */
	struct db_object *named;
	size_t naming_count;
	struct naming namings[OBJECT_MAX_NAMINGS];
};

static void read_module(struct decoder *decoder, struct record *record)
{
	record->malformed |= record_take(record) != decoder->modules->len;

	struct db_module module = decode_module(record);
	module.status = record_take_below(record, MODULE_STATUS_COUNT);
	struct db_module *added = database_module(decoder->database, &module);
	if (decoder->share_options && record->next < record->end) {
		const char *path = intern_text(record_take_string(record));
		const char *copy_directory = intern_text(record_take_string(record));

		module_find_binary(added, path, decoder->share_options);
		if (*copy_directory)
			module_find_copy(added, path, copy_directory);
	}
	g_ptr_array_add(decoder->modules, added);
}

/* Inputs merged with and without source, or before and after a binary was found, may differ. */
static size_t richness(const struct position *positions, size_t count)
{
	size_t total = count;

	for (size_t i = 0; i < count; i++)
		total += (positions[i].line != 0) + (*positions[i].source != '\0');
	return total;
}

static void read_address(struct decoder *decoder, struct record *record)
{
	struct db_module *module = take_optional(record, decoder->modules);
	struct db_address *address =
		database_address(decoder->database, module, record_take(record));
	bool is_resolved = record_take_below(record, 2);
	size_t count = record_take_below(record, INLINE_MAX_DEPTH + 1);
	struct position positions[INLINE_MAX_DEPTH];

	for (size_t i = 0; i < count; i++) {
		positions[i].function = take_optional(record, decoder->strings);
		positions[i].file = take_optional(record, decoder->strings);
		positions[i].line = record_take_below(record, UINT32_MAX);
		positions[i].column = 0;
		positions[i].source = take_optional(record, decoder->strings);
	}
	if (richness(positions, count) > richness(address->positions, address->position_count)) {
		g_free(address->positions);
		address->positions = g_memdup2(positions, count * sizeof(*positions));
		address->position_count = count;
	}
	address->is_resolved |= is_resolved;
	g_ptr_array_add(decoder->addresses, address);
}

static void read_frame(struct decoder *decoder, struct record *record)
{
	struct db_frame *parent = take_optional(record, decoder->frames);
	struct db_address *address = take_required(record, decoder->addresses);
	struct db_frame *frame =
		address ? database_frame(decoder->database, parent, address) : nullptr;

	record->malformed |= !frame;
	g_ptr_array_add(decoder->frames, frame);
}

static void read_object(struct decoder *decoder, struct record *record)
{
	struct db_object object = {.kind = record_take_below(record, OBJECT_KIND_COUNT)};

	object.path = take_optional(record, decoder->frames);
	object.module = take_optional(record, decoder->modules);
	decode_object_tail(record, &object);
	g_ptr_array_add(decoder->objects, database_add_object(decoder->database, &object));
}

static void read_type(struct decoder *decoder, struct record *record)
{
	const char *name = take_optional(record, decoder->strings);
	uint64_t size = record_take(record);
	size_t count = record_take_below(record, TYPE_MAX_FIELDS + 1);
	g_autofree struct field *fields = g_new(struct field, count);

	for (size_t i = 0; i < count; i++) {
		fields[i].name = take_optional(record, decoder->strings);
		fields[i].offset = record_take(record);
		fields[i].size = record_take(record);
	}
	record->malformed |= !size;
	g_ptr_array_add(decoder->types,
			record->malformed ? nullptr
					  : (void *)data_type_intern(name, size, fields, count));
}

static struct naming take_naming(struct decoder *decoder, struct record *record)
{
	struct naming naming = {.name = take_optional(record, decoder->strings)};

	naming.member_name = take_optional(record, decoder->strings);
	naming.owner = take_optional(record, decoder->strings);
	naming.declaration = take_optional(record, decoder->strings);
	naming.is_settled = record_take_below(record, 2);
	naming.start = record_take_below(record, UINT32_MAX);
	naming.site = record_take_below(record, UINT32_MAX);
	naming.end = record_take_below(record, UINT32_MAX);
	naming.type = take_optional(record, decoder->types);
	naming.origin = record_take_signed(record);
	naming.shape = record_take_below(record, SHAPE_COUNT);
	return naming;
}

static void finish_namings(struct decoder *decoder)
{
	if (decoder->named)
		database_name_object(decoder->named, decoder->namings, decoder->naming_count);
	decoder->naming_count = 0;
}

static void read_object_naming(struct decoder *decoder, struct record *record)
{
	struct db_object *object = take_required(record, decoder->objects);
	struct naming naming = take_naming(decoder, record);

	if (object != decoder->named)
		finish_namings(decoder);
	decoder->named = object;
	if (decoder->naming_count < OBJECT_MAX_NAMINGS)
		decoder->namings[decoder->naming_count++] = naming;
}

static void read_pointer_naming(struct decoder *decoder, struct record *record)
{
	struct db_frame *frame = take_required(record, decoder->frames);
	struct naming naming = take_naming(decoder, record);

	if (!record->malformed)
		database_name_pointer(frame, &naming);
}

static void read_offsets(struct decoder *decoder, struct record *record)
{
	struct db_frame at = {.address = take_required(record, decoder->addresses)};
	struct db_cell cell = {.frame = &at, .object = take_required(record, decoder->objects)};

	for (uint32_t left = record_take_below(record, OFFSETS_KEPT + 1); left; left--) {
		uint64_t offset = record_take(record), weight = record_take(record);

		if (!record->malformed)
			database_add_offset(decoder->database, &cell, offset, weight);
	}
}

static void read_spread(struct decoder *decoder, struct record *record)
{
	struct db_object *object = take_required(record, decoder->objects);
	struct db_spread spread = {.members = record_take(record)};

	spread.deviation = record_take(record);
	spread.least = record_take(record);
	spread.least_at = record_take_below(record, UINT32_MAX);
	spread.most = record_take(record);
	spread.most_at = record_take_below(record, UINT32_MAX);
	spread.group_count = record_take_below(record, SPREAD_GROUPS + 1);
	for (size_t i = 0; i < spread.group_count; i++) {
		spread.groups[i].first = record_take_below(record, UINT32_MAX);
		spread.groups[i].mean = record_take(record);
	}
	if (object && object_is_timer(object->kind))
		spread.seconds = (double)record_take(record) / NS_PER_SECOND;
	if (record->malformed)
		return;

	struct db_spread **kept =
		record->kind == RECORD_SPREAD ? &object->spread : &object->thread_spread;
	if (!*kept)
		*kept = g_memdup2(&spread, sizeof(spread));
}

static void read_thread_time(struct decoder *decoder, struct record *record)
{
	struct db_object *object = take_required(record, decoder->objects);
	struct db_thread_time time = {.thread = record_take_below(record, UINT32_MAX)};

	time.ns = record_take_signed(record);
	time.wait_ns = record_take_signed(record);
	if (record->malformed)
		return;
	if (!object->thread_times)
		object->thread_times = g_array_new(false, false, sizeof(time));
	g_array_append_val(object->thread_times, time);
}

static void read_cell(struct decoder *decoder, struct record *record)
{
	struct db_cell cell = {.frame = take_optional(record, decoder->frames)};

	cell.object = take_optional(record, decoder->objects);
	if (decode_amounts(record, &cell))
		database_add_cell(decoder->database, &cell);
}

static void read_thread_cells(struct decoder *decoder, struct record *record)
{
	struct db_process *process = take_required(record, decoder->processes);
	uint32_t thread = record_take_below(record, UINT32_MAX);

	decode_cells(record, decoder->objects, thread, g_array_set_size(decoder->cells, 0));
	if (!record->malformed)
		process_append_totals(process, decoder->cells);
}

static void read_record(struct decoder *decoder, struct record *record)
{
	switch (record->kind) {
	case RECORD_PROBLEM:
		database_add_problem(decoder->database, record_take_string(record));
		break;
	case RECORD_STRING:
		g_ptr_array_add(decoder->strings, (void *)intern_text(record_take_string(record)));
		break;
	case RECORD_MODULE:
		read_module(decoder, record);
		break;
	case RECORD_ADDRESS:
		read_address(decoder, record);
		break;
	case RECORD_FRAME:
		read_frame(decoder, record);
		break;
	case RECORD_OBJECT:
		read_object(decoder, record);
		break;
	case RECORD_TYPE:
		read_type(decoder, record);
		break;
	case RECORD_OBJECT_NAMING:
		read_object_naming(decoder, record);
		break;
	case RECORD_POINTER_NAMING:
		read_pointer_naming(decoder, record);
		break;
	case RECORD_OFFSETS:
		read_offsets(decoder, record);
		break;
	case RECORD_SPREAD:
	case RECORD_THREAD_SPREAD:
		read_spread(decoder, record);
		break;
	case RECORD_THREAD_TIME:
		read_thread_time(decoder, record);
		break;
	case RECORD_CELL:
		read_cell(decoder, record);
		break;
	case RECORD_THREAD_CELLS:
		read_thread_cells(decoder, record);
		break;
	default:
		break;
	}
}

static GPtrArray *numbered_from_one(const void *none)
{
	GPtrArray *entities = g_ptr_array_new();

	g_ptr_array_add(entities, (void *)none);
	return entities;
}

bool database_is_whole(const struct reader *reader, const char *path, GError **error)
{
	if (reader_damage(reader))
		return fail(error, "%s is damaged (%s); merge its measurement again", path,
			    reader_damage(reader));
	return true;
}

bool database_read(struct database *database, struct reader *reader, const char *path,
		   const struct load_options *options, bool is_share, GError **error)
{
	g_autoptr(GPtrArray) strings = numbered_from_one(intern_text(""));
	g_autoptr(GPtrArray) modules = numbered_from_one(nullptr);
	g_autoptr(GPtrArray) addresses = numbered_from_one(nullptr);
	g_autoptr(GPtrArray) frames = numbered_from_one(nullptr);
	g_autoptr(GPtrArray) objects = numbered_from_one(nullptr);
	g_autoptr(GPtrArray) processes = numbered_from_one(nullptr);
	g_autoptr(GPtrArray) types = numbered_from_one(nullptr);
	g_autoptr(GArray) cells = g_array_new(false, false, sizeof(struct db_cell));
	struct decoder decoder = {database,  strings,
				  modules,   addresses,
				  frames,    objects,
				  processes, types,
				  cells,     .share_options = is_share ? options : nullptr};
	struct record record = {};
	size_t repeated = 0;
	bool has_record, defers = !options->with_threads && !is_share;

	if (defers)
		reader_keep_to(reader, SECTION_MAIN);
	while ((has_record = reader_next(reader, &record)) && record.kind == RECORD_PROCESS) {
		struct process_info info;

		process_info_read(&info, &record);
		if (database_has_process(database, &info))
			repeated++;
		else
			g_ptr_array_add(processes, database_add_process(database, &info));
	}
	if (repeated && (processes->len > 1 || is_share))
		return fail(
			error,
			"%s shares only some of its processes with another database, so they cannot be counted once; merge their measurements instead",
			path);
	for (; has_record && !repeated; has_record = reader_next(reader, &record))
		read_record(&decoder, &record);
	finish_namings(&decoder);

	if (defers && !database->deferred) {
		database->lacks_thread_totals = true;
		database->deferred = deferred_new(reader, path, processes, objects);
	}
	return database_is_whole(reader, path, error);
}
