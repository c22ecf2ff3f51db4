#include "common/probe_file.h"

#include <limits.h>
#include <strings.h>

enum keyword {
	KEYWORD_EXCLUDE = PROBE_OFF,
	KEYWORD_COUNT = PROBE_COUNTED,
	KEYWORD_INCLUDE = PROBE_TIMED,
	KEYWORD_MANGLED,
	KEYWORD_DEMANGLED,
	KEYWORD_REGIONS_BEGIN,
	KEYWORD_FILES_BEGIN,
	KEYWORD_REGIONS_END,
	KEYWORD_FILES_END,
	KEYWORD_NONE,
};

static const char *const keywords[] = {
	[KEYWORD_EXCLUDE] = "EXCLUDE",
	[KEYWORD_COUNT] = "COUNT",
	[KEYWORD_INCLUDE] = "INCLUDE",
	[KEYWORD_MANGLED] = "MANGLED",
	[KEYWORD_DEMANGLED] = "DEMANGLED",
	[KEYWORD_REGIONS_BEGIN] = "SCOREP_REGION_NAMES_BEGIN",
	[KEYWORD_FILES_BEGIN] = "SCOREP_FILE_NAMES_BEGIN",
	[KEYWORD_REGIONS_END] = "SCOREP_REGION_NAMES_END",
	[KEYWORD_FILES_END] = "SCOREP_FILE_NAMES_END",
};

struct parser {
	const char *next, *end;
	probe_rule_callback *callback;
	void *context;
	struct probe_file_result result;
	uint64_t rule_count;
	bool has_plan;
	bool is_symbol_list; /* the rules so far have the form that `refine` writes */
	char word[GLOB_MAX_SIZE], library[NAME_MAX + 1];
};

bool is_core_library(const char *path)
{
	static const char *const names[] = {"/libc.so",	   "/libc-2.",	  "/ld-linux",
					    "/libpthread", "/libdl.so",	  "/libgcc_s.so",
					    "/libunwind",  "/libmemwhere"};
	const char *name = strrchr(path, '/');

	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++) {
		if (strncmp(name, names[i], strlen(names[i])) == 0)
			return true;
	}
	return false;
}

static bool is_line_end(char letter)
{
	return letter == '\r' || letter == '\n';
}

static bool is_blank(char letter)
{
	return letter == ' ' || letter == '\t' || is_line_end(letter);
}

static bool starts_with(const struct parser *parser, const char *text)
{
	return (size_t)(parser->end - parser->next) >= strlen(text) &&
	       strncasecmp(parser->next, text, strlen(text)) == 0;
}

static void skip_blanks_and_comments(struct parser *parser)
{
	for (bool in_comment = false; parser->next < parser->end; parser->next++) {
		char letter = *parser->next;

		in_comment = (in_comment || letter == '#') && !is_line_end(letter);
		if (!in_comment && !is_blank(letter))
			return;
		parser->result.line += is_line_end(letter) && !starts_with(parser, "\r\n");
	}
}

/* Reads up to a blank, or to the line's end. Returns false at the end of the file, or on error. */
static bool read_word(struct parser *parser, bool is_whole_line)
{
	size_t length = 0;

	if (parser->result.problem)
		return false;
	skip_blanks_and_comments(parser);
	for (; parser->next < parser->end && !parser->result.problem; parser->next++) {
		char letter = *parser->next;
		bool is_escaped = length && parser->word[length - 1] == '\\';

		if (is_escaped && is_line_end(letter))
			parser->result.problem = "a line break cannot be escaped; remove the \\";
		/* A lambda's name has a '#', so a comment in a list needs a blank before it. */
		else if (is_escaped && (is_blank(letter) || letter == '#'))
			length--;
		else if (is_whole_line ? is_line_end(letter) ||
						 (letter == '#' && is_blank(parser->next[-1]))
				       : is_blank(letter) || letter == '#')
			break;
		if (!letter)
			parser->result.problem = "it is not plain text; save it as UTF-8";
		else if (length == GLOB_MAX_SIZE - 1)
			parser->result.problem =
				"a glob has more than 4,095 bytes; shorten it with *";
		else
			parser->word[length++] = letter;
	}
	while (is_whole_line && length && is_blank(parser->word[length - 1]))
		length--;
	parser->word[length] = '\0';
	return length && !parser->result.problem;
}

/* Compares the first `length` bytes of `text` with each keyword, ignoring case. */
static enum keyword find_keyword(const char *text, size_t length)
{
	enum keyword keyword = 0;

	while (keyword < KEYWORD_NONE && (strlen(keywords[keyword]) != length ||
					  strncasecmp(text, keywords[keyword], length) != 0))
		keyword++;
	return keyword;
}

static const char *read_library_comment(struct parser *parser)
{
	while (starts_with(parser, " ") || starts_with(parser, "\t"))
		parser->next++;
	if (!starts_with(parser, LIBRARY_COMMENT))
		return nullptr;

	const char *name = parser->next + strlen(LIBRARY_COMMENT), *end = name;
	while (end < parser->end && end - name < NAME_MAX && !is_blank(*end))
		end++;
	*(char *)mempcpy(parser->library, name, (size_t)(end - name)) = '\0';
	return parser->library;
}

static void emit_rule(struct parser *parser, const struct probe_file_rule *rule)
{
	bool excludes_all = rule->wanted == PROBE_OFF && strcmp(rule->glob, "*") == 0;
	bool is_planned = parser->has_plan && rule->is_mangled && probe_file_can_name(rule->glob);

	parser->is_symbol_list =
		!rule->is_file_rule &&
		(parser->rule_count++ ? parser->is_symbol_list && is_planned : excludes_all);
	parser->result.selecting_rule_count += rule->wanted != PROBE_OFF;
	if (parser->callback)
		parser->callback(rule, parser->context);
}

/* As in Score-P, the end of the file also ends the block. */
static void parse_block(struct parser *parser, bool is_file_block)
{
	struct probe_file_rule rule = {.is_file_rule = is_file_block};
	bool requires_upper_case = false;

	while (read_word(parser, false)) {
		enum keyword keyword = find_keyword(parser->word, strlen(parser->word));
		bool is_upper_case =
			keyword != KEYWORD_NONE && strcmp(parser->word, keywords[keyword]) == 0;

		/* `count` is a common function name, and no keyword of Score-P. */
		if (keyword == KEYWORD_COUNT && !is_upper_case && rule.glob)
			keyword = KEYWORD_NONE;
		if (keyword == (is_file_block ? KEYWORD_FILES_END : KEYWORD_REGIONS_END))
			return;
		if (keyword == KEYWORD_NONE && rule.glob) {
			rule.library = is_file_block ? nullptr : read_library_comment(parser);
			emit_rule(parser, &rule);
		} else if (keyword >= KEYWORD_REGIONS_BEGIN && keyword != KEYWORD_NONE) {
			parser->result.problem = is_file_block
							 ? "expected SCOREP_FILE_NAMES_END first"
							 : "expected SCOREP_REGION_NAMES_END first";
		} else if (keyword > KEYWORD_INCLUDE && !rule.glob) {
			parser->result.problem =
				"expected INCLUDE or EXCLUDE before the first glob";
		} else if (requires_upper_case && !is_upper_case) {
			parser->result.problem =
				"a keyword is not in upper case like the block's first; write it in upper case, or put \\ before it if it names a function";
		} else if (is_file_block && keyword != KEYWORD_INCLUDE &&
			   keyword != KEYWORD_EXCLUDE) {
			parser->result.problem =
				"file rules take only INCLUDE and EXCLUDE; move this rule to SCOREP_REGION_NAMES_BEGIN";
		} else if (keyword <= KEYWORD_INCLUDE) {
			requires_upper_case |= !rule.glob && is_upper_case;
			rule.glob = parser->word;
			rule.wanted = (enum probe_state)keyword;
			rule.is_mangled = false;
		} else {
			rule.is_mangled = keyword == KEYWORD_MANGLED;
		}
	}
}

static void parse_filter(struct parser *parser)
{
	while (read_word(parser, false)) {
		enum keyword keyword = find_keyword(parser->word, strlen(parser->word));

		if (keyword == KEYWORD_REGIONS_BEGIN || keyword == KEYWORD_FILES_BEGIN)
			parse_block(parser, keyword == KEYWORD_FILES_BEGIN);
		else
			parser->result.problem =
				"expected SCOREP_REGION_NAMES_BEGIN or SCOREP_FILE_NAMES_BEGIN";
	}
	parser->result.needs_resolver = !parser->is_symbol_list;
}

/* A lone word that is not in upper case, such as `count`, is a function's name. */
static bool is_filter_line(const char *line)
{
	size_t length = strcspn(line, " \t");
	enum keyword keyword = find_keyword(line, length);

	return keyword != KEYWORD_NONE && (keyword >= KEYWORD_REGIONS_BEGIN || line[length] ||
					   strcmp(line, keywords[keyword]) == 0);
}

static void parse_list(struct parser *parser)
{
	while (read_word(parser, true)) {
		if (is_filter_line(parser->word))
			parser->result.problem =
				"this line belongs to a Score-P filter; start the file with SCOREP_REGION_NAMES_BEGIN or SCOREP_FILE_NAMES_BEGIN";
		else
			emit_rule(parser, &(struct probe_file_rule){.glob = parser->word,
								    .wanted = PROBE_TIMED});
	}
}

struct probe_file_result probe_file_parse(const char *text, size_t size,
					  probe_rule_callback *callback, void *context)
{
	struct parser parser = {.next = text,
				.end = text + size,
				.callback = callback,
				.context = context,
				.result.line = 1};

	if (starts_with(&parser, BYTE_ORDER_MARK))
		parser.next += strlen(BYTE_ORDER_MARK);
	parser.has_plan = starts_with(&parser, PLAN_COMMENT);
	if (parser.has_plan) {
		for (const char *at = parser.next + strlen(PLAN_COMMENT);
		     at < parser.end && *at >= '0' && *at <= '9'; at++)
			parser.result.planned_ms =
				10 * parser.result.planned_ms + (uint64_t)(*at - '0');
	}
	skip_blanks_and_comments(&parser);
	if (starts_with(&parser, "SCOREP_"))
		parse_filter(&parser);
	else
		parse_list(&parser);
	return parser.result;
}
