#include "attrib/merge/resolve.h"

#include <time.h>

#include "attrib/binary.h"
#include "attrib/merge/earlier_names.h"
#include "attrib/merge/redact.h"
#include "attrib/naming/naming.h"
#include "attrib/naming/program.h"
#include "attrib/system_code.h"

#define MAX_SEARCH_DEPTH 6

bool module_is_same_build(const struct db_module *module, const struct elf_file *file,
			  bool has_moved)
{
	if (*module->build_id || *file->build_id)
		return module->build_id == file->build_id;
	/* A copy keeps its time only if asked to, and nothing else would tell a rebuild. */
	return module->file_size == file->size &&
	       (has_moved ? module->file_time / NS_PER_SECOND == file->time / NS_PER_SECOND
			  : module->file_time == file->time);
}

void module_set_binary(struct db_module *module, struct binary *binary)
{
	g_clear_pointer(&module->program, program_free);
	g_clear_pointer(&module->binary, binary_close);
	module->binary = binary;
	module->status = MIN(module->status,
			     binary_has_lines(binary) ? MODULE_WITH_LINES : MODULE_WITH_SYMBOLS);
}

static bool try_file(struct db_module *module, const char *path, bool has_moved)
{
	g_autoptr(ElfFile) file = elf_file_open(path);

	if (!file || !module_is_same_build(module, file, has_moved)) {
		module->status =
			MIN(module->status, file && !has_moved ? MODULE_REBUILT : MODULE_MISSING);
		return false;
	}
	module_set_binary(module, binary_open(g_steal_pointer(&file)));
	return true;
}

/* In the directory itself a file may have any name; further down it must have kept its own. */
static bool try_directory(struct db_module *module, const char *directory, const char *name,
			  int depth)
{
	g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
	bool found = false;

	for (const char *entry; entries && !found && (entry = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(directory, entry, nullptr);

		if (strcmp(entry, name) == 0 || depth == 0)
			found = try_file(module, path, true);
		if (!found && depth < MAX_SEARCH_DEPTH &&
		    !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			found = try_directory(module, path, name, depth + 1);
	}
	return found;
}

void module_find_binary(struct db_module *module, const char *path,
			const struct load_options *options)
{
	if (module->binary || module->last_searched == path)
		return;
	module->last_searched = path;
	if (earlier_give_binary(options->earlier, module) || try_file(module, path, false) ||
	    !g_path_is_absolute(path))
		return;
	for (char *const *place = options->binary_paths; place && *place; place++) {
		g_autofree char *under_root = g_build_filename(*place, path, nullptr);

		if (try_file(module, under_root, true) || try_file(module, *place, true) ||
		    try_directory(module, *place, base_name(path), 0))
			return;
	}
}

/* Counts addresses and objects, from 0, for the progress callback. */
struct meter {
	void (*progress)(size_t done, size_t total);
	size_t done, total;
	GMutex lock;
};

static void advance(struct meter *meter, size_t steps)
{
	if (!meter->progress)
		return;
	g_mutex_lock(&meter->lock);
	meter->done += steps;
	meter->progress(meter->done, meter->total);
	g_mutex_unlock(&meter->lock);
}

static void resolve_module(void *addresses, void *meter)
{
	const GPtrArray *list = addresses;
	const struct db_module *module = ((struct db_address *)list->pdata[0])->module;
	/* Nobody tunes the C library's lines, and its packed debug information is slow to open. */
	bool want_lines = !is_system_runtime(module->path);
	struct position positions[INLINE_MAX_DEPTH];

	for (guint i = 0; i < list->len; i++) {
		struct db_address *address = list->pdata[i];

		g_free(address->positions);
		address->position_count =
			binary_code_at(module->binary, address->offset, want_lines, positions);
		address->positions =
			g_memdup2(positions, address->position_count * sizeof(*positions));
		advance(meter, 1);
	}
}

static void resolve_addresses(const GPtrArray *addresses, unsigned jobs, struct meter *meter)
{
	g_autoptr(GHashTable) by_module =
		g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref);
	GThreadPool *pool = g_thread_pool_new(resolve_module, meter, (int)jobs, false, nullptr);
	GHashTableIter iterator;
	void *list;

	for (guint i = 0; i < addresses->len; i++) {
		struct db_address *address = addresses->pdata[i];

		if (!g_hash_table_contains(by_module, address->module))
			g_hash_table_insert(by_module, address->module, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(by_module, address->module), address);
	}
	for (g_hash_table_iter_init(&iterator, by_module);
	     g_hash_table_iter_next(&iterator, nullptr, &list);)
		g_thread_pool_push(pool, list, nullptr);
	g_thread_pool_free(pool, false, true);
}

static void update_source(struct db_address *address, struct source_cache *sources,
			  const struct load_options *options)
{
	/* A database keeps the source that it was merged with, unless it is pointed to some. */
	bool may_read = !address->is_resolved || options->source_maps;
	const struct elf_file *binary = address->module && address->module->binary
						? binary_file(address->module->binary)
						: nullptr;

	for (size_t i = 0; i < address->position_count; i++) {
		struct position *position = &address->positions[i];

		if (may_read && !*position->source && position->line &&
		    !is_system_source(position->file))
			position->source =
				source_cache_line(sources, position->file, position->line, binary);
	}
	address->is_resolved |= address->position_count > 0;
}

static bool is_allocated(const struct db_object *object)
{
	return object && object->path && !*object->name &&
	       (object->kind == OBJECT_HEAP || object->kind == OBJECT_MAPPING);
}

static bool has_binary_of_users(const struct db_frame *frame)
{
	for (; frame; frame = frame->parent) {
		const struct db_module *module = frame->address->module;

		if (module && module->binary && !module->is_system)
			return true;
	}
	return false;
}

/* The instructions that touch a block are asked only where its allocation leaves something open. */
static void name_objects(struct database *database, struct database *earlier,
			 struct source_cache *sources, struct meter *meter)
{
	g_autoptr(GHashTable) asked = g_hash_table_new(nullptr, nullptr);

	for (guint i = 0; i < database->objects.list->len; i++) {
		struct db_object *object = database->objects.list->pdata[i];

		if (is_allocated(object) && has_binary_of_users(object->path) &&
		    !earlier_give_namings(earlier, object))
			name_allocation(object, sources);
		advance(meter, 1);
	}
	for (guint i = 0; i < database->cells.list->len; i++) {
		const struct db_cell *cell = database->cells.list->pdata[i];
		const struct db_object *object = cell->object;

		if (cell->metric != METRIC_TIME || !cell->frame || !object || !object->path ||
		    object->kind == OBJECT_STACK || !has_binary_of_users(cell->frame))
			continue;
		if ((!object->naming_count || !*object->namings->name || !object->namings->type ||
		     object->namings->type->size == 1) &&
		    g_hash_table_add(asked, cell->frame) &&
		    !earlier_give_pointer(earlier, cell->frame))
			name_pointer(cell->frame, sources);
	}
}

void database_resolve(struct database *database, const struct load_options *options)
{
	g_autoptr(SourceCache) sources = source_cache_new(options->source_maps);
	g_autoptr(GPtrArray) wanted = g_ptr_array_new();
	const GPtrArray *addresses = database->addresses.list;
	clock_t start = clock();

	for (guint i = 0; i < addresses->len; i++) {
		struct db_address *address = addresses->pdata[i];

		if (address->is_resolved || !address->module ||
		    earlier_give_positions(options->earlier, address))
			continue;
		if (options->binary_paths && !address->module->last_searched)
			module_find_binary(address->module, address->module->path, options);
		if (address->module->binary)
			g_ptr_array_add(wanted, address);
	}

	/* The last step is the naming by instructions. */
	struct meter meter = {.progress = options->progress,
			      .total = wanted->len + database->objects.list->len + 1};
	g_mutex_init(&meter.lock);
	advance(&meter, 0);
	resolve_addresses(wanted, load_jobs(options), &meter);
	for (guint i = 0; i < addresses->len; i++)
		update_source(addresses->pdata[i], sources, options);
	name_objects(database, options->earlier, sources, &meter);
	if (options->without_source)
		redact_database(database);
	advance(&meter, 1);
	g_mutex_clear(&meter.lock);
	database->naming_seconds += (double)(clock() - start) / CLOCKS_PER_SEC;
}
