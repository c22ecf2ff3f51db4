#include "common/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

const char *environment_get(const char *name)
{
	size_t length = strlen(name);

	for (char **entry = environ; entry && *entry; entry++) {
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return (*entry)[length + 1] ? *entry + length + 1 : nullptr;
	}
	return nullptr;
}

static bool take_number(const char **text, uint64_t *number)
{
	const char *start = *text + strspn(*text, " ");
	char *end;

	if (!isdigit((unsigned char)*start))
		return false;
	*number = strtoull(start, &end, 10);
	*text = end + strspn(end, " ");
	return *number <= INT32_MAX;
}

/* Takes "N" or "N-M", and the comma after it. */
static bool take_range(const char **text, uint64_t *low, uint64_t *high)
{
	if (!take_number(text, low))
		return false;
	*high = *low;
	if (**text == '-') {
		++*text;
		if (!take_number(text, high) || *high < *low)
			return false;
	}
	if (**text == ',')
		return *++*text != '\0';
	return **text == '\0';
}

static bool is_rank_list(const char *text)
{
	uint64_t low, high;

	while (*text) {
		if (!take_range(&text, &low, &high))
			return false;
	}
	return true;
}

uint64_t settings_count_ranks(const struct settings *settings, uint64_t first, uint64_t last)
{
	uint64_t count = 0;

	if (!settings->ranks)
		return last - first + 1;
	/* Ranges may overlap and come in any order: take the one that starts first, and go on. */
	while (first <= last) {
		uint64_t start = UINT64_MAX, end = 0, low, high;

		for (const char *text = settings->ranks; take_range(&text, &low, &high);) {
			if (high >= first && MAX(low, first) < start) {
				start = MAX(low, first);
				end = high;
			}
		}
		if (start > last)
			break;
		count += MIN(end, last) - start + 1;
		first = end + 1;
	}
	return count;
}

/* The index of the variable's value among `names`: 0 if it is unset, -1 if it is not there. */
static int choice_of(const char *variable, const char *const *names, int count)
{
	const char *value = environment_get(variable);

	if (!value)
		return 0;
	for (int i = 0; i < count; i++) {
		if (strcasecmp(value, names[i]) == 0)
			return i;
	}
	return -1;
}

/* Not by strtod(), for which the program's locale may have a decimal comma. */
double budget_from_text(const char *text)
{
	const double most = 1000;
	uint64_t whole = 0;

	if (*text != '.' && !take_number(&text, &whole))
		return 0;

	double percent = (double)whole, place = 1;
	for (text += *text == '.'; isdigit((unsigned char)*text); text++)
		percent += (*text - '0') * (place /= 10);
	return text[*text == '%'] || percent > most ? 0 : percent / 100;
}

bool environment_switch(const char *variable)
{
	const char *value = environment_get(variable);

	return value && strcmp(value, "0") != 0;
}

static bool read_size_limit(const char *variable, uint64_t min_mib, uint64_t default_mib,
			    uint64_t *bytes)
{
	const char *text = environment_get(variable);
	uint64_t mib = default_mib;
	bool is_valid = !text || (take_number(&text, &mib) && !*text && mib >= min_mib);

	*bytes = (is_valid ? mib : default_mib) << 20;
	return is_valid;
}

const char *settings_read(struct settings *settings)
{
	int source = choice_of(ENV_SOURCE, access_source_names, SOURCE_RECORDED);
	int clock = choice_of(ENV_CLOCK, clock_kind_names, CLOCK_KIND_NONE);
	const char *rate_text = environment_get(ENV_RATE);
	const char *problem = nullptr;
	const char *budget_text = environment_get(ENV_BUDGET);
	uint64_t rate = RATE_DEFAULT;

	*settings = (struct settings){
		.output = environment_get(ENV_OUTPUT),
		.ranks = environment_get(ENV_RANKS),
		.counters = environment_get(ENV_COUNTER),
		.timed_globs = environment_get(ENV_PROBE),
		.counted_globs = environment_get(ENV_COUNT),
		.probe_file = environment_get(ENV_PROBE_FILE),
		.traces = environment_switch(ENV_TRACE),
		.times_mpi = environment_switch(ENV_MPI),
		.times_openmp = environment_switch(ENV_OPENMP),
		.is_controlled = environment_switch(ENV_CONTROL),
		.starts_paused = environment_switch(ENV_PAUSED),
		.source = (enum access_source)MAX(source, 0),
		.clock = (enum clock_kind)MAX(clock, 0),
		.rate = RATE_DEFAULT,
		.budget = budget_text ? budget_from_text(budget_text) : 0,
	};
	if (budget_text && !settings->budget)
		problem = BUDGET_PROBLEM;
	if (source < 0)
		problem = "--source takes auto, pebs, ibs, runahead or none";
	if (clock < 0)
		problem = "--clock takes auto, perf or posix";
	if (rate_text &&
	    (!take_number(&rate_text, &rate) || *rate_text || !rate || rate > RATE_MAX))
		problem = "--rate takes a whole number from 1 to 20000";
	else
		settings->rate = (unsigned)rate;
	if (settings->ranks && !is_rank_list(settings->ranks)) {
		settings->ranks = nullptr;
		problem = "--ranks takes a list such as 0-63,128";
	}
	if (!read_size_limit(ENV_TRACE_LIMIT, 1, TRACE_LIMIT_DEFAULT_MIB,
			     &settings->trace_limit_bytes))
		problem = ENV_TRACE_LIMIT " takes a whole number of MiB, such as 4096";
	if (!read_size_limit(ENV_COPY_LIMIT, 0, COPY_LIMIT_DEFAULT_MIB,
			     &settings->copy_limit_bytes))
		problem = ENV_COPY_LIMIT " takes a whole number of MiB, or 0 for no copies";
	return problem;
}
