#include "attrib/merge/kept_names.h"

#include <fcntl.h>
#include <unistd.h>

#include "attrib/binary.h"
#include "attrib/database/file.h"
#include "attrib/files.h"
#include "attrib/output_file.h"
#include "common/measurement.h"
#include "common/system_paths.h"

#define PREFIX ".names-"
#define SUFFIX ".mwdb"

/* The start of a file has the checksum of its process record, which changes with each snapshot. */
static uint64_t stamp_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	uint64_t start[4] = {}, stamp = g_str_hash(base_name(path));

	if (fd < 0)
		return stamp;
	if (read(fd, start, sizeof(start)) > 0)
		stamp = hash_step(stamp, (uint64_t)lseek(fd, 0, SEEK_END));
	close(fd);
	for (size_t i = 0; i < ARRAY_SIZE(start); i++)
		stamp = hash_step(stamp, start[i]);
	return stamp;
}

char *kept_names_path(const char *directory)
{
	g_autoptr(GPtrArray) paths = files_with_suffix(directory, PROFILE_SUFFIX, nullptr);
	uint64_t stamp = 0;

	for (guint i = 0; paths && i < paths->len; i++)
		stamp += stamp_of(paths->pdata[i]);
	return g_strdup_printf("%s/" PREFIX "%016" G_GINT64_MODIFIER "x" SUFFIX, directory, stamp);
}

static bool is_worth_keeping(const struct database *database)
{
	bool has_users_binary = false;

	for (guint i = 0; i < database->modules.list->len; i++) {
		const struct db_module *module = database->modules.list->pdata[i];

		if (module->status == MODULE_REBUILT && !module->is_system)
			return false;
		has_users_binary |= module->binary && !module->is_system;
	}
	return has_users_binary;
}

static void remove_others(const char *kept)
{
	g_autofree char *directory = g_path_get_dirname(kept);
	g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(directory, name, nullptr);

		if (g_pattern_match_simple(PREFIX "????????????????" SUFFIX, name) &&
		    strcmp(name, base_name(kept)) != 0)
			unlink(path);
	}
}

bool kept_names_write(const struct database *database, const char *path)
{
	g_autoptr(GBytes) bytes =
		is_worth_keeping(database) ? database_encode(database, false, nullptr) : nullptr;

	if (!bytes ||
	    !output_file_write(path, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes)))
		return false;
	remove_others(path);
	return true;
}

bool has_binary_stripped_since_run(const struct database *database, char *const *inputs)
{
	uint64_t latest_ns = 0;

	for (guint i = 0; i < database->modules.list->len; i++) {
		const struct db_module *module = database->modules.list->pdata[i];

		if (module->binary && !binary_has_lines(module->binary) &&
		    !is_system_binary(module->path))
			latest_ns = MAX(latest_ns, binary_file(module->binary)->time);
	}
	for (; latest_ns && *inputs; inputs++) {
		g_autofree char *marker = g_build_filename(*inputs, MEASUREMENT_MARKER, nullptr);
		struct stat status;

		if (stat(marker, &status) == 0 && modified_ns(&status) < latest_ns)
			return true;
	}
	return false;
}

unsigned binaries_lost(const struct database *database)
{
	unsigned count = 0;

	for (guint i = 0; i < database->modules.list->len; i++) {
		const struct db_module *module = database->modules.list->pdata[i];

		count += module->status == MODULE_REBUILT ||
			 (module->status == MODULE_MISSING && g_path_is_absolute(module->path));
	}
	return count;
}
