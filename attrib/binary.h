/* What a program or library says about its addresses. One thread at a time may use a binary. */
#pragma once

#include "attrib/dwarf/debug_info.h"
#include "attrib/instruction_set.h"

struct symbol {
	const char *name; /* empty where the address is in nothing */
	uint64_t address, size;
	uint64_t bytes_left; /* from the address asked for, until another symbol applies */
	const char *linker_name; /* nullptr where `name` is empty; it lasts as long as the binary */
};

/* Takes over the file. */
struct binary *binary_open(struct elf_file *file);
void binary_close(struct binary *binary);

bool binary_has_lines(const struct binary *binary);

/* Orders files of the same build: 0 if stripped, 1 with a symbol table, 2 with lines. */
int binary_get_detail(const struct binary *binary);

/* The address of the code that is mapped from this page of the file. */
bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address);

/* The variable at an address or TLS offset; failing that, its section, named with a leading dot. */
struct symbol binary_data_at(struct binary *binary, uint64_t offset, bool is_tls);

struct symbol binary_function_at(struct binary *binary, uint64_t offset);

/* What the loader puts into the word at `offset`. Its address is 0 if another binary has it. */
struct symbol binary_import_at(struct binary *binary, uint64_t offset);

const struct elf_file *binary_file(const struct binary *binary);
const struct instruction_set *binary_instruction_set(const struct binary *binary);

/* nullptr if it has none. */
struct debug_info *binary_debug_info(struct binary *binary);

/* Fills `positions`, which has room for INLINE_MAX_DEPTH, innermost first. Returns how many. */
size_t binary_code_at(struct binary *binary, uint64_t offset, bool want_lines,
		      struct position *positions);
