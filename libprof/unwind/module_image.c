#include "libprof/unwind/module_image.h"

#include <string.h>
#include <sys/auxv.h>

#include "libprof/arch/cpu.h"
#include "libprof/support/text.h"

static void read_notes(struct module *module, const ElfW(Phdr) * segment,
		       char text[BUILD_ID_TEXT_SIZE])
{
	uintptr_t at = module->bias + segment->p_vaddr;
	uintptr_t end = at + segment->p_memsz;
	uintptr_t padding = segment->p_align == 8 ? 7 : 3;
	struct {
		ElfW(Nhdr) header;
		char name[4];
	} note;
	uint8_t bytes[BUILD_ID_MAX_SIZE];

	while (at + sizeof(note) <= end && guarded_copy(&note, at, sizeof(note))) {
		uintptr_t content =
			(at + sizeof(note.header) + note.header.n_namesz + padding) & ~padding;

		if (note.header.n_type == NT_GNU_BUILD_ID && memcmp(note.name, "GNU", 4) == 0 &&
		    note.header.n_descsz <= sizeof(bytes) &&
		    guarded_copy(bytes, content, note.header.n_descsz)) {
			text_from_bytes_in_hex(text, bytes, note.header.n_descsz);
			if (note.header.n_descsz >= sizeof(module->build_id_word)) {
				module->build_id_address = content;
				memcpy(&module->build_id_word, bytes,
				       sizeof(module->build_id_word));
			}
		}
		module->is_go |= memcmp(note.name, "Go", sizeof("Go")) == 0;
		at = (content + note.header.n_descsz + padding) & ~padding;
	}
}

static bool find_segments(const struct link_map *map, bool is_program, uintptr_t *table,
			  size_t *count)
{
	ElfW(Ehdr) header;

	if (is_program) {
		*table = getauxval(AT_PHDR);
		*count = getauxval(AT_PHNUM);
		return true;
	}
	if (!guarded_copy(&header, map->l_addr, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	*table = map->l_addr + header.e_phoff;
	*count = header.e_phnum;
	return true;
}

bool module_image_read(const struct link_map *map, bool is_program, struct module *module,
		       char build_id[BUILD_ID_TEXT_SIZE])
{
	bool is_this_map = false;
	uintptr_t table;
	size_t count;

	if (!find_segments(map, is_program, &table, &count))
		return false;

	build_id[0] = '\0';
	module->bias = map->l_addr;
	module->start = UINTPTR_MAX;
	for (size_t i = 0; i < count; i++) {
		ElfW(Phdr) segment;

		if (!guarded_copy(&segment, table + i * sizeof(segment), sizeof(segment)))
			return false;

		uintptr_t address = module->bias + segment.p_vaddr;
		switch (segment.p_type) {
		case PT_LOAD:
			module->start = MIN(module->start, address);
			module->end = MAX(module->end, address + segment.p_memsz);
			break;
		case PT_DYNAMIC:
			is_this_map = address == (uintptr_t)map->l_ld;
			break;
		case PT_GNU_EH_FRAME:
			module->eh_frame_header = address;
			break;
		case PT_TLS:
			module->tls_size = segment.p_memsz;
			break;
		case PT_NOTE:
			read_notes(module, &segment, build_id);
			break;
		default:
			break;
		}
	}
	return is_this_map;
}
