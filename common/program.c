#include "common/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Both as in the kernel. */
#define MAX_INTERPRETERS 5
#define SCRIPT_HEAD_SIZE 256

#define CHUNK_SIZE 4096
#define WORD_SIZE 32

/* Names of libraries, and of symbols that a program shares with them. */
static const struct {
	char word[WORD_SIZE];
	enum program_trait trait;
} signs[] = {
	{"__asan_init", PROGRAM_SANITIZED},
	{"__lsan_init", PROGRAM_SANITIZED},
	{"__msan_init", PROGRAM_SANITIZED},
	{"__tsan_init", PROGRAM_SANITIZED},
	/* All that shows of a runtime that gcc has linked statically. */
	{"__sanitizer_symbolize_code", PROGRAM_SANITIZED},
	{"libasan.so", PROGRAM_SANITIZED},
	{"liblsan.so", PROGRAM_SANITIZED},
	{"libtsan.so", PROGRAM_SANITIZED},
	{"libclang_rt.asan", PROGRAM_SANITIZED},
	{"libclang_rt.tsan", PROGRAM_SANITIZED},
	{"libjemalloc", PROGRAM_OTHER_ALLOCATOR},
	{"libmimalloc", PROGRAM_OTHER_ALLOCATOR},
	{"libtbbmalloc_proxy", PROGRAM_OTHER_ALLOCATOR},
	{"libtcmalloc", PROGRAM_OTHER_ALLOCATOR},
};

static unsigned traits_in_text(const char *text, size_t size)
{
	unsigned traits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (memmem(text, size, signs[i].word, strlen(signs[i].word)))
			traits |= signs[i].trait;
	}
	return traits;
}

/* By system call, here and below, since other preloaded libraries wrap the functions. */
static bool read_at(long fd, void *bytes, size_t size, uint64_t offset)
{
	return syscall(SYS_pread64, fd, bytes, size, offset) == (long)size;
}

static unsigned traits_in_range(long fd, uint64_t offset, uint64_t size)
{
	char chunk[CHUNK_SIZE + WORD_SIZE];
	unsigned traits = 0;

	for (uint64_t done = 0; done < size; done += CHUNK_SIZE) {
		size_t length = MIN(size - done, sizeof(chunk));

		if (!read_at(fd, chunk, length, offset + done))
			break;
		traits |= traits_in_text(chunk, length);
	}
	return traits;
}

/* With an `address` other than 0, the segment must hold it. */
static bool find_segment(long fd, const Elf64_Ehdr *header, uint32_t type, uint64_t address,
			 Elf64_Phdr *segment)
{
	for (size_t i = 0; i < header->e_phnum && read_at(fd, segment, sizeof(*segment),
							  header->e_phoff + i * sizeof(*segment));
	     i++) {
		if (segment->p_type == type &&
		    (!address || address - segment->p_vaddr < segment->p_filesz))
			return true;
	}
	return false;
}

/* From segments, as the loader reads it: sections may have been stripped. */
static unsigned traits_of_elf(long fd, const Elf64_Ehdr *header)
{
	uint64_t names = 0, names_size = 0;
	Elf64_Phdr segment;
	Elf64_Dyn entry;

	if (header->e_ident[EI_CLASS] != ELFCLASS64)
		return PROGRAM_32_BIT;
	if (!find_segment(fd, header, PT_INTERP, 0, &segment) ||
	    !find_segment(fd, header, PT_DYNAMIC, 0, &segment))
		return PROGRAM_STATIC;
	for (uint64_t at = segment.p_offset;
	     !(names && names_size) && read_at(fd, &entry, sizeof(entry), at) &&
	     entry.d_tag != DT_NULL;
	     at += sizeof(entry)) {
		if (entry.d_tag == DT_STRTAB)
			names = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRSZ)
			names_size = entry.d_un.d_val;
	}
	if (!names || !find_segment(fd, header, PT_LOAD, names, &segment))
		return 0;
	return traits_in_range(fd, segment.p_offset + names - segment.p_vaddr, names_size);
}

static unsigned traits_of_file(const char *path, unsigned depth)
{
	union {
		Elf64_Ehdr elf;
		char text[SCRIPT_HEAD_SIZE + 1];
	} head = {.text = ""};
	struct stat status;
	unsigned traits = 0;

	if (syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0)
		return errno == ENOENT ? PROGRAM_MISSING : 0;

	/* Opening anything but a regular file could wait. */
	long fd = S_ISREG(status.st_mode)
			  ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)
			  : -1;
	if (fd < 0)
		return 0;
	if (read_at(fd, &head, MIN(status.st_size, SCRIPT_HEAD_SIZE), 0) &&
	    memcmp(head.text, ELFMAG, SELFMAG) == 0)
		traits = traits_of_elf(fd, &head.elf);
	syscall(SYS_close, fd);
	if (memcmp(head.text, "#!", 2) != 0 || depth == MAX_INTERPRETERS)
		return traits;

	char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
	interpreter[strcspn(interpreter, " \t\n")] = '\0';
	return PROGRAM_SCRIPT | traits_of_file(interpreter, depth + 1);
}

unsigned program_traits(const char *path)
{
	return traits_of_file(path, 0);
}

unsigned program_traits_from_preload(const char *list)
{
	return list ? traits_in_text(list, strlen(list)) : 0;
}
