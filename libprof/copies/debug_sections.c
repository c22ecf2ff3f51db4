#include "libprof/copies/debug_sections.h"

#include <link.h>
#include <string.h>

#include "libprof/support/sys.h"

/* With read(), since reading a mapping raises SIGBUS if `cp` truncates the file. */
static bool read_exactly(int fd, void *buffer, size_t size, uint64_t offset)
{
	return sys(pread64, fd, buffer, size, offset) == (long)size;
}

static bool read_section_header(int fd, const ElfW(Ehdr) * header, size_t index,
				ElfW(Shdr) * section)
{
	return read_exactly(fd, section, sizeof(*section),
			    header->e_shoff + index * sizeof(*section));
}

void read_debug_sections(int fd, struct debug_sections *sections)
{
	ElfW(Shdr) names = {}, section = {};
	ElfW(Ehdr) header = {};

	*sections = (struct debug_sections){};
	if (!read_exactly(fd, &header, sizeof(header), 0) ||
	    !read_section_header(fd, &header, header.e_shstrndx, &names))
		return;
	/* Debug sections follow the allocated ones. */
	for (size_t index = header.e_shnum; index-- && !sections->has_dwarf;) {
		char name[sizeof(".gnu_debuglink") + 1] = "";

		if (!read_section_header(fd, &header, index, &section))
			return;
		if (section.sh_flags & SHF_ALLOC)
			continue;
		sys(pread64, fd, name, sizeof(name) - 1, names.sh_offset + section.sh_name);
		if (strcmp(name, ".gnu_debuglink") == 0)
			sys(pread64, fd, sections->debug_link,
			    MIN(section.sh_size, (size_t)NAME_MAX), section.sh_offset);
		sections->has_dwarf =
			strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0;
	}
}
