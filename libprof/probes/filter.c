#include "libprof/probes/filter.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "common/system_paths.h"
#include "libprof/probes/notes.h"
#include "libprof/probes/resolver.h"
#include "libprof/probes/selection.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/output.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

/* A library that a rule names, and which the filter then concerns even if it is the system's. */
struct library_glob {
	struct interned entry;
	const char *glob;
};

DEFINE_INTERN_TABLE(library_globs, struct library_glob, 256, 64 * 1024,
		    "filter rules for libraries");
/* Indexed by the state that they request. Their turn is 0 without a filter. */
static struct selector selectors[PROBE_TIMED + 1];
static uint64_t filter_hash;

static void record_library_glob(const struct probe_file_rule *rule, [[maybe_unused]] void *context)
{
	const char *separator = rule->is_file_rule ? nullptr : strrchr(rule->glob, '@');
	const char *glob = separator ? separator + 1 : rule->library;
	struct library_glob *library = glob && rule->wanted != PROBE_OFF
					       ? intern(&library_globs, text_hash(glob, 0), 0)
					       : nullptr;

	if (library && !library->glob)
		library->glob = permanent_string(glob);
}

void filter_init(const char *text, size_t size)
{
	uint64_t turn = selection_reserve_turn();

	for (enum probe_state state = PROBE_OFF; state <= PROBE_TIMED; state++)
		selectors[state] = (struct selector){.wanted = state, .turn = turn};
	filter_hash = text_hash(settings.probe_file, size);
	probe_file_parse(text, size, record_library_glob, nullptr);
	resolver_init();
}

bool filter_concerns(const struct module *module)
{
	if (selectors->turn <= module->probed_to_turn)
		return false;
	intern_for_each(struct library_glob, library, &library_globs) {
		if (fnmatch(library->glob, text_file_name(module->path), 0) == 0)
			return true;
	}
	return !is_system_binary(module->path);
}

static void build_table_path(const struct module *module, char path[PATH_MAX])
{
	uint64_t hash = text_hash(module->build_id, text_hash(module->path, filter_hash));

	*path = '\0';
	text_append(path, PATH_MAX, output_directory());
	text_append(path, PATH_MAX, "/" FILTER_TABLE_DIRECTORY "/");
	text_append_number(path, PATH_MAX,
			   hash_step(hash_step(hash, module->file_size), module->file_time));
}

/* Returns false if `table->file` is missing or truncated. */
static bool parse_table(struct filter_table *table)
{
	const struct mapped_file *file = &table->file;
	const struct filter_table_header *header = mapped_file_at(file, 0, 1, sizeof(*header));
	const struct filter_decision *decisions =
		header ? mapped_file_at(file, sizeof(*header), header->decision_count,
					sizeof(*decisions))
		       : nullptr;

	if (!decisions || file->bytes[file->size - 1])
		return false;

	size_t offset = sizeof(*header) + header->decision_count * sizeof(*decisions);
	const struct filter_note *notes =
		mapped_file_at(file, offset, header->note_count, sizeof(*notes));
	if (!notes)
		return false;
	offset += header->note_count * sizeof(*notes);
	for (const struct filter_note *note = notes; note < notes + header->note_count; note++) {
		const char *text = mapped_file_at(file, offset + note->text_offset, 1, 1);

		if (text)
			add_probe_note(note->kind, text, note->count);
	}
	table->decisions = decisions;
	table->decision_count = header->decision_count;
	return true;
}

struct filter_table filter_table_open(const struct module *module)
{
	struct filter_table table = {};
	char path[PATH_MAX];

	if (!output_directory())
		return table;
	build_table_path(module, path);
	table.file = mapped_file_open(path);
	if (!table.file.bytes) {
		if (!resolver_can_run()) {
			add_probe_note(PROBE_NOTE_SANDBOXED, module->path, 1);
			return table;
		}
		resolver_run(module, path);
		table.file = mapped_file_open(path);
	}
	if (!parse_table(&table))
		add_probe_note(PROBE_NOTE_UNRESOLVED, module->path, 1);
	return table;
}

void filter_table_close(struct filter_table *table)
{
	mapped_file_close(&table->file);
}

const struct selector *filter_table_find(const struct filter_table *table,
					 const struct module *module,
					 const struct function *function)
{
	const struct filter_decision key = {.address = function->start - module->bias,
					    .has_variants = function->has_variants};
	const struct filter_decision *decision =
		table->decision_count ? bsearch(&key, table->decisions, table->decision_count,
						sizeof(key), compare_filter_decisions)
				      : nullptr;

	return decision && decision->state <= PROBE_TIMED ? &selectors[decision->state] : nullptr;
}
