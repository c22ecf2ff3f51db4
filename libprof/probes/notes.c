#include "libprof/probes/notes.h"

#include "libprof/support/text.h"
#include "libprof/unwind/paths.h"

DEFINE_INTERN_TABLE(notes, struct note, 4096, 512 * 1024, "notes on the probe file");

void add_probe_note(enum probe_note kind, const char *text, uint64_t count)
{
	struct note *note = intern(&notes, text_hash(text, 0), kind);

	if (!note)
		return;
	note->kind = kind;
	note->count += count;
	if (!note->object)
		note->object = object_at_path(OBJECT_PROBE, PATH_ROOT, text);
}

const struct note *get_next_probe_note(const struct note *previous)
{
	return intern_next(&notes, previous);
}
