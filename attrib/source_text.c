#include "attrib/source_text.h"

#include <sys/stat.h>

#include "attrib/files.h"
#include "attrib/fortran_lines.h"

#define MAX_FILE_SIZE (64L << 20)
#define MAX_LINE_LENGTH 240

struct source_file {
	char *text;
	GPtrArray *lines; /* where each starts */
	uint64_t modified_ns, changed_ns; /* 0 for a copy, whose times say nothing */
};

struct source_cache {
	char *const *maps;
	GHashTable *files;
};

static void source_file_free(void *pointer)
{
	struct source_file *file = pointer;

	g_free(file->text);
	g_ptr_array_unref(file->lines);
	g_free(file);
}

struct source_cache *source_cache_new(char *const *maps)
{
	struct source_cache *cache = g_new(struct source_cache, 1);

	cache->maps = maps;
	cache->files = g_hash_table_new_full(nullptr, nullptr, nullptr, source_file_free);
	return cache;
}

void source_cache_free(struct source_cache *cache)
{
	g_hash_table_unref(cache->files);
	g_free(cache);
}

static char *mapped_path(char *const *maps, const char *path)
{
	for (; maps && *maps; maps++) {
		size_t length = strcspn(*maps, "=");

		if (length && strncmp(path, *maps, length) == 0 &&
		    (path[length] == '/' || !path[length] || path[length - 1] == '/'))
			return g_build_filename(*maps + length + 1, path + length, nullptr);
	}
	return g_strdup(path);
}

static struct source_file *source_file_read(const char *path)
{
	struct source_file *file = g_new0(struct source_file, 1);
	struct stat status;

	file->lines = g_ptr_array_new();
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > MAX_FILE_SIZE ||
	    !g_file_get_contents(path, &file->text, nullptr, nullptr))
		return file;

	file->modified_ns = modified_ns(&status);
	file->changed_ns = timespec_to_ns(status.st_ctim);

	char *line = file->text;
	if (g_str_has_prefix(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	while (*line) {
		g_ptr_array_add(file->lines, line);
		line += strcspn(line, "\r\n");
		line += line[0] == '\r' && line[1] == '\n' ? 2 : *line != '\0';
	}
	return file;
}

static const struct source_file *source_of(struct source_cache *cache, const char *file)
{
	struct source_file *source = g_hash_table_lookup(cache->files, file);

	if (!source) {
		g_autofree char *path = mapped_path(cache->maps, file);

		source = source_file_read(path);
		if (strcmp(path, file) != 0)
			source->modified_ns = source->changed_ns = 0;
		g_hash_table_insert(cache->files, (void *)file, source);
	}
	return source;
}

/*
 * A binary that is read from its copy has been replaced, possibly after `mv` or `cp -p` restored
 * another source file with an old modification time. Only the status change time shows that.
 */
static bool is_newer_than(const struct source_file *source, const struct elf_file *binary)
{
	return binary && (source->modified_ns > binary->time ||
			  (binary->is_copy && source->changed_ns > binary->time));
}

const char *source_cache_text(struct source_cache *cache, const char *file, uint32_t line,
			      const struct elf_file *binary)
{
	const struct source_file *source = source_of(cache, file);

	return is_newer_than(source, binary) || !line || line > source->lines->len
		       ? nullptr
		       : source->lines->pdata[line - 1];
}

char *source_cache_statement(struct source_cache *cache, const char *file, uint32_t line,
			     const struct elf_file *binary)
{
	const GPtrArray *lines = source_of(cache, file)->lines;

	return source_cache_text(cache, file, line, binary)
		       ? fortran_lines_join((char **)lines->pdata, lines->len, line - 1,
					    file_is_fixed_form(file))
		       : nullptr;
}

const char *source_cache_line(struct source_cache *cache, const char *file, uint32_t line,
			      const struct elf_file *binary)
{
	const char *start = source_cache_text(cache, file, line, binary);

	if (!start)
		return intern_text(is_newer_than(source_of(cache, file), binary) ? SOURCE_EDITED
										 : "");

	/* gfortran gives a statement its last line, which may say no more than "stat=error)". */
	g_autofree char *statement =
		file_is_fortran(file) ? source_cache_statement(cache, file, line, binary) : nullptr;
	start = statement ? statement : start + strspn(start, " \t");

	g_autofree char *text = g_strndup(start, MIN(strcspn(start, "\r\n"), MAX_LINE_LENGTH));
	return intern_text(g_strchomp(text));
}
