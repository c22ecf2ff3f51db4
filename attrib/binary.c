#include "attrib/binary.h"

#include "profile/format.h"

enum space {
	SPACE_CODE,
	SPACE_DATA,
	SPACE_TLS,
	SPACE_SECTIONS,
	SPACE_IMPORTS,
	SPACE_COUNT,
};

struct raw_symbol {
	uint64_t address, size;
	const char *name;
	bool is_local;
	uint64_t target; /* of an import */
	const char *readable; /* worked out on first use */
};

struct binary {
	struct elf_file *file, *debug_file;
	const struct instruction_set *set;
	GArray *symbols[SPACE_COUNT]; /* read on first use */
	struct debug_info *debug_info, *unwind_info;
	bool has_lines;
};

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

struct binary *binary_open(struct elf_file *file)
{
	struct binary *binary = g_new0(struct binary, 1);

	binary->file = file;
	binary->set = instruction_set_of(file);
	binary->debug_file = has_dwarf(file) ? nullptr : elf_file_open_debug(file);
	binary->has_lines = has_dwarf(binary->debug_file ? binary->debug_file : file);
	return binary;
}

void binary_close(struct binary *binary)
{
	for (int space = 0; space < SPACE_COUNT; space++)
		g_clear_pointer(&binary->symbols[space], g_array_unref);
	g_clear_pointer(&binary->debug_info, debug_info_close);
	g_clear_pointer(&binary->unwind_info, debug_info_close);
	g_clear_pointer(&binary->debug_file, elf_file_close);
	elf_file_close(binary->file);
	g_free(binary);
}

static const struct elf_file *richest_file(const struct binary *binary)
{
	return binary->debug_file ? binary->debug_file : binary->file;
}

bool binary_has_lines(const struct binary *binary)
{
	return binary->has_lines;
}

int binary_get_detail(const struct binary *binary)
{
	return binary->has_lines ? 2 : elf_file_section(richest_file(binary), ".symtab") != nullptr;
}

bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    file_offset >= (segment.p_offset & -segment.p_align) &&
		    file_offset < segment.p_offset + segment.p_filesz) {
			*address = segment.p_vaddr - segment.p_offset + file_offset;
			return true;
		}
	}
	return false;
}

/* Of several names for one address, the one that a programmer would use comes last. */
static int symbol_order(const void *first, const void *second)
{
	const struct raw_symbol *a = first, *b = second;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->size != b->size)
		return COMPARE(a->size, b->size);
	if (strspn(a->name, "_") != strspn(b->name, "_"))
		return COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
	return a->is_local != b->is_local ? b->is_local - a->is_local : strcmp(b->name, a->name);
}

static void read_symbol_table(struct binary *binary, const struct elf_file *file, Elf_Scn *table)
{
	Elf_Data *data = elf_getdata(table, nullptr);
	GElf_Shdr header;
	GElf_Sym entry;

	for (int i = 0; gelf_getshdr(table, &header) && gelf_getsym(data, i, &entry); i++) {
		struct raw_symbol symbol = {entry.st_value,
					    entry.st_size,
					    elf_strptr(file->elf, header.sh_link, entry.st_name),
					    GELF_ST_BIND(entry.st_info) == STB_LOCAL,
					    0,
					    nullptr};
		int type = GELF_ST_TYPE(entry.st_info);

		if (!symbol.name || !symbol.size || entry.st_shndx == SHN_UNDEF)
			continue;
		if (type == STT_FUNC || type == STT_GNU_IFUNC)
			g_array_append_val(binary->symbols[SPACE_CODE], symbol);
		else
			g_array_append_val(
				binary->symbols[type == STT_TLS ? SPACE_TLS : SPACE_DATA], symbol);
	}
}

static void read_imports(struct binary *binary, Elf_Scn *relocations, size_t table)
{
	Elf *elf = binary->file->elf;
	Elf_Data *data = elf_getdata(relocations, nullptr);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, table), nullptr);
	const struct instruction_set *set = binary->set;
	GElf_Shdr header, got = {};
	GElf_Rela entry;
	GElf_Sym symbol;

	if (!gelf_getshdr(elf_getscn(elf, table), &header))
		return;
	gelf_getshdr(elf_file_section(binary->file, ".got"), &got);
	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		uint64_t type = GELF_R_TYPE(entry.r_info);
		const char *name =
			type && (type == set->data_relocation || type == set->call_relocation) &&
					gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol)
				? elf_strptr(elf, header.sh_link, symbol.st_name)
				: nullptr;

		if (type && type == set->local_relocation &&
		    entry.r_offset - got.sh_addr < got.sh_size) {
			name = "";
			symbol.st_value = (uint64_t)entry.r_addend;
		}
		if (name)
			g_array_append_vals(binary->symbols[SPACE_IMPORTS],
					    &(struct raw_symbol){entry.r_offset, sizeof(uint64_t),
								 name, false, symbol.st_value,
								 nullptr},
					    1);
	}
}

static void read_symbols(struct binary *binary)
{
	Elf_Scn *full = elf_file_section(richest_file(binary), ".symtab");
	const char *name;
	GElf_Shdr header;

	for (int space = 0; space < SPACE_COUNT; space++)
		binary->symbols[space] = g_array_new(false, false, sizeof(struct raw_symbol));
	if (full)
		read_symbol_table(binary, richest_file(binary), full);
	else
		read_symbol_table(binary, binary->file, elf_file_section(binary->file, ".dynsym"));

	for (Elf_Scn *section = nullptr;
	     (section = elf_file_next_section(binary->file, section, &header, &name));) {
		struct raw_symbol symbol = {header.sh_addr, header.sh_size, name, true, 0, nullptr};

		if (header.sh_flags & SHF_ALLOC && !(header.sh_flags & SHF_TLS))
			g_array_append_val(binary->symbols[SPACE_SECTIONS], symbol);
		if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			read_imports(binary, section, header.sh_link);
	}
	for (int space = 0; space < SPACE_COUNT; space++)
		g_array_sort(binary->symbols[space], symbol_order);
}

static struct symbol symbol_at(struct binary *binary, enum space space, uint64_t address)
{
	if (!binary->symbols[space])
		read_symbols(binary);

	const GArray *array = binary->symbols[space];
	struct raw_symbol *symbols = (void *)array->data;
	size_t after = 0;

	for (size_t end = array->len; after < end;) {
		size_t middle = (after + end) / 2;

		if (symbols[middle].address <= address)
			after = middle + 1;
		else
			end = middle;
	}

	uint64_t to_next = after < array->len ? symbols[after].address - address : UINT64_MAX;
	struct raw_symbol *found = after ? &symbols[after - 1] : nullptr;
	if (!found || address - found->address >= found->size)
		return (struct symbol){.name = intern_text(""), .bytes_left = to_next};
	if (!found->readable)
		found->readable = space == SPACE_DATA || space == SPACE_TLS
					  ? variable_name_of(found->name)
					  : source_name_of(found->name);
	return (struct symbol){found->readable,
			       space == SPACE_IMPORTS ? found->target : found->address, found->size,
			       MIN(to_next, found->size - (address - found->address)), found->name};
}

struct symbol binary_data_at(struct binary *binary, uint64_t offset, bool is_tls)
{
	struct symbol symbol = symbol_at(binary, is_tls ? SPACE_TLS : SPACE_DATA, offset);

	if (*symbol.name || is_tls)
		return symbol;

	struct symbol section = symbol_at(binary, SPACE_SECTIONS, offset);
	section.bytes_left = MIN(section.bytes_left, symbol.bytes_left);
	return section;
}

struct symbol binary_function_at(struct binary *binary, uint64_t offset)
{
	return symbol_at(binary, SPACE_CODE, offset);
}

struct symbol binary_import_at(struct binary *binary, uint64_t offset)
{
	return symbol_at(binary, SPACE_IMPORTS, offset);
}

const struct elf_file *binary_file(const struct binary *binary)
{
	return binary->file;
}

const struct instruction_set *binary_instruction_set(const struct binary *binary)
{
	return binary->set;
}

struct debug_info *binary_debug_info(struct binary *binary)
{
	if (!binary->debug_info && binary->has_lines)
		binary->debug_info = debug_info_open(richest_file(binary));
	return binary->debug_info;
}

/* In a stripped binary, the unwind records still tell where functions start. */
static const char *function_name(struct binary *binary, uint64_t offset)
{
	const char *name = symbol_at(binary, SPACE_CODE, offset).name;

	if (*name)
		return name;
	if (!binary->unwind_info)
		binary->unwind_info = debug_info_open(binary->file);
	return offset_text(binary->file->path,
			   debug_info_function_start(binary->unwind_info, offset));
}

static bool runs_through(const struct binary *binary, struct code_range row, uint64_t offset)
{
	const uint8_t *bytes = elf_file_bytes(binary->file, row.low, row.high - row.low);
	struct instruction instruction;

	for (uint64_t at = row.low; bytes && at < row.high; at += instruction.length) {
		binary->set->decode(&instruction, at, bytes + (at - row.low), row.high - at);
		if (!instruction.length ||
		    (instruction.flow != FLOW_NEXT && at + instruction.length > offset))
			return false;
	}
	return bytes;
}

/*
 * clang leaves some instructions without a line, such as a vector loop's loads. They get that of
 * the code which they run into. A call does not, since it may stand for several.
 */
static void borrow_line(struct binary *binary, uint64_t offset, struct position *position,
			size_t depth)
{
	struct code_range row = debug_info_row(binary->debug_info, offset);
	struct position next[INLINE_MAX_DEPTH];

	if (runs_through(binary, row, offset) &&
	    debug_info_positions(binary->debug_info, row.high, next) == depth &&
	    next->function == position->function)
		*position = *next;
}

size_t binary_code_at(struct binary *binary, uint64_t offset, bool want_lines,
		      struct position *positions)
{
	size_t count = 0;

	if (want_lines && binary_debug_info(binary))
		count = debug_info_positions(binary->debug_info, offset, positions);
	if (count && !positions->line)
		borrow_line(binary, offset, positions, count);
	if (!count)
		positions[count++] = position_unknown();
	if (!*positions[count - 1].function)
		positions[count - 1].function = function_name(binary, offset);
	return count;
}
