#include "common/patterns.h"

#include <string.h>

/* fnmatch() may allocate, so a signal handler cannot call it. */
static bool matches_pattern(const char *text, const char *pattern)
{
	const char *end = text + strlen(text);
	size_t length = strcspn(pattern, "*");

	if (strncmp(text, pattern, length) != 0)
		return false;
	if (!pattern[length])
		return text + length == end;
	for (;;) {
		text += length;
		pattern += length + 1;
		length = strcspn(pattern, "*");
		if (!pattern[length])
			return (size_t)(end - text) >= length && strcmp(end - length, pattern) == 0;
		text = memmem(text, (size_t)(end - text), pattern, length);
		if (!text)
			return false;
	}
}

bool matches_any(const char *name, const char *const *patterns)
{
	while (*patterns && !matches_pattern(name, *patterns))
		patterns++;
	return *patterns != nullptr;
}
