#include "libprof/control/vital_signs.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define STAT_SIZE 1024

/* As proc(5) numbers them. */
enum {
	FIELD_STATE = 3,
	FIELD_THREADS = 20,
	FIELD_EXIT_CODE = 52
};

/* From that field on; empty if there is none. */
static const char *field_of(const char *stat, int field)
{
	const char *at = strrchr(stat, ')');

	for (int i = FIELD_STATE; at && i <= field; i++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : "";
}

static uint64_t number_of(const char *stat, int field)
{
	const char *digits = field_of(stat, field);

	return text_take_number(&digits, 10);
}

bool process_is_stopped(pid_t pid)
{
	char path[32], stat[STAT_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	sys_read_file(path, stat, sizeof(stat));

	char state = *field_of(stat, FIELD_STATE);
	return state == 'T' || state == 't';
}

void exit_if_abandoned(void)
{
	char stat[STAT_SIZE];

	sys_read_file("/proc/self/stat", stat, sizeof(stat));
	/* The main thread is counted even when it has ended. */
	if (*field_of(stat, FIELD_STATE) == 'Z' && number_of(stat, FIELD_THREADS) == 2)
		sys(exit_group, WEXITSTATUS(number_of(stat, FIELD_EXIT_CODE)));
}
