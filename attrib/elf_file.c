#include "attrib/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "attrib/files.h"

#define DEBUG_ROOT "/usr/lib/debug"

Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
			       const char **name)
{
	size_t names;

	section = elf_nextscn(file->elf, section);
	if (!section || !gelf_getshdr(section, header) || elf_getshdrstrndx(file->elf, &names) != 0)
		return nullptr;
	*name = elf_strptr(file->elf, names, header->sh_name);
	if (!*name)
		*name = "";
	return section;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	const char *found;
	GElf_Shdr header;

	for (Elf_Scn *section = nullptr;
	     (section = elf_file_next_section(file, section, &header, &found));) {
		if (header.sh_type != SHT_NOBITS && strcmp(found, name) == 0)
			return section;
	}
	return nullptr;
}

static const char *build_id_in(Elf_Data *notes)
{
	size_t name, content;
	GElf_Nhdr note;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &content));) {
		const uint8_t *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    memcmp(bytes + name, "GNU", 4) == 0)
			return intern_hex(bytes + content, note.n_descsz);
	}
	return nullptr;
}

static const char *read_build_id(const struct elf_file *file)
{
	const char *name, *build_id = nullptr;
	GElf_Shdr header;

	for (Elf_Scn *section = nullptr;
	     !build_id && (section = elf_file_next_section(file, section, &header, &name));) {
		if (header.sh_type == SHT_NOTE)
			build_id = build_id_in(elf_getdata(section, nullptr));
	}
	return build_id ? build_id : intern_text("");
}

struct elf_file *elf_file_open(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return nullptr;

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return nullptr;

	g_autoptr(ElfFile) file = g_new0(struct elf_file, 1);
	elf_version(EV_CURRENT);
	file->path = g_strdup(path);
	file->fd = fd;
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
	if (elf_kind(file->elf) != ELF_K_ELF)
		return nullptr;
	file->build_id = read_build_id(file);
	file->size = (uint64_t)status.st_size;
	file->time = modified_ns(&status);
	return g_steal_pointer(&file);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	close(file->fd);
	g_free(file->path);
	g_free(file->debug_copy_path);
	g_free(file);
}

static char *place_by_build_id(const char *build_id)
{
	return g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id,
			       build_id + strnlen(build_id, 2));
}

/* A link is a file name, and then bytes that identify the file. nullptr if there is none. */
static const char *read_link(const struct elf_file *file, const char *section, const uint8_t **rest,
			     size_t *rest_size)
{
	Elf_Data *link = elf_getdata(elf_file_section(file, section), nullptr);
	const uint8_t *end =
		link && link->d_buf ? memchr(link->d_buf, '\0', link->d_size) : nullptr;

	if (!end)
		return nullptr;
	*rest = end + 1;
	*rest_size = link->d_size - (size_t)(*rest - (const uint8_t *)link->d_buf);
	return link->d_buf;
}

static bool has_checksum(const struct elf_file *file, const uint8_t *link_rest, size_t rest_size)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)bytes, size);

	return rest_size >= sizeof(checksum) &&
	       memcmp(link_rest + rest_size - sizeof(checksum), &checksum, sizeof(checksum)) == 0;
}

struct elf_file *elf_file_open_debug(const struct elf_file *file)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *directory = g_path_get_dirname(file->path);
	const uint8_t *rest = nullptr;
	size_t rest_size = 0;
	const char *name = read_link(file, ".gnu_debuglink", &rest, &rest_size);

	if (file->debug_copy_path)
		g_ptr_array_add(places, g_strdup(file->debug_copy_path));
	g_ptr_array_add(places, place_by_build_id(file->build_id));
	if (name) {
		g_ptr_array_add(places, g_build_filename(directory, name, nullptr));
		g_ptr_array_add(places, g_build_filename(directory, ".debug", name, nullptr));
		g_ptr_array_add(places, g_build_filename(DEBUG_ROOT, directory, name, nullptr));
	}
	for (guint i = 0; i < places->len; i++) {
		g_autoptr(ElfFile) debug = elf_file_open(places->pdata[i]);

		if (debug && debug->build_id == file->build_id &&
		    elf_file_section(debug, ".symtab") &&
		    (*file->build_id || has_checksum(debug, rest, rest_size)))
			return g_steal_pointer(&debug);
	}
	return nullptr;
}

struct elf_file *elf_file_open_shared_debug(const struct elf_file *file)
{
	const uint8_t *rest;
	size_t rest_size;
	const char *name = read_link(file, ".gnu_debugaltlink", &rest, &rest_size);

	if (!name)
		return nullptr;

	const char *build_id = intern_hex(rest, rest_size);
	g_autofree char *directory = g_path_get_dirname(file->path);
	g_auto(GStrv) places = g_new0(char *, 4);

	places[0] = g_build_filename(*name == '/' ? "" : directory, name, nullptr);
	places[1] = g_build_filename(directory, base_name(name), nullptr);
	places[2] = place_by_build_id(build_id);
	for (char **place = places; *place; place++) {
		g_autoptr(ElfFile) shared = elf_file_open(*place);

		if (shared && shared->build_id == build_id)
			return g_steal_pointer(&shared);
	}
	return nullptr;
}

const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, uint64_t size)
{
	size_t file_size = 0;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		uint64_t into = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && into < segment.p_filesz &&
		    size <= segment.p_filesz - into && segment.p_offset <= file_size &&
		    segment.p_filesz <= file_size - segment.p_offset)
			return bytes + segment.p_offset + into;
	}
	return nullptr;
}
