#include "attrib/dwarf/source_files.h"

#include "attrib/dwarf/handles.h"
#include "attrib/dwarf/lines.h"

static void free_line_table(void *table)
{
	line_table_destroy(table);
	g_free(table);
}

GHashTable *source_files_new(void)
{
	return g_hash_table_new_full(nullptr, nullptr, nullptr, free_line_table);
}

/* The file number is an index into the table of the unit that has the attribute. */
static struct die *find_entry_with_file(struct die *die)
{
	for (int hops = 0; die && hops < DIE_MAX_HOPS; hops++, die = die_origin(die)) {
		g_auto(Dwarf_Attribute) attribute = die_attribute(die, DW_AT_decl_file);

		if (attribute)
			return die;
	}
	return nullptr;
}

const char *source_files_find(GHashTable *cache, struct die *die)
{
	struct die *entry = find_entry_with_file(die), *root = die_unit(entry);

	if (!root)
		return intern_text("");

	struct line_table *table = g_hash_table_lookup(cache, root);
	if (!table) {
		table = g_new(struct line_table, 1);
		line_table_read(table, die_skeleton(entry) ?: root, root);
		g_hash_table_insert(cache, root, table);
	}
	return line_table_file(table, die_number(entry, DW_AT_decl_file));
}
