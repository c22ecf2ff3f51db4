#include "libprof/broker/profile_files.h"

#include "libprof/broker/client.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

static int fall_back_on_broker(long result, enum broker_operation operation, const char *path,
			       int flags)
{
	if (result != -EACCES && result != -EPERM && result != -ENOENT && result != -ENOTDIR &&
	    result != -EROFS)
		return (int)result;

	int broker_result = broker_send_request(operation, text_file_name(path), flags);
	return broker_result == -ECONNREFUSED ? (int)result : broker_result;
}

int profile_file_open(const char *path, int flags)
{
	return fall_back_on_broker(sys(openat, AT_FDCWD, path,
				       O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, PROFILE_FILE_MODE),
				   BROKER_OPEN, path, flags);
}

int profile_file_commit(const char *temporary_path, const char *path)
{
	return fall_back_on_broker(sys(renameat, AT_FDCWD, temporary_path, AT_FDCWD, path),
				   BROKER_COMMIT, path, 0);
}

int profile_file_remove(const char *path)
{
	return fall_back_on_broker(sys(unlinkat, AT_FDCWD, path, 0), BROKER_REMOVE, path, 0);
}
