#include "common/measurement.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/settings.h"

#define MARKER_WAIT_MS 2000
#define MARKER_LENGTH 17 /* 16 hexadecimal digits and a newline */
#define MAX_NUMBERED_DIRECTORIES 10000
#define STEM_SIZE (PATH_MAX - 64)
#define PRIVATE_DIRECTORY_MODE 0700
#define PRIVATE_FILE_MODE 0600
#define PARENT_DIRECTORY_MODE 0777

static void marker_path(const struct measurement *measurement, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/" MEASUREMENT_MARKER, measurement->directory);
}

void measurement_first_file(const struct measurement *measurement, char path[PATH_MAX])
{
	if (measurement->first_rank < 0)
		snprintf(path, PATH_MAX, "%s/main" PROFILE_SUFFIX, measurement->directory);
	else
		snprintf(path, PATH_MAX, "%s/rank-%" PRId32 PROFILE_SUFFIX, measurement->directory,
			 measurement->first_rank);
}

static int create_new(const char *path, const char *content)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_FILE_MODE);

	if (fd < 0)
		return -errno;
	int result = *content && write(fd, content, strlen(content)) < 0 ? -errno : 0;
	close(fd);
	if (result)
		unlink(path);
	return result;
}

/* Returns 0 if the marker has `expected`, -EEXIST if it has other text, -EAGAIN if it is empty. */
static int compare_marker(const char *path, const char *expected)
{
	char content[MARKER_LENGTH + 1];
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	ssize_t length = read(fd, content, sizeof(content));
	close(fd);
	if (!length)
		return -EAGAIN;
	return length == MARKER_LENGTH && !memcmp(expected, content, MARKER_LENGTH) ? 0 : -EEXIST;
}

/* Detects an earlier run that was copied without its marker, as by `cp DIR/rank-*`. */
static bool has_first_profile(const struct measurement *measurement)
{
	static const char *const names[] = {"main", "rank-0"};
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(path, sizeof(path), "%s/%s" PROFILE_SUFFIX, measurement->directory,
			 names[i]);
		if (access(path, F_OK) == 0)
			return true;
	}
	return false;
}

static int claim_marker(struct measurement *measurement)
{
	char path[PATH_MAX], content[MARKER_LENGTH + 1];

	marker_path(measurement, path);
	snprintf(content, sizeof(content), "%016" PRIx64 "\n", measurement->run);
	for (int waited_ms = 0; waited_ms < MARKER_WAIT_MS; waited_ms++) {
		/* A run creates its marker before any profile, so look in the opposite order. */
		bool has_profile = has_first_profile(measurement);
		int result = has_profile ? -EEXIST : create_new(path, content);

		measurement->has_created_marker = !result;
		if (result != -EEXIST)
			return result;
		result = compare_marker(path, content);
		if (result == -ENOENT && has_profile)
			return -EEXIST;
		/* Another rank has yet to write the marker, or has failed to and removed it. */
		if (result != -EAGAIN && result != -ENOENT)
			return result;
		usleep(1000);
	}
	return -EEXIST;
}

static int make_directories(char *path, mode_t mode)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;

	char *slash = strrchr(path, '/');
	if (errno != ENOENT || !slash || slash == path)
		return -errno;
	*slash = '\0';
	int result = make_directories(path, PARENT_DIRECTORY_MODE);
	*slash = '/';
	if (result)
		return result;
	return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -errno;
}

static int claim_directory(struct measurement *measurement, char *directory)
{
	char path[PATH_MAX];
	int result = make_directories(directory, PRIVATE_DIRECTORY_MODE);

	if (result)
		return result;
	if (!realpath(directory, path))
		return -errno;
	if (strlen(path) >= sizeof(measurement->directory))
		return -ENAMETOOLONG;
	memcpy(measurement->directory, path, strlen(path) + 1);

	result = claim_marker(measurement);
	if (result)
		return result;
	measurement_first_file(measurement, path);
	return create_new(path, "");
}

static uint64_t fresh_run_number(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return hash_step(hash_step((uint64_t)now.tv_sec, (uint64_t)now.tv_nsec),
			 (uint64_t)getpid());
}

/* The path of the directory before any numbering. Returns false if it is too long. */
static bool format_stem(char stem[STEM_SIZE], const char *requested, const char *program)
{
	const char *slash = strrchr(program, '/');
	int number = job_from_environment().rank < 0 ? getpid() : (int)(job_key() % 1000000);
	int length = requested ? snprintf(stem, STEM_SIZE, "%s", requested)
			       : snprintf(stem, STEM_SIZE, "memwhere-%.64s-%d",
					  slash ? slash + 1 : program, number);

	if (length >= STEM_SIZE)
		return false;
	/* With a trailing "/" or "/.", the directory would be created as a parent. */
	while (length > 1 &&
	       (stem[length - 1] == '/' || (stem[length - 1] == '.' && stem[length - 2] == '/')))
		stem[--length] = '\0';
	return true;
}

/* Another user's run is private, so its marker is unreadable. */
static bool is_other_users_run(const char *directory, int result)
{
	struct stat status;

	return result == -EACCES && stat(directory, &status) == 0 && status.st_uid != geteuid();
}

/* Writing the marker would otherwise raise SIGXFSZ. */
static bool is_marker_within_size_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= MARKER_LENGTH;
}

int measurement_claim(struct measurement *measurement, const char *requested, const char *program,
		      bool may_renumber)
{
	char stem[STEM_SIZE], directory[PATH_MAX];

	measurement->first_pid = getpid();
	measurement->first_rank = job_from_environment().rank;
	measurement->run = measurement->first_rank < 0 ? fresh_run_number() : job_key();
	if (!is_marker_within_size_limit())
		return -EFBIG;
	if (!format_stem(stem, requested, program))
		return -ENAMETOOLONG;

	for (int number = 1; number < MAX_NUMBERED_DIRECTORIES; number++) {
		measurement->is_renumbered = number > 1;
		if (measurement->is_renumbered)
			snprintf(directory, sizeof(directory), "%s-%d", stem, number);
		else
			snprintf(directory, sizeof(directory), "%s", stem);

		int result = claim_directory(measurement, directory);
		bool is_generated_name = !requested || measurement->is_renumbered;
		bool is_occupied = result == -EEXIST ||
				   (is_generated_name && is_other_users_run(directory, result));

		if (!is_occupied || !may_renumber)
			return result;
	}
	return -EEXIST;
}

int measurement_elect_reporter(const char *requested, const char *program)
{
	char stem[STEM_SIZE], path[PATH_MAX], rank[16], elected_rank[sizeof(rank)] = "";

	if (!format_stem(stem, requested, program))
		return -ENAMETOOLONG;

	int result = make_directories(stem, PRIVATE_DIRECTORY_MODE);
	if (result)
		return result;
	snprintf(path, sizeof(path), "%s/.unprofiled-%016" PRIx64, stem, job_key());
	snprintf(rank, sizeof(rank), "%" PRId32, job_from_environment().rank);
	/* A symbolic link is created atomically with its content, and under any file size limit. */
	if (symlink(rank, path) == 0)
		return 0;
	if (errno != EEXIST || readlink(path, elected_rank, sizeof(elected_rank) - 1) < 0)
		return -errno;
	/* Equal if an earlier run had the same key. */
	return strcmp(rank, elected_rank) == 0 ? 0 : -EEXIST;
}

void measurement_abandon(const struct measurement *measurement)
{
	char path[PATH_MAX];

	measurement_first_file(measurement, path);
	unlink(path);
	if (measurement->first_rank >= 0)
		return;
	marker_path(measurement, path);
	unlink(path);
	rmdir(measurement->directory);
}

void measurement_export(const struct measurement *measurement, char text[PATH_MAX])
{
	snprintf(text, PATH_MAX, "%" PRIx64 ":%d:%" PRId32 ":%s", measurement->run,
		 measurement->first_pid, measurement->first_rank, measurement->directory);
}

bool measurement_inherit(struct measurement *measurement)
{
	const char *text = environment_get(ENV_CLAIM);
	char *end;

	if (!text)
		return false;
	measurement->run = strtoull(text, &end, 16);
	if (*end != ':')
		return false;
	measurement->first_pid = (pid_t)strtol(end + 1, &end, 10);
	if (*end != ':')
		return false;
	measurement->first_rank = (int32_t)strtol(end + 1, &end, 10);
	if (*end != ':' || strlen(end + 1) >= sizeof(measurement->directory))
		return false;
	memcpy(measurement->directory, end + 1, strlen(end + 1) + 1);
	return true;
}
