#include "attrib/merge/redact.h"

static void redact_source(void *entity, [[maybe_unused]] void *unused)
{
	struct db_address *address = entity;

	for (size_t i = 0; i < address->position_count; i++)
		address->positions[i].source = intern_text("");
}

static void redact_arguments(void *entity, [[maybe_unused]] void *unused)
{
	struct process_info *info = &((struct db_process *)entity)->info;

	info->command = intern_printf("%.*s", (int)strcspn(info->command, " "), info->command);
}

/* A digest keeps distinct files distinct, and matches the same file in a merge or a diff. */
static void redact_mapped_path(void *entity, [[maybe_unused]] void *unused)
{
	struct db_object *object = entity;

	if (object->kind != OBJECT_MAPPING || !strchr(object->name, '/'))
		return;

	g_autofree char *digest =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, object->name, -1);
	object->name = intern_printf("[file %.12s]", digest);
}

void redact_database(struct database *database)
{
	g_ptr_array_foreach(database->addresses.list, redact_source, nullptr);
	g_ptr_array_foreach(database->processes.list, redact_arguments, nullptr);
	g_ptr_array_foreach(database->objects.list, redact_mapped_path, nullptr);
}
