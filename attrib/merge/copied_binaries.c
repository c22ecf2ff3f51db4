#include "attrib/merge/copied_binaries.h"

#include <unistd.h>

#include "attrib/binary.h"
#include "attrib/files.h"
#include "attrib/merge/resolve.h"
#include "common/binary_copies.h"
#include "common/settings.h"
#include "common/system_paths.h"
#include "profile/trace_format.h"

static const char *const failure_reasons[COPY_STATE_COUNT] = {
	[COPY_PARTIAL] = "the process that was copying it has not finished",
	[COPY_OVER_LIMIT] = "the copies would exceed " ENV_COPY_LIMIT
			    " (in MiB, by default " G_STRINGIFY(COPY_LIMIT_DEFAULT_MIB) ")",
	[COPY_OVER_FILE_SIZE_LIMIT] = "it is larger than `ulimit -f`",
	[COPY_LOW_DISK_SPACE] = "the disk had too little free space",
	[COPY_FAILED] = "a write failed, or the file changed while it was copied",
};

/* Returns the path of a complete copy, or nullptr. Sets the module's copy_failure for any other. */
static char *find_copy(struct db_module *module, const char *directory, uint64_t key,
		       struct binary_copy *copy)
{
	g_autofree char *copies = g_build_filename(directory, COPIES_DIRECTORY, nullptr);
	g_autoptr(GDir) entries = g_dir_open(copies, 0, nullptr);
	const char *failure = module->copy_failure;

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (!parse_copy_name(name, copy) || copy->key != key)
			continue;
		if (copy->state == COPY_COMPLETE)
			return g_build_filename(copies, name, nullptr);
		failure = failure_reasons[copy->state];
	}
	module->copy_failure = failure;
	return nullptr;
}

/* The result has the original's path and time, which names and the checks of source files use. */
static struct elf_file *open_copy(struct db_module *module, const char *path, const char *directory)
{
	uint64_t key =
		compute_copy_key(module->build_id, path, module->file_size, module->file_time);
	struct binary_copy copy;
	g_autofree char *copy_path = find_copy(module, directory, key, &copy);
	g_autoptr(ElfFile) file = copy_path ? elf_file_open(copy_path) : nullptr;

	if (!file || file->size != copy.size)
		return nullptr;
	g_free(file->path);
	file->path = g_strdup(path);
	file->time = copy.modified_ns;
	file->is_copy = true;
	file->debug_copy_path = find_copy(module, directory, compute_debug_copy_key(key), &copy);
	return module_is_same_build(module, file, false) ? g_steal_pointer(&file) : nullptr;
}

void module_find_copy(struct db_module *module, const char *path, const char *directory)
{
	if (module->copy_directory == directory ||
	    (module->binary && module->copy_directory && binary_has_lines(module->binary)))
		return;
	module->copy_directory = directory;

	struct elf_file *file =
		is_system_binary(path) ? nullptr : open_copy(module, path, directory);
	if (!file)
		return;

	struct binary *binary = binary_open(file);
	if (module->binary && binary_get_detail(module->binary) >= binary_get_detail(binary)) {
		binary_close(binary);
		return;
	}
	module_set_binary(module, binary);
}

bool database_uses_copies(const struct database *database)
{
	for (guint i = 0; i < database->modules.list->len; i++) {
		const struct db_module *module = database->modules.list->pdata[i];

		if (module->binary && binary_file(module->binary)->is_copy)
			return true;
	}
	return false;
}

/* In sorted `processes`, the images of one process are adjacent. */
static bool has_next_image(const GPtrArray *processes, guint index)
{
	if (index + 1 == processes->len)
		return false;

	const struct db_process *process = processes->pdata[index];
	const struct db_process *next = processes->pdata[index + 1];
	return next->info.host == process->info.host && next->info.pid == process->info.pid;
}

/* Whether every rank is present, and the last image of every process has ended. */
static bool has_job_ended(const struct database *database)
{
	g_autoptr(GHashTable) ranks = g_hash_table_new(nullptr, nullptr);
	const GPtrArray *processes = database->processes.list;
	uint32_t expected_rank_count = 0;

	for (guint i = 0; i < processes->len; i++) {
		const struct process_info *info = &((struct db_process *)processes->pdata[i])->info;

		if (info->end == END_RUNNING ||
		    (info->end == END_EXEC && !has_next_image(processes, i)))
			return false;
		if (info->rank >= 0)
			g_hash_table_add(ranks, GINT_TO_POINTER(info->rank));
		expected_rank_count = MAX(expected_rank_count, info->ranks_expected);
	}
	return !database->problems.list->len && g_hash_table_size(ranks) >= expected_rank_count;
}

/* The stored database is readable by this user alone, so it serves no other reader of the copies.
 */
static bool is_owner_only(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	       !(status.st_mode & (S_IRWXG | S_IRWXO));
}

void remove_redundant_copies(const struct database *database, const char *directory)
{
	g_autofree char *copies = g_build_filename(directory, COPIES_DIRECTORY, nullptr);

	if (!is_owner_only(copies) || !has_job_ended(database) || database_uses_copies(database))
		return;

	/* A trace is exported by process, and the database serves only the whole directory. */
	g_autoptr(GPtrArray) traces = files_with_suffix(directory, TRACE_SUFFIX, nullptr);
	g_autoptr(GPtrArray) paths = files_with_suffix(copies, "", nullptr);
	if (!traces || traces->len || !paths)
		return;
	for (guint i = 0; i < paths->len; i++)
		unlink(paths->pdata[i]);
	rmdir(copies);
}
