#include "libprof/support/limits.h"

#include "libprof/support/text.h"

struct limit *_Atomic reached_limits;

const char *limits_describe(void)
{
	static char text[1024];

	text[0] = '\0';
	for (const struct limit *limit = reached_limits; limit; limit = limit->next) {
		text_append(text, sizeof(text), *text ? "; " : "");
		text_append(text, sizeof(text), limit->description);
		text_append(text, sizeof(text), " (");
		text_append_number(text, sizeof(text), limit->hit_count);
		text_append(text, sizeof(text), " dropped)");
	}
	return text;
}

void limits_after_fork(void)
{
	for (struct limit *limit = atomic_exchange(&reached_limits, nullptr); limit;
	     limit = limit->next)
		limit->hit_count = 0;
}
