/*
 * The directory of one run. The first process of each rank (or of a serial run) claims it, with
 * no word to the other ranks, and hands the claim to its descendants in the environment.
 *
 * A claim has two parts: the directory carries the run's number in a marker file, and the first
 * process's profile exists, still empty. So the same rank cannot come twice, and a rank that dies
 * before it writes leaves a trace.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/job.h"

#define ENV_CLAIM "MEMWHERE_CLAIM"
#define MEASUREMENT_MARKER ".run"
#define PROFILE_SUFFIX ".mwp"

struct measurement {
	uint64_t run;
	pid_t first_pid;
	int32_t first_rank;
	char directory[PATH_MAX - NAME_MAX]; /* absolute */
	/* Set by measurement_claim(), and not inherited. */
	bool has_created_marker; /* true in one process per directory */
	bool is_renumbered;
};

/*
 * Claims `requested`, or with nullptr a new directory named after `program`. What it creates is
 * accessible to the owner only, except for parent directories.
 *
 * Returns 0 or -errno. -EFBIG: RLIMIT_FSIZE is too low. -EEXIST: the directory has another run or
 * already has this rank. With `may_renumber`, it then tries NAME-2, NAME-3 and so on; all ranks
 * of a job stop at the same one.
 */
int measurement_claim(struct measurement *measurement, const char *requested, const char *program,
		      bool may_renumber);

/*
 * Elects one among the ranks that cannot be profiled, to print the reason. It uses the directory
 * without claiming it. Returns 0 in that rank, -EEXIST in the others, or another -errno if the
 * directory is unusable.
 */
int measurement_elect_reporter(const char *requested, const char *program);

/* The file that the claim created. */
void measurement_first_file(const struct measurement *measurement, char path[PATH_MAX]);

/* Takes back the claim of a run that never started. */
void measurement_abandon(const struct measurement *measurement);

/* The value of ENV_CLAIM, and back. */
void measurement_export(const struct measurement *measurement, char text[PATH_MAX]);
bool measurement_inherit(struct measurement *measurement);
