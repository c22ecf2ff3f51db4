#include "attrib/filter/inline_specifier.h"

#include "attrib/dwarf/types.h"

/* Of the specifiers and the return type, above the line with the name. */
#define MAX_PRECEDING_LINES 3

/* An edited file is read too, since the caller checks that the line has the function's name. */
static const char *read_line(SourceCache *cache, const char *file, uint32_t number)
{
	return source_cache_line(cache, file, number, nullptr);
}

/* Whether `line` may hold specifiers of the declaration that goes on below it. */
static bool is_declaration_start(const char *line)
{
	return *line && !strchr("#*", *line) && !strpbrk(line, ";{}/");
}

static bool has_inline_keyword(const char *text)
{
	return g_regex_match_simple("\\b(inline|__inline|__inline__|constexpr)\\b[^;{}/]*$", text,
				    0, 0);
}

/* The first occurrence of `name` that is followed by its parameters. */
static const char *find_declarator(const char *line, const char *name)
{
	for (const char *at = line; *name && (at = strstr(at, name)); at++) {
		const char *end = at + strlen(name);

		if (g_str_has_prefix(name, "operator") || end[strspn(end, " \t")] == '(' || !*end)
			return at;
	}
	return nullptr;
}

bool is_inline_in_source(SourceCache *cache, const char *file, struct die *function)
{
	uint32_t number = (uint32_t)die_number(function, DW_AT_decl_line);
	const char *full_name = die_name(function);
	g_autofree char *name = g_strndup(full_name, g_str_has_prefix(full_name, "operator")
							     ? strlen("operator")
							     : strcspn(full_name, "<"));
	const char *line = read_line(cache, file, number);
	const char *declarator = find_declarator(line, name);

	if (!declarator)
		return false;

	g_autoptr(GString) prefix = g_string_new_len(line, declarator - line);
	for (uint32_t back = 1; back <= MAX_PRECEDING_LINES && back < number; back++) {
		const char *preceding = read_line(cache, file, number - back);

		if (!is_declaration_start(preceding))
			break;
		g_string_prepend(g_string_prepend_c(prefix, ' '), preceding);
	}
	g_strchomp(prefix->str);
	/* Outside its class, a method's name is qualified. */
	return has_inline_keyword(prefix->str) ||
	       (type_is_record(die_parent(die_declaration(function))) &&
		!g_str_has_suffix(prefix->str, "::"));
}
