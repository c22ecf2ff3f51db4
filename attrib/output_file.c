#include "attrib/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL_ATTRIBUTE "system.posix_acl_access"

struct output_file *output_file_open(const char *path)
{
	g_autoptr(OutputFile) file = g_new0(struct output_file, 1);
	g_autofree char *resolved = realpath(path, nullptr);

	file->path = g_strdup(resolved ? resolved : path);
	file->temporary_path = g_strconcat(file->path, ".XXXXXX", nullptr);
	file->fd = g_mkstemp_full(file->temporary_path, O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
	return file->fd < 0 ? nullptr : g_steal_pointer(&file);
}

/* If `path` has no ACL, removes the one that `fd` inherited from its directory. */
static bool copy_acl(const char *path, int fd)
{
	g_autofree void *acl = g_malloc(XATTR_SIZE_MAX);
	ssize_t size = getxattr(path, ACL_ATTRIBUTE, acl, XATTR_SIZE_MAX);

	if (size >= 0)
		return fsetxattr(fd, ACL_ATTRIBUTE, acl, (size_t)size, 0) == 0;
	return errno == ENOTSUP ||
	       (errno == ENODATA && (fremovexattr(fd, ACL_ATTRIBUTE) == 0 || errno == ENODATA));
}

static void copy_permissions(const char *path, int fd)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return;

	mode_t mode = status.st_mode & ACCESSPERMS;
	bool has_same_group = fchown(fd, status.st_uid, status.st_gid) == 0 ||
			      fchown(fd, (uid_t)-1, status.st_gid) == 0;

	/* The group bits would apply to different users, so limit them to those of other users. */
	if (!has_same_group || !copy_acl(path, fd))
		mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
	fchmod(fd, mode);
}

bool output_file_commit(struct output_file *file)
{
	copy_permissions(file->path, file->fd);
	/* EINVAL: the file system does not implement fsync(). */
	if ((fsync(file->fd) != 0 && errno != EINVAL) ||
	    rename(file->temporary_path, file->path) != 0)
		return false;
	g_clear_pointer(&file->temporary_path, g_free);
	return true;
}

void output_file_close(struct output_file *file)
{
	int saved_errno = errno;

	if (file->fd >= 0) {
		close(file->fd);
		if (file->temporary_path)
			unlink(file->temporary_path);
	}
	g_free(file->temporary_path);
	g_free(file->path);
	g_free(file);
	errno = saved_errno;
}

bool output_file_write(const char *path, const void *bytes, size_t size)
{
	g_autoptr(OutputFile) file = output_file_open(path);

	for (size_t offset = 0; file && offset < size;) {
		ssize_t written = write(file->fd, (const char *)bytes + offset, size - offset);

		if (written < 0 && errno != EINTR)
			return false;
		offset += (size_t)MAX(written, 0);
	}
	return file && output_file_commit(file);
}
