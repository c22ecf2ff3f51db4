#include "libprof/timeline/trace_file.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/vfs.h>
#include <zlib.h>

#include "libprof/broker/profile_files.h"
#include "libprof/process/lifecycle.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

/* The profile and the program's own files matter more than the trace. */
#define DISK_RESERVE (16UL << 20)
#define CLOCK_READINGS 3

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they are");

static char path[PATH_MAX];
static struct trace_clocks start;
static atomic_bool was_tried, is_growing;
static _Atomic uint64_t file_bytes;

/* The tightest of a few readings, since the thread may be preempted in one. */
static struct trace_clocks read_clocks(void)
{
	struct trace_clocks best = {};
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < CLOCK_READINGS; i++) {
		uint64_t before = cpu_ticks();
		uint64_t monotonic = sys_clock_ns(CLOCK_MONOTONIC), between = cpu_ticks();
		uint64_t realtime = sys_clock_ns(CLOCK_REALTIME), taken = cpu_ticks() - before;

		if (taken < least) {
			least = taken;
			best = (struct trace_clocks){before + (between - before) / 2, monotonic,
						     realtime};
		}
	}
	return best;
}

void trace_file_start(void)
{
	start = read_clocks();
	was_tried = is_growing = false;
	file_bytes = 0;
}

static bool take_room(int fd, size_t size)
{
	struct statfs disk = {};

	sys(fstatfs, fd, &disk);
	if (disk.f_blocks && disk.f_bavail * (uint64_t)disk.f_bsize < DISK_RESERVE)
		return false;
	return atomic_fetch_add(&file_bytes, size) + size <=
	       MIN(sys_limit(RLIMIT_FSIZE, RLIM_INFINITY), settings.trace_limit_bytes);
}

/* In one write, which the kernel keeps apart from those of other threads. */
static bool append(const void *bytes, size_t size, int flags)
{
	int fd = profile_file_open(path, O_APPEND | flags);

	if (fd < 0)
		return false;

	bool is_written = take_room(fd, size) && sys(write, fd, bytes, size) == (long)size;
	if (sys(close, fd) < 0 || !is_written)
		is_growing = is_written = false;
	return is_written;
}

static void seal(struct trace_chunk_header *header)
{
	size_t skipped = sizeof(header->checksum);

	header->checksum = (uint32_t)crc32(0, (const Bytef *)header + skipped,
					   (uInt)(sizeof(*header) + header->size - skipped));
}

void trace_file_create(const char *profile_path)
{
	if (was_tried)
		return;

	struct {
		struct file_header file;
		struct trace_chunk_header mark;
	} opening = {
		{.version = TRACE_VERSION, .kind = FILE_TRACE},
		{.thread = TRACE_ALL_THREADS, .clocks = start},
	};
	memcpy(opening.file.magic, FORMAT_MAGIC, FORMAT_MAGIC_SIZE);
	seal(&opening.mark);
	memcpy(path, profile_path, strlen(profile_path) + 1);
	path[strlen(path) - strlen(PROFILE_SUFFIX)] = '\0';
	text_append(path, sizeof(path), TRACE_SUFFIX);
	is_growing = append(&opening, sizeof(opening), O_CREAT | O_TRUNC);
	was_tried = true;
}

bool trace_file_was_tried(void)
{
	return was_tried;
}

bool trace_file_is_growing(void)
{
	return is_growing;
}

bool trace_file_append(struct trace_chunk_header *header)
{
	if (!is_growing)
		return false;
	header->clocks = read_clocks();
	seal(header);
	return append(header, sizeof(*header) + header->size, 0);
}

void trace_file_mark(void)
{
	trace_file_append(&(struct trace_chunk_header){.thread = TRACE_ALL_THREADS});
}
