/* Lines of source files, each file read once. */
#pragma once

#include "attrib/elf_file.h"
#include "attrib/intern.h"

#define SOURCE_EDITED "(edited since the build)"

typedef struct source_cache SourceCache;

/* `maps` are "OLD=NEW" prefixes, of which the first that fits applies. May be nullptr. */
struct source_cache *source_cache_new(char *const *maps);
void source_cache_free(struct source_cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceCache, source_cache_free)

/*
 * Without its indentation; in Fortran, the whole statement. Empty if it cannot be had; a remark if
 * the file is newer than `binary`, which may be nullptr.
 */
const char *source_cache_line(struct source_cache *cache, const char *file, uint32_t line,
			      const struct elf_file *binary);

/* The rest of the file from the start of the line. nullptr if it cannot be had or is newer. */
const char *source_cache_text(struct source_cache *cache, const char *file, uint32_t line,
			      const struct elf_file *binary);

/* The Fortran statement that has the line, for the caller to free. nullptr as above. */
char *source_cache_statement(struct source_cache *cache, const char *file, uint32_t line,
			     const struct elf_file *binary);
