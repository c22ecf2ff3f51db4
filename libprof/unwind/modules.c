#include "libprof/unwind/modules.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "libprof/objects/named_ranges.h"
#include "libprof/process/workspace.h"
#include "libprof/support/lock.h"
#include "libprof/support/proc_maps.h"
#include "libprof/support/text.h"
#include "libprof/unwind/module_image.h"

#define MAX_LIVE_MODULES 4096

/* Readers take no lock. During a scan they may miss a module, but never see a wrong one. */
struct module_list {
	_Atomic size_t count;
	struct module *_Atomic modules[MAX_LIVE_MODULES];
};

/* How glibc tells debuggers where a private field of a link map lies. */
struct field_description {
	uint32_t bits, count, offset;
};

_Atomic uint32_t modules_unloads;

DEFINE_INTERN_TABLE(modules, struct module, 1024, 64 * 1024, "libraries loaded in all");
static struct module_list live, live_with_tls;

/* Highest first, as the kernel places them. A scan fills the one that is not in use. */
static struct module_list sorted_lists[2];
static struct module_list *_Atomic by_address = sorted_lists;
static struct lock scan_lock;
static uint64_t scanned_fingerprint;
static uint32_t scan_number;
static const struct field_description *tls_number_field, *tls_offset_field;

void modules_init(void)
{
	tls_number_field = dlsym(RTLD_DEFAULT, "_thread_db_link_map_l_tls_modid");
	tls_offset_field = dlsym(RTLD_DEFAULT, "_thread_db_link_map_l_tls_offset");
}

static void read_string(uintptr_t address, char *text, size_t size)
{
	size_t length = 0;

	/* In pieces that end with a page, since the next one may not exist. */
	while (length < size - 1) {
		size_t piece = MIN(size - 1 - length, LINE_BYTES - (address + length) % LINE_BYTES);

		if (!guarded_copy(text + length, address + length, piece))
			break;
		if (memchr(text + length, '\0', piece))
			return;
		length += piece;
	}
	text[length] = '\0';
}

/* The loader has no name for the program, and keeps relative names as they were given. */
static void identify_file(struct module *module, const char *name, bool is_program)
{
	struct kernel_mapping mapping;
	struct stat status = {};

	module->path = module->loader_name = permanent_string(name);
	if (name[0] != '/' && module->start != getauxval(AT_SYSINFO_EHDR) &&
	    proc_maps_find(module->start, &mapping))
		module->path = permanent_string(mapping.name);
	/* A user may be able to run a program and not to reach it by its path. */
	if (!module->build_id[0] &&
	    (sys(newfstatat, AT_FDCWD, module->path, &status, 0) == 0 ||
	     (is_program && sys(newfstatat, AT_FDCWD, "/proc/thread-self/exe", &status, 0) == 0))) {
		module->file_size = (uint64_t)status.st_size;
		module->file_time = (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
				    (uint64_t)status.st_mtim.tv_nsec;
	}
}

static struct module *read_module(const struct link_map *map, bool is_program)
{
	char build_id[BUILD_ID_TEXT_SIZE], name[PATH_MAX];
	struct module image = {};

	if (!module_image_read(map, is_program, &image, build_id))
		return nullptr;
	read_string((uintptr_t)map->l_name, name, sizeof(name));

	uint64_t identity = text_hash(name, text_hash(build_id, image.end));
	struct module *module = intern_find(&modules, image.start, identity);
	if (module)
		return module;

	module = intern_reserve(&modules, image.start, identity);
	if (!module)
		return nullptr;
	image.entry = module->entry;
	*module = image;
	module->build_id = permanent_string(build_id);
	identify_file(module, name, is_program);
	return intern_publish(&modules, &module->entry);
}

/* A new library may get the very addresses of a closed one, even that of its link map. */
static bool is_still_loaded(const struct module *module, const struct link_map *map)
{
	size_t name_size = strlen(module->loader_name) + 1;
	char name[PATH_MAX];
	uint64_t word;

	return module->bias == map->l_addr && module->build_id_address &&
	       guarded_load(module->build_id_address, &word) && word == module->build_id_word &&
	       guarded_copy(name, (uintptr_t)map->l_name, name_size) &&
	       memcmp(name, module->loader_name, name_size) == 0;
}

/* Reads the headers only of one that is new, or has no build-id to vouch for it. */
static struct module *module_of(const struct link_map *map, bool is_program)
{
	struct module *module = module_at((uintptr_t)map->l_ld);

	return module && is_still_loaded(module, map) ? module : read_module(map, is_program);
}

static void list_put(struct module_list *list, size_t position, struct module *module)
{
	atomic_store_explicit(&list->modules[position], module, memory_order_release);
}

static void read_link_map(void)
{
	size_t count = 0, tls_count = 0, visited = 0;
	struct link_map map;

	for (uintptr_t at = (uintptr_t)_r_debug.r_map;
	     at && visited < MAX_LIVE_MODULES && guarded_copy(&map, at, sizeof(map));
	     at = (uintptr_t)map.l_next) {
		struct module *module = module_of(&map, visited++ == 0);

		if (!module)
			continue;
		module->link_map = at;
		module->listed_in = scan_number;
		list_put(&live, count++, module);
		if (module->tls_size)
			list_put(&live_with_tls, tls_count++, module);
	}
	if (visited == MAX_LIVE_MODULES)
		COUNT_LIMIT_HIT("libraries loaded at once");
	live.count = count;
	live_with_tls.count = tls_count;
}

static void note_unload(struct module *module, uint64_t patience_ns)
{
	module->live = false;
	module->probed_to_turn = 0;
	modules_unloads++;
	named_ranges_forget(module->start, module->end - module->start, patience_ns);
}

static void insert_sorted(struct module_list *list, size_t count, struct module *module)
{
	for (; count && list->modules[count - 1]->start < module->start; count--)
		list_put(list, count, list->modules[count - 1]);
	list_put(list, count, module);
	module->sorted_in = scan_number;
}

static void scan(uint64_t patience_ns)
{
	const struct module_list *old = by_address;
	struct module_list *sorted = &sorted_lists[old == sorted_lists];
	size_t count = 0;

	scan_number++;
	read_link_map();
	for (size_t i = 0; i < old->count; i++) {
		if (old->modules[i]->listed_in == scan_number)
			insert_sorted(sorted, count++, old->modules[i]);
		else
			note_unload(old->modules[i], patience_ns);
	}
	for (size_t i = 0; i < live.count; i++) {
		if (live.modules[i]->sorted_in != scan_number) {
			live.modules[i]->live = true;
			insert_sorted(sorted, count++, live.modules[i]);
		}
	}
	sorted->count = count;
	by_address = sorted;
}

/* The loader appends, so a library that has taken another's place shows at the end. */
static uint64_t link_map_fingerprint(void)
{
	uint64_t fingerprint = 0;
	size_t visited = 0;
	struct link_map map = {};

	for (uintptr_t at = (uintptr_t)_r_debug.r_map;
	     at && visited++ < MAX_LIVE_MODULES && guarded_copy(&map, at, sizeof(map));
	     at = (uintptr_t)map.l_next)
		fingerprint = hash_step(hash_step(fingerprint, at), (uintptr_t)map.l_ld);
	return hash_step(fingerprint, (uintptr_t)module_of(&map, visited == 1));
}

void modules_refresh(uint64_t patience_ns)
{
	if (!lock_try(&scan_lock, patience_ns))
		return;

	uint64_t fingerprint = link_map_fingerprint();
	if (fingerprint != scanned_fingerprint) {
		scan(patience_ns);
		scanned_fingerprint = fingerprint;
	}
	lock_release(&scan_lock);
}

static void refresh_patiently([[maybe_unused]] void *unused)
{
	modules_refresh(PATIENCE_HOOK);
}

void modules_refresh_from_hook(struct thread *thread)
{
	workspace_call(thread, refresh_patiently, nullptr);
}

/* By the nearest start, since a small module may lie in a gap between the loader's segments. */
struct module *module_at(uintptr_t address)
{
	const struct module_list *list = by_address;
	struct module *nearest = nullptr;

	for (size_t low = 0, high = list->count; low < high;) {
		size_t middle = (low + high) / 2;
		struct module *module = list->modules[middle];

		if (address < module->start) {
			low = middle + 1;
		} else {
			nearest = module;
			high = middle;
		}
	}
	return nearest && address < nearest->end && nearest->live ? nearest : nullptr;
}

struct module *module_at_from_hook(struct thread *thread, uintptr_t address)
{
	if (!module_at(address))
		modules_refresh_from_hook(thread);
	return module_at(address);
}

struct module *module_in_list(size_t number)
{
	return number < live.count ? live.modules[number] : nullptr;
}

struct module *module_by_id(uint32_t id)
{
	return intern_get(&modules, id);
}

struct module *module_after(const struct module *previous)
{
	return intern_next(&modules, previous);
}

bool address_in_loader(uintptr_t address)
{
	const ElfW(Ehdr) *header = (const void *)_r_debug.r_ldbase;
	const ElfW(Phdr) *segments = (const void *)(_r_debug.r_ldbase + header->e_phoff);

	for (int i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD &&
		    address - _r_debug.r_ldbase - segments[i].p_vaddr < segments[i].p_memsz)
			return true;
	}
	return false;
}

/* 0 if the calling thread has no block for the module yet. */
static uintptr_t tls_block_of(const struct module *module)
{
	const uintptr_t slot_size = 2 * sizeof(uintptr_t);
	uint64_t offset, number, slots, block;

	if (!guarded_load(module->link_map + tls_offset_field->offset, &offset))
		return 0;
	if ((int64_t)offset > 0)
		return cpu_static_tls_block(offset);
	if (!guarded_load(module->link_map + tls_number_field->offset, &number) ||
	    !guarded_load(cpu_tls_vector() - slot_size, &slots) || number > slots ||
	    !guarded_load(cpu_tls_vector() + number * slot_size, &block))
		return 0;
	return block == UINT64_MAX ? 0 : block;
}

struct module *module_with_tls_at(uintptr_t address, uintptr_t *offset)
{
	if (!tls_number_field || !tls_offset_field)
		return nullptr;
	for (size_t i = 0, count = live_with_tls.count; i < count; i++) {
		struct module *module = live_with_tls.modules[i];
		uintptr_t block = tls_block_of(module);

		if (block && address - block < module->tls_size) {
			*offset = address - block;
			return module;
		}
	}
	return nullptr;
}

void modules_after_fork(void)
{
	lock_release(&scan_lock);
}
