#include "libprof/copies/module_copies.h"

#include <string.h>
#include <sys/auxv.h>

#include "common/system_paths.h"
#include "libprof/copies/copy_store.h"
#include "libprof/copies/debug_sections.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/support/lock.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/text.h"
#include "libprof/unwind/modules.h"

/* Modules that are claimed together. Ranks of the same program compute the same key. */
struct batch {
	uint64_t key;
	const struct module *first, *last; /* in the order of module_after() */
	bool is_referenced; /* by a snapshot */
};

static char copies_directory[PATH_MAX]; /* empty if copying is disabled */
static struct lock copy_lock;
static const struct module *_Atomic last_loaded_module;

static bool is_user_module(const struct module *module)
{
	return module->path[0] == '/' && !is_system_binary(module->path);
}

static uint64_t compute_module_key(const struct module *module)
{
	return compute_copy_key(module->build_id, module->path, module->file_size,
				module->file_time);
}

/* /proc/self/exe survives an unlink, but is the loader if that was started as the program. */
static int open_module_file(const struct module *module)
{
	int fd = !module->loader_name[0] && getauxval(AT_BASE)
			 ? sys_open("/proc/self/exe", O_RDONLY)
			 : -1;

	return fd >= 0 ? fd : sys_open(module->path, O_RDONLY | O_NONBLOCK);
}

/* Returns a negative value if the file is neither beside the module nor in .debug/. */
static int open_debug_file(const struct module *module, const char *name)
{
	static const char *const subdirectories[] = {"", ".debug/"};
	static char path[PATH_MAX];
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(subdirectories) && *name && fd < 0; i++) {
		path[0] = '\0';
		text_append(path, sizeof(path), module->path);
		path[text_file_name(path) - path] = '\0';
		text_append(path, sizeof(path), subdirectories[i]);
		text_append(path, sizeof(path), name);
		fd = sys_open(path, O_RDONLY | O_NONBLOCK);
	}
	return fd;
}

static void copy_module(int directory_fd, const struct module *module, bool is_referenced)
{
	uint64_t key = compute_module_key(module);
	struct debug_sections sections;
	int fd = open_module_file(module);

	if (fd < 0)
		return;
	read_debug_sections(fd, &sections);

	int debug_fd = sections.has_dwarf ? -1 : open_debug_file(module, sections.debug_link);
	if (sections.has_dwarf || debug_fd >= 0 ||
	    (is_referenced && !is_python_package(module->path)))
		copy_store_add_file(directory_fd, key, fd, settings.copy_limit_bytes);
	sys(close, fd);
	if (debug_fd >= 0) {
		copy_store_add_file(directory_fd, compute_debug_copy_key(key), debug_fd,
				    settings.copy_limit_bytes);
		sys(close, debug_fd);
	}
}

static void copy_batch(void *argument)
{
	const struct batch *batch = argument;
	int directory_fd =
		copy_store_claim_batch(copies_directory, batch->key + batch->is_referenced);

	if (directory_fd < 0)
		return;
	for (const struct module *module = batch->first; module;
	     module = module == batch->last ? nullptr : module_after(module)) {
		if (is_user_module(module))
			copy_module(directory_fd, module, batch->is_referenced);
	}
	sys(close, directory_fd);
}

static void copy_new_modules(uint64_t timeout_ns)
{
	if (!copies_directory[0] || !module_after(last_loaded_module) ||
	    !lock_try(&copy_lock, timeout_ns))
		return;

	struct batch batch = {.first = module_after(last_loaded_module)};
	for (const struct module *module = batch.first; module; module = module_after(module)) {
		last_loaded_module = batch.last = module;
		batch.key += is_user_module(module) ? compute_module_key(module) : 0;
	}
	if (batch.key)
		with_private_descriptors(copy_batch, &batch);
	lock_release(&copy_lock);
}

void module_copies_add_loaded(void)
{
	copy_new_modules(PATIENCE_NONE);
}

/* One batch per module: ranks sample different subsets, and each subset would need a claim. */
void module_copies_add_referenced(uint64_t timeout_ns)
{
	if (!copies_directory[0] || !lock_try(&copy_lock, timeout_ns))
		return;
	for (struct module *module = module_after(nullptr); module; module = module_after(module)) {
		if (!module->written_in || module->is_copy_checked)
			continue;
		module->is_copy_checked = true;
		if (is_user_module(module))
			with_private_descriptors(
				copy_batch,
				&(struct batch){compute_module_key(module), module, module, true});
	}
	lock_release(&copy_lock);
}

static void rescan_and_copy([[maybe_unused]] void *unused)
{
	modules_refresh(PATIENCE_HOOK);
	copy_new_modules(PATIENCE_HOOK);
}

void module_copies_rescan(struct thread *thread)
{
	if (copies_directory[0])
		workspace_call(thread, rescan_and_copy, nullptr);
}

void module_copies_init(const char *output_directory)
{
	if (!output_directory || !settings.copy_limit_bytes)
		return;
	text_append(copies_directory, sizeof(copies_directory), output_directory);
	text_append(copies_directory, sizeof(copies_directory), "/" COPIES_DIRECTORY);
	if (this_thread)
		module_copies_rescan(this_thread);
}

/* The child may outlive the report that removes the copies, so its first snapshot checks again. */
void module_copies_after_fork(void)
{
	for (struct module *module = module_after(nullptr); module; module = module_after(module))
		module->is_copy_checked = false;
	lock_release(&copy_lock);
}
