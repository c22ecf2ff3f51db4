#include "analysis/time/probe_warnings.h"

#include "profile/probe_note.h"

#define MAX_NAME_COUNT 3

/* The names go between the two texts. */
static const struct message {
	const char *before, *after;
} messages[PROBE_NOTE_COUNT] = {
	[PROBE_NOTE_SELECTED] =
		{"the probe file ",
		 " selects no function; check its rules, and note that a Score-P filter skips inline functions and the system's code"},
	[PROBE_NOTE_UNREADABLE] =
		{"a process could not read or parse the probe file ",
		 ", and ran without its probes; keep the file unchanged where every node can read it"},
	[PROBE_NOTE_UNRESOLVED] =
		{"the filter was not applied to ",
		 ": memwhere-filter could not start, or failed on damaged or very large debug information; list the functions one a line instead"},
	[PROBE_NOTE_SANDBOXED] =
		{"the filter was not applied to ",
		 ": under a seccomp filter, memwhere starts no process to read debug information; list the functions one a line instead"},
	[PROBE_NOTE_NO_DEBUG_INFO] =
		{"functions in ",
		 " have no debug information, so the filter matched them without source file and return type; build with -g"},
	[PROBE_NOTE_OTHER_SPELLING] =
		{"no name as Score-P spells it matches ",
		 ", so it was matched as by --probe; Score-P's names start with the return type"},
	[PROBE_NOTE_TEMPLATE_TYPES] =
		{"whether Score-P would match ",
		 " depends on how a template declares its types, which debug information omits; check the probes, or use MANGLED"},
};

static const char *format_names(const GPtrArray *names)
{
	g_autoptr(GString) text = g_string_new(nullptr);

	for (guint i = 0; i < MIN(names->len, MAX_NAME_COUNT); i++)
		g_string_append_printf(text, "%s'%s'", i ? ", " : "", (char *)names->pdata[i]);
	if (names->len > MAX_NAME_COUNT)
		g_string_append_printf(text, " and %u more", names->len - MAX_NAME_COUNT);
	return intern_text(text->str);
}

void add_probe_warnings(GPtrArray *warnings, const struct database *database)
{
	GPtrArray *names[PROBE_NOTE_COUNT];

	for (int kind = 0; kind < PROBE_NOTE_COUNT; kind++)
		names[kind] = g_ptr_array_new();
	for (guint i = 0; i < database->cells.list->len; i++) {
		const struct db_cell *cell = database->cells.list->pdata[i];

		if (cell->metric == METRIC_PROBE_MATCHES && cell->object &&
		    cell->detail < PROBE_NOTE_COUNT && messages[cell->detail].before &&
		    (cell->detail == PROBE_NOTE_SELECTED ? !cell->sum : cell->sum))
			g_ptr_array_add(names[cell->detail], (void *)cell->object->name);
	}
	/* If the filter was not applied, its rules are not the cause. */
	if (names[PROBE_NOTE_UNRESOLVED]->len || names[PROBE_NOTE_SANDBOXED]->len)
		g_ptr_array_set_size(names[PROBE_NOTE_SELECTED], 0);
	for (int kind = 0; kind < PROBE_NOTE_COUNT; kind++) {
		if (names[kind]->len)
			g_ptr_array_add(warnings,
					(void *)intern_printf("%s%s%s", messages[kind].before,
							      format_names(names[kind]),
							      messages[kind].after));
		g_ptr_array_unref(names[kind]);
	}
}
