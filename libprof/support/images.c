#include "libprof/support/images.h"

#include <string.h>
#include <sys/mman.h>

#include "libprof/support/sys.h"
#include "libprof/support/text.h"
#include "libprof/unwind/modules.h"

#define VERSION_IS_HIDDEN 0x8000

struct search {
	image_test *test;
	void *argument;
	struct image *found;
};

struct gnu_hash_header {
	uint32_t bucket_count, first_symbol, filter_words, filter_shift;
	uintptr_t filter[];
};

static struct image describe_image(const struct dl_phdr_info *info)
{
	struct image image = {.path = info->dlpi_name,
			      .bias = info->dlpi_addr,
			      .start = UINTPTR_MAX,
			      .loads = info->dlpi_adds};

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t address = image.bias + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			image.dynamic = (const void *)address;
		if (segment->p_type == PT_GNU_RELRO) {
			image.sealed_start = address & -PAGE_BYTES;
			image.sealed_end = (address + segment->p_memsz) & -PAGE_BYTES;
		}
		if (segment->p_type == PT_LOAD && !image.end) {
			image.first_segment_end = address + segment->p_memsz;
			image.first_segment_protection =
				PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
				(segment->p_flags & PF_X ? PROT_EXEC : 0);
		}
		if (segment->p_type == PT_LOAD) {
			image.start = MIN(image.start, address);
			image.end = MAX(image.end, address + segment->p_memsz);
		}
	}
	return image;
}

struct image image_from_link_map(const struct link_map *library)
{
	const ElfW(Ehdr) *header = (const void *)library->l_addr;

	return describe_image(&(struct dl_phdr_info){
		.dlpi_addr = library->l_addr,
		.dlpi_name = library->l_name,
		.dlpi_phdr = (const void *)(library->l_addr + header->e_phoff),
		.dlpi_phnum = header->e_phnum});
}

static int visit(struct dl_phdr_info *info, [[maybe_unused]] size_t size, void *argument)
{
	const struct search *search = argument;
	struct image image = describe_image(info);

	if (!image.dynamic || !search->test(&image, search->argument))
		return 0;
	if (search->found)
		*search->found = image;
	return 1;
}

bool image_find(image_test *test, void *argument, struct image *found)
{
	return dl_iterate_phdr(visit, &(struct search){test, argument, found});
}

bool image_holds(const struct image *image, const void *address)
{
	return (uintptr_t)address >= image->start && (uintptr_t)address < image->end;
}

static bool holds(const struct image *image, void *address)
{
	return image_holds(image, address);
}

bool image_at(uintptr_t address, struct image *found)
{
	return image_find(holds, (void *)address, found);
}

static uintptr_t value_of(const struct image *image, int64_t tag)
{
	for (const ElfW(Dyn) *entry = image->dynamic; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

static const void *table_of(const struct image *image, int64_t tag)
{
	uintptr_t value = value_of(image, tag);

	/* The loader has added the bias, unless the section is read-only. */
	return (const void *)(value && value < image->bias ? value + image->bias : value);
}

static bool is_or_needs(const struct image *image, void *argument)
{
	const struct image *library = argument;
	const char *strings = table_of(image, DT_STRTAB);

	for (const ElfW(Dyn) *entry = image->dynamic; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_NEEDED && strcmp(text_file_name(strings + entry->d_un.d_val),
							text_file_name(library->path)) == 0)
			return true;
	}
	return image->start == library->start;
}

struct image image_root(struct image image)
{
	struct image loader;

	while (image_find(is_or_needs, &image, &loader) && loader.start != image.start)
		image = loader;
	return image;
}

static ElfW(Sym) * get_symbol(const struct image *image, uint32_t index)
{
	return (ElfW(Sym) *)table_of(image, DT_SYMTAB) + index;
}

static const char *get_symbol_name(const struct image *image, uint32_t index)
{
	return (const char *)table_of(image, DT_STRTAB) + get_symbol(image, index)->st_name;
}

static bool is_default_definition(const struct image *image, uint32_t index)
{
	const ElfW(Versym) *versions = table_of(image, DT_VERSYM);

	return get_symbol(image, index)->st_shndx != SHN_UNDEF &&
	       !(versions && versions[index] & VERSION_IS_HIDDEN);
}

static ElfW(Sym) * get_symbol_if_named(const struct image *image, uint32_t index, const char *name)
{
	return is_default_definition(image, index) &&
			       strcmp(get_symbol_name(image, index), name) == 0
		       ? get_symbol(image, index)
		       : nullptr;
}

static const uint32_t *get_buckets(const struct gnu_hash_header *header)
{
	return (const void *)&header->filter[header->filter_words];
}

/* The index of the next symbol in the same bucket; 0 after the last. */
static uint32_t get_next_in_chain(const struct gnu_hash_header *header, uint32_t index)
{
	return get_buckets(header)[header->bucket_count + index - header->first_symbol] & 1
		       ? 0
		       : index + 1;
}

static ElfW(Sym) * find_by_gnu_hash(const struct image *image, const struct gnu_hash_header *header,
				    const char *name)
{
	ElfW(Sym) *symbol = nullptr;
	uint32_t hash = 5381;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	for (uint32_t i = header->bucket_count ? get_buckets(header)[hash % header->bucket_count]
					       : 0;
	     i && !symbol; i = get_next_in_chain(header, i))
		symbol = get_symbol_if_named(image, i, name);
	return symbol;
}

static ElfW(Sym) * find_symbol(const struct image *image, const char *name)
{
	const struct gnu_hash_header *header = table_of(image, DT_GNU_HASH);
	const uint32_t *old_header = table_of(image, DT_HASH);
	ElfW(Sym) *symbol = nullptr;

	if (header)
		return find_by_gnu_hash(image, header, name);
	for (uint32_t i = 0; old_header && !symbol && i < old_header[1]; i++)
		symbol = get_symbol_if_named(image, i, name);
	return symbol;
}

void *image_function(const struct image *image, const char *name)
{
	const ElfW(Sym) *symbol = find_symbol(image, name);

	return symbol ? (void *)(image->bias + symbol->st_value) : nullptr;
}

bool image_redirect_function(const struct image *image, const char *name, void *target)
{
	ElfW(Sym) *symbol = find_symbol(image, name);
	uintptr_t page = symbol ? (uintptr_t)&symbol->st_value & -PAGE_BYTES : 0;
	int protection = image->first_segment_protection;

	if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    page >= image->first_segment_end ||
	    sys(mprotect, page, PAGE_BYTES, protection | PROT_WRITE) != 0)
		return false;
	__atomic_store_n(&symbol->st_value, (uintptr_t)target - image->bias, __ATOMIC_RELEASE);
	sys(mprotect, page, PAGE_BYTES, protection);
	return true;
}

void image_for_each_export(const struct image *image, export_visitor *visitor, void *argument)
{
	const struct gnu_hash_header *header = table_of(image, DT_GNU_HASH);

	for (uint32_t bucket = 0; header && bucket < header->bucket_count; bucket++) {
		for (uint32_t i = get_buckets(header)[bucket]; i;
		     i = get_next_in_chain(header, i)) {
			if (is_default_definition(image, i))
				visitor(get_symbol_name(image, i),
					(void *)(image->bias + get_symbol(image, i)->st_value),
					argument);
		}
	}
}

static const char *needed_version(const struct image *image, size_t symbol)
{
	const ElfW(Versym) *versions = table_of(image, DT_VERSYM);
	const char *strings = table_of(image, DT_STRTAB);
	const char *file = table_of(image, DT_VERNEED);

	for (size_t files = versions ? value_of(image, DT_VERNEEDNUM) : 0; files; files--) {
		const ElfW(Verneed) *need = (const void *)file;
		const char *at = file + need->vn_aux;

		for (size_t i = 0; i < need->vn_cnt; i++) {
			const ElfW(Vernaux) *version = (const void *)at;

			if (version->vna_other == (versions[symbol] & ~VERSION_IS_HIDDEN))
				return strings + version->vna_name;
			at += version->vna_next;
		}
		file += need->vn_next;
	}
	return nullptr;
}

bool image_find_import(const struct image *image, bool (*wanted)(const char *name),
		       import_test *test, void *argument)
{
	static const int64_t tags[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
	const ElfW(Sym) *symbols = table_of(image, DT_SYMTAB);
	const char *strings = table_of(image, DT_STRTAB);

	for (size_t table = 0; table < ARRAY_SIZE(tags); table++) {
		const ElfW(Rela) *relocations = table_of(image, tags[table][0]);
		size_t count = value_of(image, tags[table][1]) / sizeof(*relocations);

		/* Those without a symbol come first, and may be millions. */
		for (size_t i = tags[table][0] == DT_RELA ? value_of(image, DT_RELACOUNT) : 0;
		     i < count; i++) {
			size_t symbol = ELF64_R_SYM(relocations[i].r_info);
			const char *name = strings + symbols[symbol].st_name;

			if (!relocation_is_of_call_slot(ELF64_R_TYPE(relocations[i].r_info)) ||
			    symbols[symbol].st_shndx != SHN_UNDEF || !wanted(name))
				continue;

			struct import import = {name, needed_version(image, symbol),
						(void **)(image->bias + relocations[i].r_offset)};
			if (test(image, &import, argument))
				return true;
		}
	}
	return false;
}

static bool is_bound(const struct image *image, const struct import *import, void *found)
{
	void *target = *import->slot;

	/* A slot that is still to be bound lazily points into the image itself. */
	if (!target || image_holds(image, target) || address_in_runtime((uintptr_t)target))
		return false;
	*(uintptr_t *)found = (uintptr_t)target;
	return true;
}

uintptr_t image_bound_import(const struct image *image, bool (*wanted)(const char *name))
{
	uintptr_t target = 0;

	image_find_import(image, wanted, is_bound, &target);
	return target;
}
