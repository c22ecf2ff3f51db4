/* An ELF file on disk, through libelf. */
#pragma once

#include <gelf.h>

#include "attrib/names.h"

typedef struct elf_file {
	char *path;
	int fd;
	Elf *elf;
	const char *build_id; /* in hex; empty if there is none */
	uint64_t size, time;
	bool is_copy; /* read from a measurement directory; `path` and `time` are the original's */
	char *debug_copy_path; /* of the copy of its separate debug file; may be nullptr */
} ElfFile;

/* nullptr unless it is a readable, regular ELF file. */
struct elf_file *elf_file_open(const char *path);
void elf_file_close(struct elf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

/* Both are nullptr at the end. Start with nullptr. */
Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
			       const char **name);
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

/* The separate file with its debug information, found by build-id or debug link; or nullptr. */
struct elf_file *elf_file_open_debug(const struct elf_file *file);
/* The file into which dwz has moved what several binaries' DWARF shares; or nullptr. */
struct elf_file *elf_file_open_shared_debug(const struct elf_file *file);

/* What the file holds for this address; nullptr if it has less than `size` bytes there. */
const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, uint64_t size);
