#include "attrib/filter/regions.h"

#include <stdlib.h>

#include "attrib/dwarf/function_names.h"
#include "attrib/dwarf/signature.h"
#include "attrib/dwarf/source_files.h"
#include "attrib/filter/inline_specifier.h"
#include "attrib/system_code.h"
#include "common/patterns.h"

#define FIRST_GCC_THAT_OMITS_SCOPES 12

struct function_symbol {
	uint64_t address;
	bool has_variants, is_weak;
	const char *name;
};

struct reader {
	struct debug_info *debug_info; /* nullptr if there is none, or it is not needed */
	bool is_system;
	GHashTable *source_files;
	SourceCache *source_lines;
	GHashTable *real_paths; /* by the paths in DWARF */
};

static int compare_symbols(const void *first, const void *second)
{
	const struct function_symbol *a = first, *b = second;

	THEN(COMPARE(a->address, b->address));
	return COMPARE(a->has_variants, b->has_variants);
}

/* Of struct function_symbol, sorted. */
static GArray *read_function_symbols(const struct elf_file *file)
{
	GArray *symbols = g_array_new(false, false, sizeof(struct function_symbol));
	g_autoptr(ElfFile) debug_file =
		elf_file_section(file, ".symtab") ? nullptr : elf_file_open_debug(file);
	const struct elf_file *source = debug_file ? debug_file : file;
	Elf_Scn *table = elf_file_section(source, ".symtab") ?: elf_file_section(source, ".dynsym");
	Elf_Data *data = elf_getdata(table, nullptr);
	GElf_Shdr header;
	GElf_Sym entry;

	for (int i = 0; gelf_getshdr(table, &header) && gelf_getsym(data, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info);
		const char *name = elf_strptr(source->elf, header.sh_link, entry.st_name);

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || entry.st_shndx == SHN_UNDEF ||
		    !name || strstr(name, ".cold"))
			continue;

		struct function_symbol symbol = {
			entry.st_value, type == STT_GNU_IFUNC,
			GELF_ST_BIND(entry.st_info) == STB_WEAK,
			intern_printf("%.*s", (int)strcspn(name, "@"), name)};
		g_array_append_val(symbols, symbol);
	}
	g_array_sort(symbols, compare_symbols);
	return symbols;
}

static bool is_generated_symbol(const char *symbol)
{
	return MATCHES(symbol, "_ZT*", "_GLOBAL__*", "_Z*__static_initialization_and_destruction*",
		       "__cxx_global_*", "__clang_call_terminate", "*._omp_*", "*.omp_outlined*",
		       "*.resolver", "_start", "_init", "_fini", "frame_dummy",
		       "*register_tm_clones", "__do_global_*tors_aux", "__libc_csu_*",
		       "_dl_relocate_static_pie", "call_weak_fn", "__x86_*", "__aarch64_*", "POMP*",
		       "Pomp*", "pomp*", "_ZN6Kokkos5Tools*", "_ZN6Kokkos9Profiling*");
}

static void add_symbol(struct filter_region *region, const char *symbol)
{
	struct function_name_buffers buffers;
	struct function_names names = compute_function_names(symbol, true, true, &buffers);
	size_t length = strcspn(symbol, ".");

	names.plain = intern_text(names.plain);
	names.full = intern_text(names.full);
	names.bare = intern_text(names.bare);
	g_array_append_val(region->symbol_names, names);
	g_ptr_array_add(region->mangled_names, (void *)symbol);
	if (length && symbol[length] && !is_generated_symbol(symbol))
		g_ptr_array_add(region->mangled_names,
				(void *)intern_printf("%.*s", (int)length, symbol));
}

static bool is_cxx_unit(struct die *unit)
{
	uint64_t language = die_number(unit, DW_AT_language);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* With -g1 or -gline-tables-only, every function seems to be `void f()`. */
static bool unit_has_types(struct die *unit)
{
	die_for_each_child(child, unit)
	{
		if (child->tag != DW_TAG_subprogram && child->tag != DW_TAG_variable &&
		    child->tag != DW_TAG_namespace)
			return true;
	}
	return false;
}

/* From a producer such as "GNU C++17 16.2.0 -O2". Returns 0 for another compiler. */
static unsigned long parse_gcc_version(struct die *unit)
{
	const char *producer = die_string(unit, DW_AT_producer);
	const char *version = producer && g_str_has_prefix(producer, "GNU ")
				      ? strchr(producer + strlen("GNU "), ' ')
				      : nullptr;

	return version ? strtoul(version, nullptr, 10) : 0;
}

static void set_cxx_names(struct filter_region *region, struct die *function, struct die *unit)
{
	unsigned long gcc_version = parse_gcc_version(unit);
	struct signature_style style = {.omits_own_scope =
						gcc_version >= FIRST_GCC_THAT_OMITS_SCOPES};

	region->lacks_types = false;
	region->other_name = format_signature(
		function, (struct signature_style){.omits_own_scope = !style.omits_own_scope});
	/* With other compilers, Score-P demangles the symbol. */
	if (!gcc_version)
		return;
	region->name = region->concrete_name = format_signature(function, style);
	style.has_concrete_types = true;
	if (is_template_instance(function))
		region->concrete_name = format_signature(function, style);
}

static bool is_declared_inline(struct reader *reader, const char *file, struct die *function,
			       const struct function_symbol *symbol)
{
	/* GCC says so of a function that it has inlined or cloned somewhere. */
	if (die_has(function, DW_AT_inline) &&
	    parse_gcc_version(die_unit(die_declaration(function))))
		return die_number(function, DW_AT_inline) >= DW_INL_declared_not_inlined;
	return (symbol->is_weak && g_str_has_prefix(symbol->name, "_Z") &&
		!is_template_instance(function)) ||
	       (!die_is_fortran(function) &&
		is_inline_in_source(reader->source_lines, file, function));
}

/* Score-P resolves symbolic links. */
static const char *get_real_path(struct reader *reader, const char *path)
{
	const char *real_path = g_hash_table_lookup(reader->real_paths, path);

	if (!real_path) {
		g_autofree char *resolved = *path == '/' ? realpath(path, nullptr) : nullptr;

		real_path = resolved ? intern_text(resolved) : path;
		g_hash_table_insert(reader->real_paths, (void *)path, (void *)real_path);
	}
	return real_path;
}

static void describe_from_dwarf(struct reader *reader, struct filter_region *region,
				const struct function_symbol *symbol, struct die *function)
{
	struct die *unit = die_unit(die_declaration(function));
	const char *file = source_files_find(reader->source_files, function);
	bool is_fortran = die_is_fortran(function);

	region->file = get_real_path(reader, file);
	if (die_has(function, DW_AT_artificial) || die_is_outlined(function) ||
	    is_system_source(file) || g_str_has_prefix(file, "/usr/local/include/") ||
	    (is_fortran && strcmp(symbol->name, "main") == 0)) {
		region->kind = REGION_KIND_UNINSTRUMENTED;
		return;
	}
	region->kind = is_declared_inline(reader, file, function, symbol) ? REGION_KIND_INLINE
									  : REGION_KIND_ORDINARY;
	if (is_cxx_unit(unit) && unit_has_types(unit))
		set_cxx_names(region, function, unit);
	else if (is_cxx_unit(unit))
		region->lacks_types = true;
	else if (is_fortran && !strstr(symbol->name, "_MOD_") && *die_name(function))
		region->name = region->concrete_name = die_name(function);
}

static void describe_region(struct reader *reader, struct filter_region *region,
			    const struct function_symbol *symbol)
{
	const struct function_names *names = (const void *)region->symbol_names->data;

	region->file = region->other_name = intern_text("");
	region->name = region->concrete_name = names->full;
	region->lacks_types = g_str_has_prefix(symbol->name, "_Z");
	region->kind = REGION_KIND_UNINSTRUMENTED;
	if (reader->is_system || symbol->has_variants || is_generated_symbol(symbol->name))
		return;

	g_autoptr(GPtrArray) scopes =
		reader->debug_info ? debug_info_scopes(reader->debug_info, symbol->address)
				   : nullptr;
	if (scopes && scopes->len)
		describe_from_dwarf(reader, region, symbol, scopes->pdata[0]);
	else if (!region->lacks_types || !is_standard_name(names->plain))
		region->kind = region->lacks_types && symbol->is_weak && !strchr(names->plain, '<')
				       ? REGION_KIND_INLINE
				       : REGION_KIND_ORDINARY;
}

static void free_region(void *pointer)
{
	struct filter_region *region = pointer;

	g_ptr_array_unref(region->mangled_names);
	g_array_unref(region->symbol_names);
	g_free(region);
}

GPtrArray *read_filter_regions(struct binary *binary)
{
	const char *path = binary_file(binary)->path;
	g_autoptr(GArray) symbols = read_function_symbols(binary_file(binary));
	g_autoptr(GHashTable) source_files = source_files_new();
	g_autoptr(SourceCache) source_lines = source_cache_new(nullptr);
	g_autoptr(GHashTable) real_paths = g_hash_table_new(nullptr, nullptr);
	GPtrArray *regions = g_ptr_array_new_with_free_func(free_region);
	struct reader reader = {
		.is_system = is_system_binary(path) ||
			     (is_python_package(path) && !binary_has_lines(binary)),
		.source_files = source_files,
		.source_lines = source_lines,
		.real_paths = real_paths,
	};

	reader.debug_info = reader.is_system ? nullptr : binary_debug_info(binary);
	for (guint i = 0; i < symbols->len;) {
		const struct function_symbol *first = (struct function_symbol *)symbols->data + i;
		struct filter_region *region = g_new0(struct filter_region, 1);

		region->address = first->address;
		region->has_variants = first->has_variants;
		region->mangled_names = g_ptr_array_new();
		region->symbol_names = g_array_new(false, false, sizeof(struct function_names));
		for (const struct function_symbol *alias = first;
		     i < symbols->len && compare_symbols(first, alias) == 0; i++, alias++)
			add_symbol(region, alias->name);
		describe_region(&reader, region, first);
		g_ptr_array_add(regions, region);
	}
	return regions;
}
