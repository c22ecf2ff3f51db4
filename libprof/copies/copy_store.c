#include "libprof/copies/copy_store.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define BUFFER_SIZE (256 * 1024UL)
/* The program needs the disk too: a copy takes at most 1/10 of the free space above the reserve. */
#define FREE_SPACE_DIVISOR 10
#define FREE_SPACE_RESERVE (16UL << 20)

struct store_usage {
	bool is_known; /* false if the directory could not be listed */
	uint64_t total_bytes;
	unsigned key_count; /* entries with the requested key */
};

static int create_file(int directory_fd, const char *name)
{
	return (int)sys(openat, directory_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			S_IRUSR | S_IWUSR);
}

int copy_store_claim_batch(const char *directory, uint64_t batch_key)
{
	static char path[PATH_MAX];

	path[0] = '\0';
	text_append(path, sizeof(path), directory);
	text_append(path, sizeof(path), "/batch-");
	text_append_number(path, sizeof(path), batch_key);

	/* A lookup can be cached, whereas an exclusive create locks the directory on the server. */
	long result = sys(faccessat, AT_FDCWD, path, F_OK);
	if (result != -ENOENT)
		return -1;
	sys(mkdirat, AT_FDCWD, directory, S_IRWXU);

	int fd = create_file(AT_FDCWD, path);
	if (fd < 0)
		return fd;
	sys(close, fd);
	return sys_open(directory, O_RDONLY | O_DIRECTORY);
}

static struct store_usage measure_usage(int directory_fd, uint64_t key)
{
	static alignas(struct dirent64) char entries[4096];
	struct store_usage usage = {};
	int fd = (int)sys(openat, directory_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	long size;

	while ((size = sys(getdents64, fd, entries, sizeof(entries))) > 0) {
		for (long offset = 0; offset < size;) {
			const struct dirent64 *entry = (const void *)(entries + offset);
			struct binary_copy copy;

			if (parse_copy_name(entry->d_name, &copy)) {
				usage.total_bytes += copy.state <= COPY_PARTIAL ? copy.size : 0;
				usage.key_count += copy.key == key;
			}
			offset += entry->d_reclen;
		}
	}
	sys(close, fd);
	usage.is_known = size == 0;
	return usage;
}

static struct binary_copy describe_source(uint64_t key, int source_fd)
{
	struct stat status = {};

	sys(fstat, source_fd, &status);
	return (struct binary_copy){
		.key = key,
		.size = (uint64_t)status.st_size,
		.modified_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
			       (uint64_t)status.st_mtim.tv_nsec,
		.state = COPY_PARTIAL,
	};
}

static bool has_disk_space(int directory_fd, uint64_t size)
{
	struct statfs disk = {};

	sys(fstatfs, directory_fd, &disk);
	return !disk.f_blocks || disk.f_bavail * (uint64_t)disk.f_bsize >=
					 FREE_SPACE_RESERVE + size * FREE_SPACE_DIVISOR;
}

static bool copy_bytes(int source_fd, int target_fd, uint64_t size)
{
	void *buffer = pages_alloc(BUFFER_SIZE);
	uint64_t offset = 0;

	if (!buffer)
		return false;
	while (offset < size) {
		long count =
			sys(pread64, source_fd, buffer, MIN(size - offset, BUFFER_SIZE), offset);

		if (count > 0)
			count = sys(write, target_fd, buffer, count);
		if (count <= 0)
			break;
		offset += (uint64_t)count;
	}
	pages_free(buffer, BUFFER_SIZE);
	return offset == size;
}

/* The partial entry already counts in the total, so concurrent writers cannot exceed the limit. */
static enum copy_state write_copy(int directory_fd, const struct binary_copy *copy, int source_fd,
				  int target_fd, uint64_t limit_bytes)
{
	struct store_usage usage = measure_usage(directory_fd, copy->key);

	if (!usage.is_known)
		return COPY_FAILED;
	if (usage.total_bytes > limit_bytes)
		return COPY_OVER_LIMIT;
	if (copy->size > sys_limit(RLIMIT_FSIZE, 0))
		return COPY_OVER_FILE_SIZE_LIMIT;
	if (!has_disk_space(directory_fd, copy->size))
		return COPY_LOW_DISK_SPACE;
	if (!copy_bytes(source_fd, target_fd, copy->size))
		return COPY_FAILED;

	/* If the source was overwritten meanwhile, the copy is a mixture of two builds. */
	struct binary_copy after = describe_source(copy->key, source_fd);
	return after.size == copy->size && after.modified_ns == copy->modified_ns ? COPY_COMPLETE
										  : COPY_FAILED;
}

void copy_store_add_file(int directory_fd, uint64_t key, int source_fd, uint64_t limit_bytes)
{
	struct binary_copy copy = describe_source(key, source_fd);
	char partial_name[COPY_NAME_SIZE], final_name[COPY_NAME_SIZE];

	format_copy_name(&copy, partial_name);

	int target_fd = measure_usage(directory_fd, key).key_count
				? -EEXIST
				: create_file(directory_fd, partial_name);
	if (target_fd < 0)
		return;
	copy.state = write_copy(directory_fd, &copy, source_fd, target_fd, limit_bytes);
	/* NFS reports a write error only here. */
	if (sys(close, target_fd) < 0 && copy.state == COPY_COMPLETE)
		copy.state = COPY_FAILED;
	format_copy_name(&copy, final_name);
	if (copy.state == COPY_COMPLETE) {
		sys(renameat, directory_fd, partial_name, directory_fd, final_name);
	} else {
		sys(unlinkat, directory_fd, partial_name, 0);
		sys(close, create_file(directory_fd, final_name));
	}
}
