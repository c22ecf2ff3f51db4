#include "libprof/probes/catalog.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/probe_file.h"
#include "libprof/arch/dwarf_codes.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"
#include "libprof/unwind/eh_frame.h"

#define DEBUG_DIRECTORY "/usr/lib/debug/.build-id/"
#define ENTRY_HOOK "__cyg_profile_func_enter"

struct symbols {
	const ElfW(Sym) * entries;
	const char *names;
	size_t count, names_size;
};

static const ElfW(Ehdr) * header_of(const struct mapped_file *file)
{
	return mapped_file_at(file, 0, 1, sizeof(ElfW(Ehdr)));
}

/* nullptr after the last. */
static const ElfW(Shdr) * section_at(const struct mapped_file *file, size_t number)
{
	const ElfW(Ehdr) *header = header_of(file);
	const ElfW(Shdr) *sections =
		header ? mapped_file_at(file, header->e_shoff, header->e_shnum, sizeof(*sections))
		       : nullptr;

	return sections && number < header->e_shnum ? &sections[number] : nullptr;
}

static struct symbols symbols_of(const struct mapped_file *file, uint32_t type)
{
	const ElfW(Shdr) * table;

	for (size_t i = 0; (table = section_at(file, i)); i++) {
		const ElfW(Shdr) *names =
			table->sh_type == type ? section_at(file, table->sh_link) : nullptr;

		if (!names)
			continue;

		struct symbols symbols = {.count = table->sh_size / sizeof(ElfW(Sym)),
					  .names_size = names->sh_size};
		symbols.entries =
			mapped_file_at(file, table->sh_offset, symbols.count, sizeof(ElfW(Sym)));
		symbols.names = mapped_file_at(file, names->sh_offset, names->sh_size, 1);
		if (symbols.entries && symbols.names && names->sh_size &&
		    !symbols.names[names->sh_size - 1])
			return symbols;
	}
	return (struct symbols){};
}

static const char *name_of(const struct symbols *symbols, size_t number)
{
	return number < symbols->count && symbols->entries[number].st_name < symbols->names_size
		       ? symbols->names + symbols->entries[number].st_name
		       : "";
}

static struct mapped_file open_debug_file(const struct module *module)
{
	char path[PATH_MAX] = DEBUG_DIRECTORY;

	if (!*module->build_id)
		return (struct mapped_file){};
	text_append(path, strlen(DEBUG_DIRECTORY) + sizeof("ab"), module->build_id);
	text_append(path, sizeof(path), "/");
	text_append(path, sizeof(path), module->build_id + 2);
	text_append(path, sizeof(path), ".debug");
	return mapped_file_open(path);
}

static struct symbols fullest_symbols(struct catalog *catalog)
{
	struct symbols symbols = symbols_of(&catalog->file, SHT_SYMTAB);

	if (!symbols.count && !is_core_library(catalog->module->path)) {
		catalog->debug_file = open_debug_file(catalog->module);
		symbols = symbols_of(&catalog->debug_file, SHT_SYMTAB);
	}
	return symbols.count ? symbols : symbols_of(&catalog->file, SHT_DYNSYM);
}

static uintptr_t find_entry_hook_slot(const struct catalog *catalog)
{
	struct symbols imports = symbols_of(&catalog->file, SHT_DYNSYM);
	const ElfW(Shdr) * section;
	size_t hook = 0;

	while (hook < imports.count && (imports.entries[hook].st_shndx != SHN_UNDEF ||
					strcmp(name_of(&imports, hook), ENTRY_HOOK) != 0))
		hook++;
	for (size_t i = 0; hook < imports.count && (section = section_at(&catalog->file, i)); i++) {
		size_t count = section->sh_type == SHT_RELA && section->sh_flags & SHF_ALLOC
				       ? section->sh_size / sizeof(ElfW(Rela))
				       : 0;
		const ElfW(Rela) *relocations = mapped_file_at(&catalog->file, section->sh_offset,
							       count, sizeof(*relocations));

		for (size_t j = 0; relocations && j < count; j++) {
			if (ELF64_R_SYM(relocations[j].r_info) == hook)
				return catalog->module->bias + relocations[j].r_offset;
		}
	}
	return 0;
}

/* Of several names, the one that is exported and plainest comes first. */
static int function_order(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->is_exported != b->is_exported)
		return a->is_exported ? -1 : 1;
	if (strspn(a->symbol, "_") != strspn(b->symbol, "_"))
		return strspn(a->symbol, "_") < strspn(b->symbol, "_") ? -1 : 1;
	return (int)strcspn(a->symbol, "@") - (int)strcspn(b->symbol, "@");
}

static bool shows_foreign_stacks(const char *symbol)
{
	return strcmp(symbol, "crosscall2") == 0 || strcmp(symbol, "runtime.main") == 0 ||
	       strcmp(symbol, "caml_start_program") == 0 || strcmp(symbol, "__morestack") == 0;
}

static void list_functions(struct catalog *catalog, const struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++) {
		const ElfW(Sym) *symbol = &symbols->entries[i];
		unsigned type = ELF64_ST_TYPE(symbol->st_info);

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol->st_shndx == SHN_UNDEF)
			continue;
		catalog->has_foreign_stacks |= shows_foreign_stacks(name_of(symbols, i));
		catalog->functions[catalog->count++] = (struct function){
			.start = catalog->module->bias + symbol->st_value,
			.size = symbol->st_size,
			.symbol = name_of(symbols, i),
			.has_variants = type == STT_GNU_IFUNC,
			.is_exported = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL,
			.is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK,
		};
	}
}

void catalog_sort(struct catalog *catalog)
{
	qsort(catalog->functions, catalog->count, sizeof(*catalog->functions), function_order);
}

static const ElfW(Phdr) * segments_of(const struct mapped_file *file)
{
	const ElfW(Ehdr) *header = header_of(file);

	return header ? mapped_file_at(file, header->e_phoff, header->e_phnum, sizeof(ElfW(Phdr)))
		      : nullptr;
}

/* The headers, and the notes with the build-id, are mapped at its start and never relocated. */
static bool is_as_loaded(const struct catalog *catalog)
{
	const ElfW(Ehdr) *header = header_of(&catalog->file);
	const ElfW(Phdr) *segments = segments_of(&catalog->file);

	if (!segments || header->e_phoff + header->e_phnum * sizeof(*segments) > PAGE_BYTES ||
	    memcmp(header, (const void *)catalog->module->start,
		   header->e_phoff + header->e_phnum * sizeof(*segments)) != 0)
		return false;
	for (const ElfW(Phdr) *note = segments; note < segments + header->e_phnum; note++) {
		const void *bytes =
			mapped_file_at(&catalog->file, note->p_offset, note->p_filesz, 1);

		if (note->p_type == PT_NOTE && note->p_memsz && bytes &&
		    memcmp(bytes, (const void *)(catalog->module->bias + note->p_vaddr),
			   note->p_filesz) != 0)
			return false;
	}
	return true;
}

bool catalog_open(struct catalog *catalog, struct module *module)
{
	*catalog = (struct catalog){.module = module, .file = mapped_file_open(module->path)};

	struct symbols symbols =
		is_as_loaded(catalog) ? fullest_symbols(catalog) : (struct symbols){};
	catalog->capacity = symbols.count;
	catalog->functions =
		symbols.count ? pages_alloc(symbols.count * sizeof(struct function)) : nullptr;
	if (!catalog->functions) {
		catalog_close(catalog);
		return false;
	}
	list_functions(catalog, &symbols);
	catalog->entry_hook_slot = find_entry_hook_slot(catalog);
	return true;
}

void catalog_close(struct catalog *catalog)
{
	if (catalog->functions)
		pages_free(catalog->functions, catalog->capacity * sizeof(struct function));
	mapped_file_close(&catalog->file);
	mapped_file_close(&catalog->debug_file);
}

bool catalog_code(const struct catalog *catalog, size_t number, struct code *code)
{
	const ElfW(Phdr) *segments = segments_of(&catalog->file);

	for (const ElfW(Phdr) *segment = segments;
	     segment < segments + header_of(&catalog->file)->e_phnum; segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || number--)
			continue;
		code->start = catalog->module->bias + segment->p_vaddr;
		code->end = code->start + segment->p_filesz;
		code->bytes =
			mapped_file_at(&catalog->file, segment->p_offset, segment->p_filesz, 1);
		code->protection =
			PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0);
		return code->bytes && segment->p_flags & PF_R;
	}
	return false;
}

const void *catalog_bytes(const struct catalog *catalog, uintptr_t address, size_t size)
{
	const ElfW(Phdr) *segments = segments_of(&catalog->file);

	for (const ElfW(Phdr) *segment = segments;
	     segment < segments + header_of(&catalog->file)->e_phnum; segment++) {
		uintptr_t offset = address - catalog->module->bias - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && offset < segment->p_filesz)
			return mapped_file_at(&catalog->file, segment->p_offset + offset, size, 1);
	}
	return nullptr;
}

static const struct eh_frame_header *frames_of(const struct catalog *catalog)
{
	static const struct eh_frame_header none;
	const struct eh_frame_header *header = (const void *)catalog->module->eh_frame_header;

	return header && eh_frame_has_table(header) ? header : &none;
}

typedef uintptr_t start_getter(const struct catalog *catalog, size_t number);

static uintptr_t start_of_symbol(const struct catalog *catalog, size_t number)
{
	return catalog->functions[number].start;
}

static uintptr_t start_of_frame(const struct catalog *catalog, size_t number)
{
	return catalog->module->eh_frame_header +
	       (uintptr_t)frames_of(catalog)->table[number].start;
}

/* How many of them start up to `address`. */
static size_t rank_of(const struct catalog *catalog, start_getter *start_of, size_t count,
		      uintptr_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (start_of(catalog, middle) <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

uintptr_t catalog_start_before(const struct catalog *catalog, uintptr_t address)
{
	size_t symbols = rank_of(catalog, start_of_symbol, catalog->count, address);
	size_t frames = rank_of(catalog, start_of_frame, frames_of(catalog)->count, address);

	return MAX(symbols ? start_of_symbol(catalog, symbols - 1) : 0,
		   frames ? start_of_frame(catalog, frames - 1) : 0);
}

uintptr_t catalog_start_after(const struct catalog *catalog, uintptr_t address)
{
	size_t symbols = rank_of(catalog, start_of_symbol, catalog->count, address);
	size_t frames = rank_of(catalog, start_of_frame, frames_of(catalog)->count, address);

	return MIN(symbols < catalog->count ? start_of_symbol(catalog, symbols) : UINTPTR_MAX,
		   frames < frames_of(catalog)->count ? start_of_frame(catalog, frames)
						      : UINTPTR_MAX);
}

bool catalog_is_fragment(const struct catalog *catalog, uintptr_t start)
{
	const struct eh_frame_header *header = frames_of(catalog);
	size_t rank = rank_of(catalog, start_of_frame, header->count, start);
	const struct __attribute__((packed)) {
		uint32_t length, common;
		int32_t start;
		uint32_t size;
		uint8_t extra_size, rest[];
	} *record =
		rank ? (const void *)((const char *)header + header->table[rank - 1].description)
		     : nullptr;

	/* Other encodings of the start are rare, and get the benefit of the doubt. */
	if (!record ||
	    (uintptr_t)record + offsetof(typeof(*record), start) + (uintptr_t)record->start !=
		    start ||
	    sizeof(*record) + record->extra_size >= sizeof(record->length) + record->length)
		return false;

	/* A function's record does nothing, or moves on, before it changes any rule. */
	uint8_t first = record->rest[record->extra_size];
	return first > DW_CFA_advance_loc4 &&
	       (first < DW_CFA_advance_loc || first >= DW_CFA_offset);
}
